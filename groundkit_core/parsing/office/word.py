"""Word documents, through Docling's backend."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from docling.backend.msword_backend import MsWordDocumentBackend
from docling.datamodel.base_models import InputFormat
from lxml import etree

from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import FURNITURE, Element, ParsedDocument
from groundkit_core.parsing.formats import resolve_format
from groundkit_core.parsing.office.encryption import unlock
from groundkit_core.parsing.office.headers import with_header
from groundkit_core.parsing.office.omissions import Omissions
from groundkit_core.parsing.office.package import Link, Node, Package, pack, reading
from groundkit_core.parsing.office.properties import described
from groundkit_core.parsing.office.word_styles import Styles, W
from groundkit_core.parsing.office.word_transcript import Transcript
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

_MAIN = "word/document.xml"
_INCLUDED_FORMATS = ("html", "text", "eml", "rtf")


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with reading(format):
        package = Package(unlock(data, options.passwords))
        omissions = Omissions(options.include_hidden)
        return described(format, _elements(package, options, omissions, outermost=True), package, omissions)


def _elements(package: Package, options: ParseOptions, omissions: Omissions, outermost: bool) -> list[Element]:
    def included(part: str) -> list[Element]:
        """Report generators add whole web pages and documents, which Word merges only when it opens the file."""
        content = package.read(part)
        format = resolve_format(part, BytesIO(content))
        if format == "docx" and outermost:
            return _elements(Package(content), options, omissions, outermost=False)
        if format in _INCLUDED_FORMATS:
            return list(parse_bytes(content, format, options).elements)
        omissions.add("included file", outcome="not read")
        return []

    main, root = package.main_part("document")
    styles, numbering = (_definitions(package, main, kind) for kind in ("styles", "numbering"))
    transcript = Transcript(package, main, Styles(styles), omissions, included)
    document = transcript.write(root)
    etree.strip_elements(styles, f"{W}vanish", f"{W}b", f"{W}i", f"{W}outlineLvl", f"{W}latentStyles")
    parts = {"document": document, "styles": styles, "numbering": numbering}
    plain = pack(
        _MAIN,
        {
            f"word/{kind}.xml": (f"wordprocessingml.{kind.replace('document', 'document.main')}", root)
            for kind, root in parts.items()
        },
        {_MAIN: {kind: Link(kind, f"word/{kind}.xml") for kind in ("styles", "numbering")}},
    )
    read = from_docling(run_backend(MsWordDocumentBackend, plain, InputFormat.DOCX), "docx")
    return list(_finished(transcript.anchors.resolve(read.elements)))


def _definitions(package: Package, main: str, kind: str) -> Node:
    return next(map(package.tree, package.linked(main, kind)), etree.Element(W + kind))


def _finished(elements: list[Element]) -> Iterator[Element]:
    """Tables get their header rows, and a page header that many sections share is kept once."""
    furniture = set()
    for element in elements:
        if element.label in FURNITURE:
            if element in furniture:
                continue
            furniture.add(element)
        yield replace(element, cells=with_header(element.cells)) if element.cells else element

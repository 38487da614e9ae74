"""Word documents, through Docling's backend."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from docling.backend.msword_backend import MsWordDocumentBackend
from docling.datamodel.base_models import InputFormat

from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import FURNITURE, Element, ParsedDocument
from groundkit_core.parsing.formats import resolve_format
from groundkit_core.parsing.office.encryption import unlock
from groundkit_core.parsing.office.headers import with_header
from groundkit_core.parsing.office.package import Link, Package, pack, reading
from groundkit_core.parsing.office.properties import described
from groundkit_core.parsing.office.word_styles import Styles, definitions
from groundkit_core.parsing.office.word_transcript import Transcript, plain_styles
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

_MAIN, _STYLES = "word/document.xml", "word/styles.xml"
_INCLUDED_FORMATS = ("html", "text", "eml", "rtf")


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with reading(format):
        package = Package(unlock(data, options.passwords))
        omissions = Omissions(options.include_hidden)
        return described(format, _elements(package, options, omissions, outermost=True), package, omissions)


def _elements(package: Package, options: ParseOptions, omissions: Omissions, outermost: bool) -> list[Element]:
    def included(part: str) -> list[Element]:
        """Report generators add whole web pages and documents, which Word merges only when it opens the file."""
        return [replace(element, image=None) for element in merged(part)]  # Those parts are not this package's.

    def merged(part: str) -> list[Element]:
        content = package.read(part)
        format = resolve_format(part, BytesIO(content))
        if format == "docx" and outermost:
            return _elements(Package(content), options, omissions, outermost=False)
        if format in _INCLUDED_FORMATS:
            return list(parse_bytes(content, format, options).elements)
        omissions.add("included file", outcome="not read")
        return []

    main, root = package.main_part("document")
    styles = definitions(package, main, "styles")
    transcript = Transcript(package, main, Styles(styles), omissions, included)
    parts = {
        _MAIN: ("wordprocessingml.document.main", transcript.write(root)),
        _STYLES: ("wordprocessingml.styles", plain_styles(styles)),
    }
    plain = pack(_MAIN, parts, {_MAIN: {"styles": Link("styles", _STYLES)}})
    read = from_docling(run_backend(MsWordDocumentBackend, plain, InputFormat.DOCX), "docx")
    return list(_finished(transcript.anchors.resolve(read.elements)))


def _finished(elements: list[Element]) -> Iterator[Element]:
    """Tables get their header rows, and a page header that many sections share is kept once."""
    furniture = set()
    for element in elements:
        if element.label in FURNITURE:
            if element in furniture:
                continue
            furniture.add(element)
        yield replace(element, cells=with_header(element.cells)) if element.cells else element

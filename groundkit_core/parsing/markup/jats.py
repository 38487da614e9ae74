"""Journal articles in JATS, through Docling's backend."""

import re
from collections.abc import Iterator, Sequence

from docling.backend.xml.jats_backend import JatsDocumentBackend
from docling.datamodel.base_models import InputFormat
from lxml import etree

from groundkit_core.parsing.decoding import decode
from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.markup.tags import script_text
from groundkit_core.parsing.markup.trees import Node, node_text, xml_tree
from groundkit_core.parsing.metadata import iso_date
from groundkit_core.parsing.options import ParseOptions

_DOCTYPE = (
    '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) Journal Archiving DTD v1.2//EN" "JATS-archivearticle1.dtd">'
)
"""The backend takes only a file that declares this. It does not read the definition."""
_RUN_TOGETHER = "//name/* | //label | //title | //element-citation/* | //person-group/* | //mixed-citation/pub-id"
"""Elements that a publisher's style sheet would part from the next with a space."""
_PHRASE_WORDS = 4


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    root = xml_tree(decode(data))
    for raised in root.iter("sup"):
        raised.text = script_text("sup", raised.text or "")
    for part in root.xpath(_RUN_TOGETHER):
        part.tail = part.tail or " "
    clean = etree.tostring(root, encoding="utf-8", doctype=_DOCTYPE)
    elements = from_docling(run_backend(JatsDocumentBackend, clean, InputFormat.XML_JATS), format).elements
    title = node_text(root.find("front/article-meta/title-group/article-title"))
    return ParsedDocument(format, (*elements, *_passed_over(root, elements)), title=title, date=_date(root))


def _date(root: Node) -> str | None:
    """The most exact date of publication in the earliest year that has one."""
    dates = (
        iso_date("-".join(filter(None, (node_text(date.find(part)) for part in ("year", "month", "day")))))
        for date in root.iterfind("front/article-meta/pub-date")
    )
    return min(filter(None, dates), key=lambda date: (date[:4], -len(date), date), default=None)


def _passed_over(root: Node, elements: Sequence[Element]) -> Iterator[Element]:
    """The paragraphs that the backend has no place for, such as notes under a table or a referee's report."""
    read = _phrases(" ".join(text for e in elements for text in (e.text, *(cell.text for cell in e.cells))))
    for paragraph in root.xpath("//p[not(.//p or .//*[local-name()='math'] or .//tex-math or ancestor::td)]"):
        text = node_text(paragraph)
        phrases = _phrases(text)
        if 2 * len(phrases & read) < len(phrases):
            yield Element(Label.FOOTNOTE if paragraph.xpath("ancestor::fn | ancestor::notes") else Label.TEXT, text)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return {tuple(words[start : start + _PHRASE_WORDS]) for start in range(len(words) - _PHRASE_WORDS + 1)}

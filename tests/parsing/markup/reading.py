"""Parses a text and gives its elements in forms that are short to compare."""

from groundkit_core.parsing.document import Element, ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes


def read(text: str | bytes, format: str, **options) -> ParsedDocument:
    return parse_bytes(text.encode() if isinstance(text, str) else text, format, ParseOptions(**options))


def texts(document: ParsedDocument) -> list[str]:
    return [element.text for element in document.elements]


def shapes(document: ParsedDocument) -> list[tuple[str, int, str]]:
    return [(e.label.value, e.level, f"{e.marker} {e.text}".strip(" ")) for e in document.elements]


def grid(table: Element) -> list[list[str]]:
    rows = sorted({cell.row for cell in table.cells})
    return [[cell.text for cell in table.cells if cell.row == row] for row in rows]

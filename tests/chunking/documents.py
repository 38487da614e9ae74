"""Parsed documents for the chunker's tests."""

from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.parsing.document import Cell, Element, Label, ParsedDocument


def text(words, **details):
    return Element(Label.TEXT, words, **details)


def heading(words, level=1):
    return Element(Label.SECTION_HEADER, words, level)


def table(rows, header_rows=1, **details):
    cells = (Cell(value, r, c, header=r < header_rows) for r, row in enumerate(rows) for c, value in enumerate(row))
    return Element(Label.TABLE, cells=tuple(cells), **details)


def document(elements, title="Report", date="2025-11-03", pages=()):
    return ParsedDocument("test", tuple(elements), pages, title, date)


def chunks_of(elements, budget, **details):
    return chunk_document(document(elements, **details), budget).chunks

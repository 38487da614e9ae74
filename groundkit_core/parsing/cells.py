"""Blocks run together, for a table cell or a note in which a file has put paragraphs, lists or a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from groundkit_core.parsing.document import Element, Label


def cell_text(elements: Iterable[Element]) -> str:
    """A line for each block, and for each row of an inner table, whose cells are parted by semicolons."""
    return "\n".join(line for element in elements for line in _lines(element) if line)


def gathered(elements: Sequence[Element], label: Label, lead: str = "") -> list[Element]:
    """One element that starts with `lead`, or none if there is no text."""
    text = cell_text(elements)
    return [Element(label, lead + text)] if text else []


def _lines(element: Element) -> Iterator[str]:
    if element.label is Label.LIST_ITEM:
        yield f"{element.marker or '•'} {element.text}"
    else:
        yield element.text
    for _, row in groupby(element.cells, lambda cell: cell.row):
        yield "; ".join(cell.text for cell in row if cell.text)

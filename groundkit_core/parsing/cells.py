"""What a table cell holds when the file has put paragraphs, lists or another table in it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from groundkit_core.parsing.document import Element, Label


def cell_text(elements: Iterable[Element]) -> str:
    """A line for each block, and for each row of an inner table, whose cells are parted by semicolons."""
    return "\n".join(line for element in elements for line in _lines(element) if line)


def _lines(element: Element) -> Iterator[str]:
    if element.label is Label.LIST_ITEM:
        yield f"{element.marker or '•'} {element.text}"
    else:
        yield element.text
    for _, row in groupby(element.cells, lambda cell: cell.row):
        yield "; ".join(cell.text for cell in row if cell.text)

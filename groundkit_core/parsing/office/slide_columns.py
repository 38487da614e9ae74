"""A slide is read row by row, except where a row of headings stands over columns, as in a comparison."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from groundkit_core.parsing.document import Box, Element

SAME_ROW = 6.0
"""Points between the tops of shapes that stand side by side."""
TALLER, LONGER = 1.5, 4
"""A column is this many times as tall as its heading, or its text as long. Rows of labels and values are alike."""

_Shape = tuple[Box | None, list[Element]]


def in_columns(elements: Iterable[Element]) -> Iterator[Element]:
    """The elements of one slide, given row by row with their boxes in points, with each column after its heading."""
    rows: list[list[_Shape]] = []
    for box, group in groupby(elements, key=lambda element: element.box):
        first = rows[-1][0][0] if rows else None
        if not (box and first and abs(box[1] - first[1]) <= SAME_ROW):
            rows.append([])
        rows[-1].append((box, list(group)))
    while rows:
        shapes = rows.pop(0)
        if rows and _heads(shapes, rows[0]):
            shapes = [shape for column in zip(shapes, rows.pop(0), strict=True) for shape in column]
        yield from (element for _, content in shapes for element in content)


def _heads(upper: Sequence[_Shape], lower: Sequence[_Shape]) -> bool:
    return len(upper) == len(lower) and all(map(_is_over, upper, lower))


def _is_over(heading: _Shape, column: _Shape) -> bool:
    above, below = heading[0], column[0]
    if not (above and below and above[0] < below[2] and below[0] < above[2]):
        return False
    brief, long = (sum(len(element.text) for element in content) for _, content in (heading, column))
    return below[3] - below[1] >= TALLER * (above[3] - above[1]) or long >= LONGER * brief

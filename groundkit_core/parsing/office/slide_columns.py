"""A slide is read row by row, except where a row of headings stands over columns, as in a comparison."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from groundkit_core.parsing.document import Box, Element

SAME_ROW = 6.0
"""Points between the tops of shapes that stand side by side."""
TALLER = 1.5
"""A column is at least this many times as tall as its heading. Labels and their values are all of one height."""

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
    return len(upper) == len(lower) and all(
        a and b and a[0] < b[2] and b[0] < a[2] and b[3] - b[1] >= TALLER * (a[3] - a[1])
        for (a, _), (b, _) in zip(upper, lower, strict=True)
    )

"""The tables and lines of text on a sheet, found from where its cells lie. Time follows the filled cells alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median_high

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import FURNITURE, Cell, Element, Label
from groundkit_core.parsing.office.headers import is_figure, names_columns, with_header
from groundkit_core.parsing.omissions import Omissions

Row = dict[int, str]
"""The filled cells by column, from left to right."""

MOST_CELLS = 10_000_000
MOST_CHARACTERS = 500_000_000
"""A sheet can repeat one long text in many cells at no cost in bytes."""
_SAMPLED_ROWS = 20
_LONGEST_ENTRY = 80
"""Characters. A lone column of longer cells is prose and not a table."""


class Allowance:
    """Refuses a file once its cells, on all sheets together, pass the limits."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def spend(self, cells: int, characters: int) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > MOST_CELLS or self._characters > MOST_CHARACTERS:
            limit = f"{MOST_CELLS:,} filled cells" if self._cells > MOST_CELLS else f"{MOST_CHARACTERS:,} characters"
            raise DocumentError(f"has more than the limit of {limit}; split it into smaller files")


@dataclass(slots=True)
class Grid:
    """Rows and columns count from 0. Only rows with text are present, in order."""

    rows: dict[int, Row] = field(default_factory=dict)
    merges: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """From the first row and column of a merged cell to its last."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def is_hidden(self, row: int, column: int) -> bool:
        return row in self.hidden_rows or column in self.hidden_columns

    def last_column(self, number: int, column: int) -> int:
        return self.merges.get((number, column), (number, column))[1]

    def shown(self, omissions: Omissions) -> "Grid":
        """Without the hidden rows and columns, closed up as on screen, unless hidden content is wanted."""
        if omissions.include_hidden or not (self.hidden_rows or self.hidden_columns):
            return self
        omissions.hides("row", len(self.hidden_rows & self.rows.keys()))
        omissions.hides("column", len(self.hidden_columns & {column for row in self.rows.values() for column in row}))
        rows, columns = sorted(self.hidden_rows), sorted(self.hidden_columns)
        closed = Grid()
        for number, row in self.rows.items():
            for column, text in row.items():
                bottom, right = self.merges.get((number, column), (number, column))
                first = number - bisect_left(rows, number), column - bisect_left(columns, column)
                last = bottom - bisect_right(rows, bottom), right - bisect_right(columns, right)
                if first[0] <= last[0] and first[1] <= last[1]:  # A merged cell shows while any part of it does.
                    closed.rows.setdefault(first[0], {})[first[1]] = text
                    if first != last:
                        closed.merges[first] = last
        closed.rows = {number: dict(sorted(row.items())) for number, row in sorted(closed.rows.items())}
        return closed


def sheet_elements(name: str, page: int, grid: Grid, extras: Sequence[Element]) -> list[Element]:
    """A sheet as a page under its name, or nothing if it is empty. `extras` are its drawings and comments."""
    content = [*arrange(grid, page), *(replace(element, page=page) for element in extras)]
    if all(element.label in FURNITURE for element in content):
        return []
    return [Element(Label.SECTION_HEADER, name, level=1, page=page), *content]


def arrange(grid: Grid, page: int | None = None) -> list[Element]:
    """Tables from top to bottom and then left to right, with the lines above them as text and captions."""
    elements: list[Element] = []
    for block in _blocks(grid):
        parts = _side_by_side(grid, block)
        for part in parts:
            for inner in _blocks(part) if len(parts) > 1 else [block]:
                elements.extend(_elements(part, inner, page))
    return elements


def _bands(grid: Grid) -> Iterator[list[int]]:
    """Runs of rows with no empty row between them."""
    band: list[int] = []
    for number in grid.rows:
        if band and number > band[-1] + 1:
            yield band
            band = []
        band.append(number)
    if band:
        yield band


def _blocks(grid: Grid) -> Iterator[list[int]]:
    """The rows of each table, with the lines before it. Empty rows part tables only where a new one begins."""
    table: list[int] = []
    lines: list[int] = []
    columns: set[int] = set()
    last: Row = {}
    for band in _bands(grid):
        records = [grid.rows[number] for number in band if len(grid.rows[number]) > 1]
        if not records:
            lines += band
            continue
        used = {column for record in records for column in record}
        titled = bool(lines) or len(grid.rows[band[0]]) == 1
        if table and not _continues(last, columns, records, used, titled):
            yield table
            table, columns = [], set()
        table += lines + band
        lines, last = [], records[-1]
        columns |= used
    yield from filter(None, (table, lines))


def _continues(last: Row, columns: set[int], records: Sequence[Row], used: set[int], titled: bool) -> bool:
    """Whether `records` go on from a table whose last row is `last`, and do not start with a header of their own."""
    if len(used & columns) * 2 <= max(len(used), len(columns)) and not used <= columns:
        return False
    first = records[0]
    if not names_columns(first.values()):
        return True
    if any(map(is_figure, first.values())):  # Years or dates: a header, unless the table has them there too.
        return names_columns(last.values()) and any(map(is_figure, last.values()))
    over_figures = any(is_figure(row.get(column, "")) for row in (last, *records[1:2]) for column in first)
    return not over_figures and not titled and (len(records) == 1 or used == columns)


def _side_by_side(grid: Grid, block: Sequence[int]) -> list[Grid]:
    """Part a block at empty columns, unless what lies to their right is only more of the same rows."""
    columns = sorted({column for number in block for column in grid.rows[number]})
    gaps = [after for before, after in pairwise(columns) if after > before + 1]
    if not gaps:
        return [grid]
    strips: list[dict[int, Row]] = [{} for _ in range(len(gaps) + 1)]
    for number in block:
        for column, text in grid.rows[number].items():
            strips[bisect_right(gaps, column)].setdefault(number, {})[column] = text
    parts = [strips[0]]
    for left, strip in pairwise(strips):
        if _stands_alone(left, strip):
            parts.append(strip)
        else:
            for number, row in strip.items():
                parts[-1].setdefault(number, {}).update(row)
    return [Grid(dict(sorted(part.items())), grid.merges) for part in parts]


def _stands_alone(left: dict[int, Row], right: dict[int, Row]) -> bool:
    ours, theirs = ([number for number, row in strip.items() if len(row) > 1] for strip in (left, right))
    if len(ours) < 2 or len(theirs) < 2 or (ours[0], ours[-1]) == (theirs[0], theirs[-1]):
        return False
    overhangs = theirs[-1] > max(left)
    labelled = not any(is_figure(next(iter(right[number].values()))) for number in theirs)
    unbroken = theirs[-1] - theirs[0] < len(theirs)
    return overhangs or (labelled and unbroken)


def _elements(grid: Grid, block: Sequence[int], page: int | None) -> Iterator[Element]:
    start = _table_start(grid, block)
    for place, number in enumerate(block[:start], 1):
        is_caption = place == start < len(block) and len(grid.rows[number]) == 1
        text = " ".join(grid.rows[number].values())
        yield Element(Label.CAPTION if is_caption else Label.TEXT, text, page=page)
    if start < len(block):
        yield Element(Label.TABLE, cells=table_cells(grid, block[start:]), page=page)


def _table_start(grid: Grid, block: Sequence[int]) -> int:
    """How many rows of the block are titles and remarks above its table: all of them, if it has none."""
    records = [place for place, number in enumerate(block) if len(grid.rows[number]) > 1]
    if not records:
        cells = [cell for number in block for cell in grid.rows[number].items()]
        is_list = len(block) > 2 and len({column for column, _ in cells}) == 1 and len(block) == len(grid.rows)
        return 0 if is_list and median_high(len(text) for _, text in cells) <= _LONGEST_ENTRY else len(block)
    sample = [grid.rows[block[place]] for place in records[:_SAMPLED_ROWS]]
    width, margin = median_high(map(len, sample)), min(min(row) for row in sample)
    start = records[0]
    for index, (place, row) in enumerate(zip(records, sample, strict=False)):
        reach = grid.last_column(block[place], max(row)) - margin + 1
        narrow = reach * 2 <= width or (len(row) == reach < width and _heads_figures(sample[index + 1 :]))
        if min(row) > margin or not narrow:
            start = place if names_columns(row.values()) else start
            break
    if start:
        number = block[start - 1]
        column = min(grid.rows[number])
        if margin < column < grid.last_column(number, column):
            return start - 1  # One merged cell that heads some of the columns.
    return start


def _heads_figures(rows: Sequence[Row]) -> bool:
    """Whether the first row is plainly a header: words over numbers."""
    return len(rows) > 1 and names_columns(rows[0].values()) and not names_columns(rows[1].values())


def table_cells(grid: Grid, numbers: Sequence[int]) -> tuple[Cell, ...]:
    """The cells of these rows, with empty rows and columns closed up."""
    columns = sorted({column for number in numbers for column in grid.rows[number]})
    places = {column: place for place, column in enumerate(columns)}
    cells = []
    for place, number in enumerate(numbers):
        for column, text in grid.rows[number].items():
            if last := grid.merges.get((number, column)):
                spans = bisect_right(numbers, last[0]) - place, bisect_right(columns, last[1]) - places[column]
                cells.append(Cell(text, place, places[column], *spans))
            else:
                cells.append(Cell(text, place, places[column]))
    return with_header(cells)

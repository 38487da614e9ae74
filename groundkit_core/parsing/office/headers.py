"""Which rows of a table name its columns. Office files seldom say."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice

from groundkit_core.parsing.document import Cell

_FIGURE = re.compile(r"[^\w]*(?:[A-Z]{3} )?\d[\d\W]*(?:[eE][+-]?\d+| [A-Z]{3}| kr\.?| zł)?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}|\d\d?[/.]\d\d?[/.](?:\d\d){1,2}")
_LONGEST_FIGURE = 40
DEEPEST_HEADER = 4


def is_figure(text: str) -> bool:
    """Whether a cell holds a number, an amount or a date in digits."""
    return len(text) <= _LONGEST_FIGURE and bool(_FIGURE.fullmatch(text))


def names_columns(texts: Iterable[str]) -> bool:
    """Whether a row could be a header: it has only words, or its figures are a series of years or dates."""
    figures = [text for text in texts if is_figure(text)]
    periods = all(map(_PERIOD.fullmatch, figures)) and len({len(figure) for figure in figures}) == 1
    return not figures or (periods and len(figures) > 1)


def with_header(cells: Sequence[Cell]) -> tuple[Cell, ...]:
    """Mark the header among cells in reading order: the first row, and those that it groups."""
    rows = [list(row) for _, row in islice(groupby(cells, lambda cell: cell.row), DEEPEST_HEADER + 1)]
    depth = 0 if len(rows) > 1 and _is_data(*rows[:2]) else 1
    while 0 < depth < len(rows) - 1:
        above, row = rows[depth - 1], rows[depth]
        reached = any(cell.row + cell.row_span > row[0].row for cell in above)
        grouped = any(cell.column_span > 1 and cell.text for cell in above) and len(row) > 1
        over_figures = not names_columns(cell.text for cell in rows[depth + 1])
        sparse = over_figures and _groups_columns(above, row)
        if not ((reached or grouped or sparse) and names_columns(cell.text for cell in row)):
            break
        depth += 1
    marked = [replace(cell, header=place < depth) for place, row in enumerate(rows) for cell in row]
    return (*marked, *cells[len(marked) :])


def _groups_columns(above: Sequence[Cell], row: Sequence[Cell]) -> bool:
    """Without merged cells, the name of a group is followed by a blank. A blank corner alone says nothing."""
    named = {cell.column for cell in above if cell.text}
    return any(cell.column - 1 in named and cell.column not in named for cell in row if cell.text)


def _is_data(first: Sequence[Cell], second: Sequence[Cell]) -> bool:
    """A first row with figures just where the second has them is one more record, unless its corner is blank."""
    figures = [{cell.column for cell in row if is_figure(cell.text)} for row in (first, second)]
    has_corner = first[0].column == 0 and bool(first[0].text)
    return has_corner and figures[0] == figures[1] and not names_columns(cell.text for cell in first)

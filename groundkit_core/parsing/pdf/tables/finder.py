"""Finds a sheet's tables: first those that are drawn, then those in the text that is left."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.boxes import area
from groundkit_core.parsing.pdf.sheet import Sheet, Span
from groundkit_core.parsing.pdf.tables.aligned import draft
from groundkit_core.parsing.pdf.tables.blocks import blocks, is_split
from groundkit_core.parsing.pdf.tables.doubt import aligned_score, drawn_score
from groundkit_core.parsing.pdf.tables.found import FoundTable
from groundkit_core.parsing.pdf.tables.grid import finish
from groundkit_core.parsing.pdf.tables.lattice import Lattice
from groundkit_core.parsing.pdf.tables.lines import Line, abreast, read_lines
from groundkit_core.parsing.pdf.tables.panes import panes
from groundkit_core.parsing.pdf.tables.ruling import Ruling
from groundkit_core.parsing.pdf.tables.vetting import is_aligned_table, is_drawn_table

SHORTEST_TYPED_RULE = 5
"""In characters."""
SQUARES_PER_SPAN = 50
"""A grid that is emptier than this is graph paper or a plot."""


def find_tables(sheet: Sheet) -> list[FoundTable]:
    """The sheet's tables, from the top down."""
    typed = [span for span in sheet.spans if _is_typed_rule(span)]
    ruling = Ruling([*sheet.rules, *map(_stroke, typed)], sheet.fills)
    free = dict.fromkeys(
        span for span in sheet.spans if span.text.strip() and not span.angle % 90 and not _is_typed_rule(span)
    )
    tables = []
    for lattice in sorted((Lattice(*frame) for frame in ruling.frames()), key=lambda lattice: area(lattice.box)):
        if table := _drawn_table(lattice, free):
            tables.append(table)
            for span in table.spans:
                del free[span]
    tables += _aligned_tables(list(free), sheet, ruling)
    for index, table in enumerate(tables):
        if inside := _within(table.box, typed):
            tables[index] = replace(table, spans=table.spans + inside)
            typed = [span for span in typed if span not in inside]
    return sorted(tables, key=lambda table: (table.box[1], table.box[0]))


def _drawn_table(lattice: Lattice, free: Collection[Span]) -> FoundTable | None:
    if len(lattice.xs) < 3 or len(lattice.ys) < 3 or len(spans := _within(lattice.box, free)) < 2:
        return None
    if len(lattice.xs) * len(lattice.ys) > SQUARES_PER_SPAN * len(spans):
        return None
    left, top, right, bottom = lattice.box
    reach = 4 * spans[0].size
    above = _within((left, top - reach, right, top - 1), free)
    lattice.fill(spans + lattice.take_header(read_lines(above)))
    lattice.drop_captions()
    if lattice.hides_columns():
        return None
    lattice.unmerge()
    below = _within((left, bottom + 1, right, bottom + 2 * reach), free)
    if not is_drawn_table(lattice) or _goes_on_unruled(lattice, read_lines(below)):
        return None
    lattice.split_rows()
    header_rows = lattice.header_rows()
    return finish(lattice.slots, header_rows, lattice.box, drawn_score(lattice, header_rows))


def _goes_on_unruled(lattice: Lattice, below: Sequence[Line]) -> bool:
    """Whether the grid is only the header of a table whose body has no walls."""
    amounts = any(slot.amount for slot in lattice.slots)
    adjoins = bool(below) and below[0].top - lattice.box[3] < below[0].size
    return adjoins and len(lattice.ys) <= 4 and sum(line.record for line in below) > amounts


def _aligned_tables(spans: list[Span], sheet: Sheet, ruling: Ruling) -> Iterator[FoundTable]:
    lines = read_lines(spans)
    if not any(map(is_split, abreast(lines))):
        return
    for pane in panes(lines, ruling):
        for block in blocks(pane, ruling):
            if len(block) > 1 and is_aligned_table(grid := draft(block, ruling), sheet):
                yield finish(grid.slots, grid.header_rows, grid.box, aligned_score(grid, lines))


def _is_typed_rule(span: Span) -> bool:
    return len(span.text) >= SHORTEST_TYPED_RULE and not span.text.strip("-_=─━ ")


def _stroke(span: Span) -> Box:
    middle = (span.top + span.bottom) / 2
    return (span.left, middle, span.right, middle)


def _within(box: Box, spans: Iterable[Span]) -> list[Span]:
    """The spans whose centres lie in a box."""
    left, top, right, bottom = (2 * edge for edge in box)
    return [
        span for span in spans if top <= span.top + span.bottom <= bottom and left <= span.left + span.right <= right
    ]

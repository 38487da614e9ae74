"""Finds a sheet's tables: first those that are drawn, then those in the text that is left."""

from collections.abc import Iterator
from dataclasses import replace

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.sheet import Sheet, Span
from groundkit_core.parsing.pdf.tables.aligned import draft
from groundkit_core.parsing.pdf.tables.blocks import blocks, is_split
from groundkit_core.parsing.pdf.tables.found import FoundTable
from groundkit_core.parsing.pdf.tables.grid import finish
from groundkit_core.parsing.pdf.tables.lattice import Lattice
from groundkit_core.parsing.pdf.tables.panes import panes
from groundkit_core.parsing.pdf.tables.phrases import read_lines
from groundkit_core.parsing.pdf.tables.ruling import Ruling
from groundkit_core.parsing.pdf.tables.vetting import certainty, is_aligned_table, is_drawn_table

SHORTEST_TYPED_RULE = 5


def find_tables(sheet: Sheet) -> list[FoundTable]:
    """The sheet's tables, from the top down."""
    typed = [span for span in sheet.spans if _is_typed_rule(span)]
    ruling = Ruling([*sheet.rules, *map(_stroke, typed)], sheet.fills)
    free = dict.fromkeys(span for span in sheet.spans if span.text.strip() and not _is_typed_rule(span))
    tables = []
    for lattice in sorted((Lattice(*frame) for frame in ruling.frames()), key=lambda lattice: _area(lattice.box)):
        if table := _drawn_table(lattice, [span for span in free if _holds(lattice.box, span)], ruling):
            tables.append(table)
            for span in table.spans:
                del free[span]
    tables += _aligned_tables(list(free), sheet, ruling)
    for index, table in enumerate(tables):
        if inside := [span for span in typed if _holds(table.box, span)]:
            tables[index] = replace(table, spans=table.spans + inside)
            typed = [span for span in typed if span not in inside]
    return sorted(tables, key=lambda table: (table.box[1], table.box[0]))


def _drawn_table(lattice: Lattice, spans: list[Span], ruling: Ruling) -> FoundTable | None:
    if len(lattice.xs) < 3 or len(lattice.ys) < 3 or len(spans) < 2:
        return None
    lattice.fill(spans)
    lattice.drop_captions()
    if not is_drawn_table(lattice) or lattice.hides_columns():
        return None
    lattice.split_rows()
    return finish(lattice.slots, lattice.header_rows(), lattice.box, 1 - 2 * lattice.irregular / len(lattice.slots))


def _aligned_tables(spans: list[Span], sheet: Sheet, ruling: Ruling) -> Iterator[FoundTable]:
    lines = [line for line in read_lines(spans) if line.phrases[0].text]
    if not any(map(is_split, lines)):
        return
    for pane in panes(lines, ruling):
        for block in blocks(pane, ruling):
            if len(block) > 1 and is_aligned_table(grid := draft(block, ruling), sheet):
                yield finish(grid.slots, grid.header_rows, grid.box, certainty(grid))


def _is_typed_rule(span: Span) -> bool:
    return len(span.text) >= SHORTEST_TYPED_RULE and not span.text.strip("-_=─━ ")


def _stroke(span: Span) -> Box:
    middle = (span.top + span.bottom) / 2
    return (span.left, middle, span.right, middle)


def _holds(box: Box, span: Span) -> bool:
    return box[0] <= (span.left + span.right) / 2 <= box[2] and box[1] <= (span.top + span.bottom) / 2 <= box[3]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])

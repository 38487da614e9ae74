"""Tables whose cells are told by alignment, with whatever rules and shading there are as help."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.tables.columns import Columns, find_columns
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.header import header_length
from groundkit_core.parsing.pdf.tables.headings import header_slots, lowest_phrases
from groundkit_core.parsing.pdf.tables.lines import Line, abreast
from groundkit_core.parsing.pdf.tables.rows import Placed, group_rows, place
from groundkit_core.parsing.pdf.tables.ruling import FULL_WIDTH, RULED, TOUCH, Ruling
from groundkit_core.parsing.pdf.tables.wording import runs_on


@dataclass
class Draft:
    """A grid read from alignment, which may yet prove to be no table."""

    head: list[Slot]
    rows: list[list[Slot]]
    columns: Columns
    box: Box
    dividers: int
    """How many rules and edges of shading run across it, those above and below included."""
    full_dividers: int
    """How many of those take its whole width."""

    @cached_property
    def split_rows(self) -> list[list[Slot]]:
        """The body's rows that have more than one cell."""
        return [row for row in self.rows if len(row) > 1]

    @cached_property
    def density(self) -> float:
        """The share of the slots in those rows that hold text."""
        return sum(map(len, self.split_rows)) / (len(self.split_rows) * len(self.columns))

    @cached_property
    def disorder(self) -> float:
        """The share of the cells in those rows that straddle a gutter or have one inside them."""
        slots = [slot for row in self.split_rows for slot in row]
        return sum(
            slot.column < slot.last_column
            or any(b.left > a.right and b.top < a.middle for a, b in pairwise(slot.phrases))
            for slot in slots
        ) / len(slots)

    @property
    def slots(self) -> list[Slot]:
        return [*self.head, *(slot for row in self.rows for slot in row)]

    @property
    def header_rows(self) -> int:
        return self.rows[0][0].row


def draft(lines: Sequence[Line], ruling: Ruling) -> Draft:
    """The grid of a run of lines."""
    box = left, top, right, bottom = around(lines)
    length = header_length(lines, ruling)
    heads = lowest_phrases(lines[:length])
    columns = find_columns(abreast(lines[length:]), heads)
    body = [columns.parted(line) for line in lines[length:]]
    head = header_slots([columns.parted(line) for line in lines[:length]], columns, ruling)
    bands = [[place(body[0], columns)]]
    for upper, lower in pairwise(body):
        if _divided(upper, lower, columns, ruling):
            bands.append([])
        bands[-1].append(place(lower, columns))
    first_row = max((slot.last_row + 1 for slot in head), default=0)
    grouped = group_rows(bands, columns)
    rows = [_row_slots(row, number, columns) for number, row in enumerate(grouped, first_row)]
    for start, end in pairwise(_label_breaks(grouped, columns, ruling)):
        _share_label(rows[start:end])
    margin = 1.5 * lines[0].size
    edges = [(top - margin, lines[0].middle), (lines[-1].middle, bottom + margin)]
    edges += [(upper.middle, lower.middle) for upper, lower in pairwise(lines) if not _underlined(upper, lower, ruling)]
    covers = [ruling.dividers.cover(*edge, left, right) for edge in edges]
    return Draft(head, rows, columns, box, sum(c > RULED for c in covers), sum(c > FULL_WIDTH for c in covers))


def _divided(upper: Line, lower: Line, columns: Columns, ruling: Ruling) -> bool:
    """Whether a rule between two lines runs along most of the width or, as no underline does, across a gutter."""
    strokes = ruling.dividers.between(upper.middle, lower.middle)
    if any(len(columns.under(stroke.start, stroke.end)) > 1 for stroke in strokes):
        return True
    cover = ruling.dividers.cover(upper.middle, lower.middle, columns.extents[0][0], columns.extents[-1][1])
    return cover > RULED and not _underlined(upper, lower, ruling)


def _underlined(upper: Line, lower: Line, ruling: Ruling) -> bool:
    """Whether all that is drawn between two lines underlines words of the upper one, as in a link."""
    return all(
        any(not p.figure and p.left - TOUCH < stroke.start and stroke.end < p.right + TOUCH for p in upper.phrases)
        for stroke in ruling.dividers.between(upper.middle, lower.middle)
        if stroke.end - stroke.start > 4 * upper.size
    )


def _label_breaks(rows: Sequence[Sequence[Placed]], columns: Columns, ruling: Ruling) -> list[int]:
    """The rows above which a rule crosses the first column, and the table's two ends."""
    centre = sum(columns.extents[0]) / 2
    pairs = enumerate(pairwise(rows), 1)
    ruled = [i for i, (a, b) in pairs if ruling.dividers.crossing(a[-1].line.middle, b[0].line.middle, centre)]
    return [0, *ruled, len(rows)] if ruled else []


def _share_label(rows: Sequence[list[Slot]]) -> None:
    """Stretches a lone label over a ruled group of rows, each of which has a label of its own in the second column."""
    labels = [row[0] for row in rows if row[0].column == 0]
    if len(rows) < 2 or not labels or not all(any(s.column == 1 and not s.figure for s in row) for row in rows):
        return
    if all(runs_on(upper.phrases[-1].text, lower.phrases[0].text) for upper, lower in pairwise(labels)):
        phrases = [phrase for label in labels for phrase in label.phrases]
        for row in rows:
            row[:] = [slot for slot in row if slot.column]
        rows[0].insert(0, Slot(phrases, rows[0][0].row, rows[-1][0].row, 0, 0))


def _row_slots(lines: Sequence[Placed], row: int, columns: Columns) -> list[Slot]:
    slots: dict[int, Slot] = {}
    for placed in lines:
        for column, phrases in placed.cells.items():
            slot = slots.setdefault(column, Slot([], row, row, column, column))
            slot.phrases += phrases
            slot.last_column = max(slot.last_column, columns.reach(phrases[-1])[1])
    ordered = [slots[column] for column in sorted(slots)]
    for slot, following in pairwise(ordered):
        slot.last_column = min(slot.last_column, following.column - 1)
    return ordered

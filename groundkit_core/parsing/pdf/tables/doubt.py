"""How sure a table's structure is, from the marks that each kind of misreading leaves on its grid."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from groundkit_core.parsing.pdf.tables.aligned import Draft
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.lattice import Lattice
from groundkit_core.parsing.pdf.tables.lines import Line
from groundkit_core.parsing.pdf.tables.phrases import Phrase
from groundkit_core.parsing.pdf.tables.vetting import is_marker
from groundkit_core.parsing.pdf.tables.wording import BULLET, runs_on

FEWEST_RULES = 4
"""Fewer are those above and below a table and under its header, which say nothing of its rows."""
FEWEST_CELLS = 7
"""So few cells line up by chance too, as a chart's labels do."""


def drawn_score(lattice: Lattice, header_rows: int) -> float:
    slots = [slot for slot in lattice.slots if slot.phrases]
    ruled = len(lattice.ys) >= FEWEST_RULES and len(lattice.ys) > len({slot.row for slot in slots})
    return max(0.0, 1 - 2 * lattice.irregular / len(lattice.slots) - _row_doubt(slots, header_rows, ruled))


def aligned_score(draft: Draft, lines: Sequence[Line]) -> float:
    """`lines` are those of the whole sheet."""
    slots = draft.slots
    ruled = draft.dividers >= FEWEST_RULES and draft.dividers > len(draft.split_rows)
    columns = 3 * draft.disorder + 1.5 * max(0.0, 0.7 - draft.density) + 0.5 * _unnamed(draft)
    extent = 0.4 * _is_cut_short(draft, lines) + 0.15 * (len(slots) < FEWEST_CELLS) + 0.1 * (not draft.head)
    return max(0.0, 0.95 - columns - extent - _row_doubt(slots, draft.header_rows, ruled))


def _row_doubt(slots: Sequence[Slot], header_rows: int, ruled: bool) -> float:
    """Rows that no rules part may have been run together or torn apart. So may those that one cell spans."""
    guessed = [slot for slot in slots if not ruled or slot.last_row - slot.row > 1]
    breaks = [
        (slot.last_row < header_rows, upper, lower)
        for slot in guessed
        if len(slot.phrases) > 1
        for upper, lower in pairwise(slot.phrases)
    ]
    headings = sum(in_header for in_header, _, _ in breaks)
    stacked = sum(_afresh(upper.text, lower.text) for in_header, upper, lower in breaks if not in_header)
    cells = max(len(slots), FEWEST_CELLS)
    doubt = 2 * stacked / (cells + stacked) + headings / (cells + headings)
    return doubt if ruled else doubt + 0.05 + _torn(slots, header_rows)


def _afresh(upper: str, lower: str) -> float:
    """How far a cell's line looks like another row's. Prose wraps anywhere, and letters without case cannot tell."""
    if (lower[0].isalpha() and not lower[0].isupper()) or runs_on(upper, lower) or BULLET.match(lower):
        return 0.0
    return 0.25 if upper.count(" ") > 3 and not upper.endswith(".") else 1.0


def _torn(slots: Sequence[Slot], header_rows: int) -> float:
    """The share of the rows that read as the rest of the row above: its wording runs on, or they are only scraps."""
    ends = {(slot.last_row + 1, slot.column): slot for slot in slots if not slot.phrases[-1].figure}
    torn = {
        slot.row
        for slot in slots
        if (above := ends.get((slot.row, slot.column))) and _goes_on(above.phrases[-1], slot.phrases[0])
    }
    widths = Counter(slot.row for slot in slots)
    labelled = {row for slot in slots if not slot.column for row in range(slot.row, slot.last_row + 1)}
    scraps = {row for row, width in widths.items() if row >= header_rows and 3 * width < 2 * max(widths.values())}
    return len(torn | (scraps - labelled)) / len(widths)


def _goes_on(upper: Phrase, lower: Phrase) -> bool:
    return upper.bold == lower.bold and runs_on(upper.text, lower.text)


def _unnamed(draft: Draft) -> float:
    """The share of the columns that the header passes over. The first seldom has a name."""
    named = {column for slot in draft.head for column in range(slot.column, slot.last_column + 1)}
    return len(set(range(1, len(draft.columns))) - named) / len(draft.columns) if named else 0.0


def _is_cut_short(draft: Draft, lines: Sequence[Line]) -> bool:
    """Whether a line of several cells that was not taken in adjoins the table. A note and its mark are none."""
    left, top, right, bottom = draft.box
    for line in lines:
        if not top < line.middle < bottom and top - 1.5 * line.size < line.middle < bottom + 1.5 * line.size:
            cells = [phrase for phrase in line.phrases if left < phrase.centre < right]
            columns = {draft.columns.reach(phrase)[0] for phrase in cells}
            if len(columns) > 1 and not is_marker(cells[0].text):
                return True
    return False

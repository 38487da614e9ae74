"""A table while it is being worked out: phrases in the slots of a grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from groundkit_core.parsing.direction import reads_leftwards
from groundkit_core.parsing.document import Box, Cell
from groundkit_core.parsing.pdf.tables.found import FoundTable
from groundkit_core.parsing.pdf.tables.lines import text_of
from groundkit_core.parsing.pdf.tables.phrases import Phrase


@dataclass(slots=True, eq=False)
class Slot:
    """A cell in the making. Its last row and column are part of it."""

    phrases: list[Phrase]
    row: int
    last_row: int
    column: int
    last_column: int

    @property
    def figure(self) -> bool:
        return bool(self.phrases) and all(phrase.figure for phrase in self.phrases)

    @property
    def amount(self) -> bool:
        return self.figure and self.phrases[0].amount


def finish(slots: Sequence[Slot], header_rows: int, box: Box, score: float) -> FoundTable:
    """The table of these slots, without the rows and columns in which no text starts.

    Columns count in reading order, so from the right in a right-to-left table.
    """
    filled = sorted((slot for slot in slots if slot.phrases), key=lambda slot: (slot.row, slot.column))
    rows = _ranks({slot.row for slot in filled}, (slot.last_row for slot in slots))
    columns = _ranks({slot.column for slot in filled}, (slot.last_column for slot in slots))
    cells = tuple(
        Cell(
            text_of(slot.phrases),
            row=rows[slot.row],
            column=columns[slot.column],
            row_span=rows[slot.last_row + 1] - rows[slot.row],
            column_span=columns[slot.last_column + 1] - columns[slot.column],
            header=slot.row < header_rows,
        )
        for slot in filled
    )
    if reads_leftwards("".join(cell.text for cell in cells)):
        mirrored = (replace(cell, column=columns[-1] - cell.column - cell.column_span) for cell in cells)
        cells = tuple(sorted(mirrored, key=lambda cell: (cell.row, cell.column)))
    spans = dict.fromkeys(span for slot in slots for phrase in slot.phrases for span in phrase.spans)
    return FoundTable(cells, box, list(spans), round(score, 2))


def _ranks(kept: set[int], lasts: Iterable[int]) -> list[int]:
    """For each index, how many of those before it are kept."""
    ranks = [0]
    for index in range(max(lasts) + 1):
        ranks.append(ranks[-1] + (index in kept))
    return ranks

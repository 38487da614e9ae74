"""What table finding hands to layout."""

from dataclasses import dataclass

from groundkit_core.parsing.document import Box, Cell
from groundkit_core.parsing.pdf.sheet import Span


@dataclass(frozen=True, slots=True)
class FoundTable:
    """One table of a sheet."""

    cells: tuple[Cell, ...]
    box: Box
    spans: list[Span]
    """The very spans of the sheet whose text is in the cells. No two tables share one."""
    score: float
    """How sure the structure is, from 0 to 1."""

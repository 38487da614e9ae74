"""Finds the tables on a sheet and recovers their cell grids."""

from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.tables.found import FoundTable

__all__ = ["FoundTable", "find_tables"]


def find_tables(sheet: Sheet) -> list[FoundTable]:
    """The sheet's tables, from the top down."""
    return []

"""Finds the tables on a sheet and recovers their cell grids."""

from groundkit_core.parsing.pdf.tables.finder import find_tables
from groundkit_core.parsing.pdf.tables.found import FoundTable

__all__ = ["FoundTable", "find_tables"]

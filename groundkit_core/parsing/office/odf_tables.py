"""An OpenDocument table or sheet as a grid. Repeats of empty rows and cells are skipped, never expanded."""

from collections.abc import Callable

from groundkit_core.parsing.office.grid import Allowance, Grid, Row
from groundkit_core.parsing.office.odf_styles import OFFICE, TABLE
from groundkit_core.parsing.office.package import Node
from groundkit_core.parsing.omissions import Omissions

_MOST_COLUMNS = 16384
_MOST_ROWS = 1 << 20
"""The size of a sheet, which bounds a run of hidden rows or columns."""
_VALUES = tuple(OFFICE + name for name in ("string-value", "date-value", "time-value", "boolean-value", "value"))


class GridBuilder:
    """Takes a table's columns and rows in order. `read_cell` gives the text of a cell at a row and a column."""

    def __init__(self, read_cell: Callable[[Node, int, int], str], allowance: Allowance, omissions: Omissions) -> None:
        self.grid = Grid()
        self._read_cell, self._allowance, self._omissions = read_cell, allowance, omissions
        self._columns = self._rows = 0

    def add(self, node: Node) -> None:
        hidden = node.get(f"{TABLE}visibility", "visible") != "visible"
        if node.tag == f"{TABLE}table-column":
            start, self._columns = self._columns, self._columns + _count(node, "columns-repeated")
            self.grid.hidden_columns.update(range(start, min(self._columns, _MOST_COLUMNS)) if hidden else ())
            return
        repeats = _count(node, "rows-repeated")
        numbers = range(self._rows, self._rows + repeats)
        if hidden:
            self.grid.hidden_rows.update(range(numbers.start, min(numbers.stop, _MOST_ROWS)))
        if row := self._row(node, repeats):
            self.grid.rows.update((number, dict(row)) for number in numbers)
        self._rows += repeats

    def _row(self, node: Node, repeats: int) -> Row:
        row: Row = {}
        column = 0
        for cell in node:
            width = _count(cell, "columns-repeated")
            if cell.tag == f"{TABLE}table-cell" and (text := self._text(cell, column)):
                self._allowance.spend(width * repeats, width * repeats * len(text))
                row.update(dict.fromkeys(range(column, column + width), text))
                last = self._rows + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1
                if last != (self._rows, column):
                    self.grid.merges[self._rows, column] = last
            elif cell.tag == f"{TABLE}covered-table-cell" and "".join(map(str, cell.itertext())).strip():
                self._omissions.add("covered cell")
            column += width
        return row

    def _text(self, cell: Node, column: int) -> str:
        if len(cell):
            return self._read_cell(cell, self._rows, column)
        value = next(filter(None, map(cell.get, _VALUES)), "")  # Libraries often save a value without its text.
        if not value and cell.get(f"{TABLE}formula"):
            self._omissions.add("formula", outcome="without a saved result left empty")
        return value


def _count(node: Node, name: str) -> int:
    return max(int(node.get(f"{TABLE}number-{name}", 1)), 1)

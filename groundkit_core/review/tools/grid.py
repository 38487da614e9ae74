"""A table as plain text that a reviewer can edit. Unlike Markdown, it shows merged cells and has no inline syntax."""

import re
from collections.abc import Sequence
from dataclasses import replace

from groundkit_core.errors import SettingsError
from groundkit_core.parsing.document import Cell

_LEFT, _UP, _RULE = "<<", "^^", "==="
"""A cell that is merged with the one to its left, or above it; and the line under the header rows."""
_CELL = re.compile(r"((?:\\.?|[^|\\])*)\|")
_ESCAPE = re.compile(r"\\([\\|n<^=])")


def as_grid(cells: Sequence[Cell]) -> str:
    width = max((cell.column + cell.column_span for cell in cells), default=0)
    rows = [[""] * width for _ in range(max((cell.row + cell.row_span for cell in cells), default=0))]
    for cell in cells:
        for row in rows[cell.row : cell.row + cell.row_span]:
            row[cell.column : cell.column + cell.column_span] = [_UP] + [_LEFT] * (cell.column_span - 1)
        text = re.sub(r"[\\|]", r"\\\g<0>", cell.text.strip()).replace("\n", r"\n")
        rows[cell.row][cell.column] = "\\" * (text in (_LEFT, _UP, _RULE)) + text
    lines = [" | ".join(row).strip() for row in rows]
    if headers := max((cell.row + 1 for cell in cells if cell.header), default=0):
        lines.insert(headers, _RULE)
    return "\n".join(lines)


def as_cells(grid: str) -> tuple[Cell, ...]:
    """Without a rule, no row is a header."""
    lines = [line.strip() for line in grid.split("\n") if line.strip()]
    headers = lines.index(_RULE) if _RULE in lines else 0
    cells: dict[tuple[int, int], Cell] = {}
    owners: dict[tuple[int, int], tuple[int, int]] = {}
    for row, line in enumerate(line for line in lines if line != _RULE):
        for column, text in enumerate(map(str.strip, _CELL.findall(f"{line} |"))):
            if text not in (_LEFT, _UP):
                owners[row, column] = row, column
                text = _ESCAPE.sub(lambda match: match[1].replace("n", "\n"), text)
                cells[row, column] = Cell(text, row, column, header=row < headers)
            elif at := owners.get((row, column - 1) if text == _LEFT else (row - 1, column)):
                owners[row, column], old = at, cells[at]
                spans = max(old.row_span, row - old.row + 1), max(old.column_span, column - old.column + 1)
                cells[at] = replace(old, row_span=spans[0], column_span=spans[1])
            else:
                raise SettingsError(f"In row {row + 1} of a table, `{text}` has no cell to merge with.")
    if sum(cell.row_span * cell.column_span for cell in cells.values()) != len(owners):
        raise SettingsError("The merged cells of a table do not form rectangles.")
    return tuple(cell for cell in cells.values() if cell.text or cell.row_span * cell.column_span > 1)

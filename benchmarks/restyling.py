"""Real tables printed by Chromium in easy and in hard styles, so that some are misread, for `confidence.py`."""

import html
import itertools
import random
from collections.abc import Iterator, Sequence

from playwright.sync_api import sync_playwright

from groundkit_core.parsing.document import Cell

MOST_ROWS, MOST_CHARACTERS = 14, 1500
"""So that a table fits on its page."""
RULES = (
    "td, th { border: 1px solid }",
    "td, th { border-bottom: 1px solid }",
    "td, th { border-left: 1px solid; border-right: 1px solid } th, & { border: 1px solid }",
    "th, & { border-top: 1px solid; border-bottom: 1px solid }",
    "tr:nth-child(odd) { background: #ddd }",
    "th { border-bottom: 1px solid }",
    "",
)

Table = Sequence[Cell]


def spots(cell: Cell) -> Iterator[tuple[int, int]]:
    """The rows and columns that a cell covers."""
    return itertools.product(
        range(cell.row, cell.row + cell.row_span), range(cell.column, cell.column + cell.column_span)
    )


def fitted(table: Table) -> Table:
    """Its first rows, or nothing if they are too few, too narrow or too long."""
    cells = [cell for cell in table if cell.row + cell.row_span <= MOST_ROWS]
    large = any(cell.row > 1 and cell.column and cell.text for cell in cells)
    return cells if large and sum(len(cell.text) for cell in cells) <= MOST_CHARACTERS else ()


def _style(draw: random.Random) -> str:
    return f"""
        border-collapse: collapse; break-after: page; width: {draw.choice(("auto", "70%", "100%"))};
        font: {draw.choice((8, 9, 10))}pt {draw.choice(("serif", "sans-serif"))};
        td, th {{
            padding: {draw.choice((0, 1, 3, 5))}px {draw.choice((4, 6, 10))}px;
            vertical-align: {draw.choice(("top", "top", "middle", "bottom"))};
            text-align: {draw.choice(("left", "left", "left", "center", "justify"))};
        }}
        {draw.choice(RULES)}"""


def _rows(table: Table) -> Iterator[str]:
    taken = {spot for cell in table for spot in spots(cell)}
    starts = {(cell.row, cell.column): cell for cell in table}
    height, width = (max(axis) + 1 for axis in zip(*taken, strict=True))
    for row in range(height):
        yield "<tr>"
        for column in range(width):
            if cell := starts.get((row, column)):
                tag = "th" if cell.header else "td"
                yield f"<{tag} rowspan={cell.row_span} colspan={cell.column_span}>{html.escape(cell.text)}</{tag}>"
            elif (row, column) not in taken:
                yield "<td></td>"


def print_tables(tables: Sequence[Table], draw: random.Random, chromium: str) -> bytes:
    """A PDF with a page for each table."""
    source = "".join(
        f"<style>#t{number} {{ {_style(draw)} }}</style><table id=t{number}>{''.join(_rows(table))}</table>"
        for number, table in enumerate(tables)
    )
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page()
        page.set_content(source)
        margins = {"top": "1in", "bottom": "1in", "left": "1in", "right": "1in"}
        return page.pdf(print_background=True, margin=margins)

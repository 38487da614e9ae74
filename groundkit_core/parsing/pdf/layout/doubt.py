"""A page's `layout_score`: how much of its structure is a guess that may well be wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.headings import ENOUGH
from groundkit_core.parsing.pdf.layout.roles import names_table
from groundkit_core.parsing.pdf.sheet import Sheet

SCRAP = 25
"""Characters. Text in blocks shorter than this is often a table, chart or formula that was not recognised."""
LITTLE_TEXT = 600
"""Characters. With fewer, as on a slide or a cover, it is hard to tell which type is the body's."""
WRAPPED = 0.75
"""The doubt of a heading of several lines, which may be a title with its subtitle, or prose in large type."""
_LEVEL = 2.0
"""Points."""


def layout_score(blocks: Sequence[Block], evidence: Mapping[Block, float], sheet: Sheet) -> float | None:
    """1 for plain prose. `evidence` is that of each block that could be a heading.

    Only a lost table takes the score under `UNSURE` on its own.
    """
    characters = sum(len(block.text) + sum([len(cell.text) for cell in block.cells]) for block in blocks)
    if not characters:
        return None
    score = (
        (1 - 0.35 * _heading_doubt(evidence))
        * (1 - 0.3 * max(_scraps(blocks, characters), _in_rows(blocks)))
        * (1 - 0.1 * max(0.0, 1 - characters / LITTLE_TEXT))
        * (1 - 0.15 * (sheet.width > sheet.height))  # Slides and posters keep to no column.
        * (1 - 0.1 * _order_doubt(blocks))
        * (1 - 0.45 * _lacks_table(blocks))
    )
    return round(score, 3)


def _heading_doubt(evidence: Mapping[Block, float]) -> float:
    """The share of the headings that may be false or missed. A call that just fell either way is an even chance."""
    headings = missed = false = 0.0
    for block, weight in evidence.items():
        if block.label is Label.SECTION_HEADER:
            headings += 1
            false += max(0.5 - 0.2 * max(0.0, weight - ENOUGH), WRAPPED if len(block.lines) > 1 else 0.05)
        elif block.label is Label.TEXT:
            missed += max(0.0, 0.5 - 0.3 * (ENOUGH - weight))
    return (false + missed) / max(1.0, headings + missed)


def _scraps(blocks: Sequence[Block], characters: int) -> float:
    """The share of the text that is in scraps, in formulas, which are read as a line of signs, or in pictures."""
    scraps = sum(
        max(len(block.text), SCRAP)
        for block in blocks
        if block.label is Label.FORMULA
        or (block.label is Label.PICTURE and block.text)
        or (block.label is Label.TEXT and len(block.text) < SCRAP)
    )
    return min(1.0, scraps / (characters + 4 * SCRAP))


def _in_rows(blocks: Sequence[Block]) -> float:
    """From 0 to 1, how much text stands in rows, as that of a table that was not found does."""
    starts = Counter(round(block.top / _LEVEL) for block in blocks if block.lines)
    rows = sum(count > 1 for count in starts.values())
    return min(1.0, max(0, rows - 1) / 4)


def _order_doubt(blocks: Sequence[Block]) -> float:
    """Reading goes back up the page once for a second column. Each further time is likelier a wrong turn."""
    returns = sum(after.top < before.top for before, after in pairwise(blocks))
    return min(1.0, max(0, returns - 1) / 4)


def _lacks_table(blocks: Sequence[Block]) -> bool:
    """Whether a caption names a table, and none was found."""
    named = any(block.label is Label.CAPTION and names_table(block) for block in blocks)
    return named and not any(block.cells for block in blocks)

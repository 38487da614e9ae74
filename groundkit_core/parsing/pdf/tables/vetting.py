"""Tells tables from what only looks like one, and says how sure their structure is."""

from collections.abc import Sequence
from itertools import pairwise

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.tables.aligned import Draft
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.lattice import Lattice
from groundkit_core.parsing.pdf.tables.panes import is_prose
from groundkit_core.parsing.pdf.tables.wording import ENUMERATOR


def is_drawn_table(lattice: Lattice) -> bool:
    """Whether a grid of rules is a table, and not a chart, a diagram or a frame around prose."""
    slots = lattice.slots
    filled = [slot for slot in slots if slot.phrases]
    if len({slot.column for slot in filled}) < 2 or len({slot.row for slot in slots}) < 2:
        return False
    if lattice.irregular > 0.15 * len(slots):
        return False
    top = min(slot.row for slot in filled)
    head = [slot for slot in slots if slot.row == top]
    worded = sum(bool(slot.phrases) and not slot.figure for slot in head)
    return len(filled) >= max(3, 0.5 * len(slots)) or (worded >= max(2, len(head) - 1) and not lattice.irregular)


def is_aligned_table(draft: Draft, sheet: Sheet) -> bool:
    """Whether aligned text is a table, and not prose, a list, a contents page, equations or a chart's labels."""
    split = [row for row in draft.rows if len(row) > 1]
    if not split or len(split) + bool(draft.head) < 2 or _is_list(split) or _is_contents(draft, split):
        return False
    if _is_chart(draft, split, sheet) or _is_mathematics(draft.slots) or _disorder(draft) > 0.3:
        return False
    records = sum(any(slot.figure for slot in row[1:]) for row in split)
    if 2 * records >= len(split):
        return records > 2 or draft.dividers > 0 or (len(draft.columns) > 2 and len(draft.head) > 1)
    if draft.dividers > 2 or (draft.dividers > 0 and len(draft.head) > 1 and len(split) > 1):
        return True
    prose = sum(is_prose(slot.phrases[0]) for row in split for slot in row) / sum(map(len, split))
    if len(draft.head) > 1:
        return len(split) > 1 and prose < 0.7
    return sum(len(row) > 2 for row in split) > 2 and prose < 0.4


def certainty(draft: Draft) -> float:
    """How sure an aligned table's structure is."""
    split = [row for row in draft.rows if len(row) > 1]
    wrapped = sum(any(len(slot.phrases) > 1 for slot in row[1:]) for row in split) / len(split)
    guessed_rows = wrapped if draft.dividers < len(split) else 0.0
    sparse = max(0.0, 0.7 - _density(draft, split))
    doubt = 2 * _disorder(draft) + 0.4 * guessed_rows + sparse + 0.05 * (not draft.head) + 0.05 * (not draft.dividers)
    return max(0.0, 0.95 - doubt)


def _density(draft: Draft, split: Sequence[list[Slot]]) -> float:
    return sum(map(len, split)) / (len(split) * len(draft.columns))


def _disorder(draft: Draft) -> float:
    """The share of the cells that straddle a gutter or have one inside them."""
    slots = [slot for row in draft.rows if len(row) > 1 for slot in row]
    return sum(
        slot.column < slot.last_column or any(b.left > a.right and b.top < a.middle for a, b in pairwise(slot.phrases))
        for slot in slots
    ) / len(slots)


def _is_list(split: Sequence[list[Slot]]) -> bool:
    marked = sum(len(row) == 2 and not row[1].figure and _is_marker(row[0].phrases[0].text) for row in split)
    return marked > 0.6 * len(split)


def _is_marker(text: str) -> bool:
    return len(text) < 3 or ENUMERATOR.fullmatch(text) is not None


def _is_contents(draft: Draft, split: Sequence[list[Slot]]) -> bool:
    """Titles with page numbers that rise."""
    if len(draft.columns) > 3 or len(draft.head) > 1 or any(row[-2].figure and len(row) > 2 for row in split):
        return False
    ends = [row[-1].phrases[-1].text for row in split]
    pages = [int(text) for text in ends if text.isdecimal() and len(text) < 5]
    numbered = len(pages) + sum(set(text) <= set("ivxl") for text in ends)
    return numbered >= 0.7 * len(split) and sum(a > b for a, b in pairwise(pages)) <= len(pages) // 10


def _is_mathematics(slots: Sequence[Slot]) -> bool:
    signs = sum(any(sign in p.text for sign in "=∑∫√∂≈") for slot in slots for p in slot.phrases)
    return signs > 0.2 * len(slots)


def _is_chart(draft: Draft, split: Sequence[list[Slot]], sheet: Sheet) -> bool:
    density = _density(draft, split)
    if density < 0.4 and draft.dividers < 3:
        return True
    if _has_axis(draft) and (density < 0.8 or len(draft.columns) < 3):
        return True
    drawn = sum(
        _share(picture, draft.box)
        for picture in sheet.pictures
        if _share(picture, (0, 0, sheet.width, sheet.height)) < 0.8
    )
    return (drawn > 0.25 and density < 0.85) or _has_bars(draft, sheet.fills)


def _has_axis(draft: Draft) -> bool:
    """Whether the first column counts down in even steps."""
    labels = [row[0].phrases[0].text.strip("$%").replace(",", "") for row in draft.rows if row[0].column == 0]
    values = [float(label) for label in labels if label.replace(".", "", 1).isdecimal()]
    steps = [round(a - b, 6) for a, b in pairwise(values)]
    return len(steps) > 1 and steps[0] > 0 and steps.count(steps[0]) > 0.6 * len(steps) and not 1900 < values[0] < 2100


def _has_bars(draft: Draft, fills: Sequence[Box]) -> bool:
    """Whether the shading is of many lengths, as bars are and cells are not."""
    inside = [fill for fill in fills if _share(draft.box, fill) > 0.5]
    rights, tops = {round(fill[2] / 2) for fill in inside}, {round(fill[1] / 2) for fill in inside}
    lefts, bottoms = {round(fill[0] / 2) for fill in inside}, {round(fill[3] / 2) for fill in inside}
    lying = len(rights) > 2 and len(rights) > 0.7 * len(inside) and len(tops) > 2
    standing = len(tops) > 2 * len(bottoms) and len(lefts) > 2
    return lying or standing


def _share(cover: Box, box: Box) -> float:
    """How much of `box` lies under `cover`."""
    width = min(cover[2], box[2]) - max(cover[0], box[0])
    height = min(cover[3], box[3]) - max(cover[1], box[1])
    return width * height / ((box[2] - box[0]) * (box[3] - box[1])) if width > 0 and height > 0 else 0.0

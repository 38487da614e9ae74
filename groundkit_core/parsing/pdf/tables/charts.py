"""Tells a chart, whose ticks and labels also fall into rows and columns, from a table."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.boxes import area, shared_area
from groundkit_core.parsing.pdf.sheet import Sheet, Span
from groundkit_core.parsing.pdf.tables.aligned import Draft
from groundkit_core.parsing.pdf.tables.ruling import TOUCH

FEWEST_TICKS = 4
FEWEST_BARS = 3
SPARSE, FULL = 0.4, 0.8
"""Shares of a grid's slots that hold text."""

_TICK = re.compile(r"[$€£]?(-?\d+(?:\.\d+)?) ?[%kKMB]?")
_YEARS = range(1900, 2100)


def is_chart(draft: Draft, sheet: Sheet) -> bool:
    """Whether the text of a draft is scattered, or lies along an axis, among bars or over a drawing."""
    if draft.density < SPARSE and draft.full_dividers < 3:
        return True
    if draft.density > FULL and len(draft.split_rows) > FEWEST_TICKS and len(draft.columns) > 2:
        return False
    if _has_bars(draft, sheet.fills) or _ends_in_scale(draft):
        return True
    if draft.density > FULL and len(draft.split_rows) >= FEWEST_TICKS:
        return False
    page = (0.0, 0.0, sheet.width, sheet.height)
    drawn = sum(_share(picture, draft.box) for picture in sheet.pictures if _share(picture, page) < 0.8)
    return (drawn > 0.25 and draft.density <= FULL) or _has_axis(draft, sheet.spans)


def _ends_in_scale(draft: Draft) -> bool:
    """Whether the last row counts up from zero in even steps."""
    ticks = [_TICK.fullmatch(slot.phrases[0].text.replace(",", "")) for slot in draft.split_rows[-1]]
    values = [float(tick[1]) for tick in ticks if tick]
    steps = {round(b - a, 6) for a, b in pairwise(values)}
    return len(values) >= FEWEST_TICKS and 0 in values and len(steps) == 1 and min(steps) > 0


def _has_axis(draft: Draft, spans: Sequence[Span]) -> bool:
    """Whether the first column is part of a scale that counts down in even steps at even distances."""
    left, right = draft.columns.extents[0]
    ticks = sorted(
        (span.top, float(tick[1]))
        for span in spans
        if span.left < right and left < span.right and (tick := _TICK.fullmatch(span.text.replace(",", "")))
    )
    steps = [(b[0] - a[0], round(a[1] - b[1], 6)) for a, b in pairwise(ticks)]
    for first in range(len(ticks) - FEWEST_TICKS + 1):
        (distance, step), *others = steps[first : first + FEWEST_TICKS - 1]
        beside = ticks[first][0] < draft.box[3] and draft.box[1] < ticks[first + FEWEST_TICKS - 1][0]
        even = all(abs(d - distance) < 0.1 * distance and s == step for d, s in others)
        if beside and even and step > 0 and int(ticks[first][1]) not in _YEARS:
            return True
    return False


def _has_bars(draft: Draft, fills: Sequence[Box]) -> bool:
    near = _bands(fill for fill in fills if _share(fill, draft.box))
    if _are_bars(near):
        return True
    if not _are_bars((y0, x0, y1, x1) for x0, y0, x1, y1 in near):
        return False
    # Highlighted words are also of one height and many lengths, but each has text on it.
    phrases = [phrase for slot in draft.slots for phrase in slot.phrases]
    return (
        sum(not any(x0 < p.left < x1 and y0 < p.middle < y1 for p in phrases) for x0, y0, x1, y1 in near)
        > len(near) / 2
    )


def _bands(fills: Iterable[Box]) -> list[Box]:
    """Shading with the cells of each row joined into one band."""
    bands: list[Box] = []
    for left, top, right, bottom in sorted(fills, key=lambda fill: (round(fill[1]), round(fill[3]), fill[0])):
        if bands and abs(bands[-1][1] - top) < 1 and abs(bands[-1][3] - bottom) < 1 and left - bands[-1][2] < TOUCH:
            left = bands.pop()[0]
        bands.append((left, top, right, bottom))
    return bands


def _are_bars(shapes: Iterable[Box]) -> bool:
    """Whether shapes of one width stand side by side, and end at different heights as a row's cells do not."""
    by_width: dict[int, set[tuple[int, int, int]]] = {}
    for left, top, right, bottom in shapes:
        by_width.setdefault(round(right - left), set()).add((round(left), round(top), round(bottom)))
    count = sum(map(len, by_width.values()))
    return any(
        len(bars) > 0.3 * count
        and len({bar[0] for bar in bars}) >= FEWEST_BARS
        and len({bar[1:] for bar in bars}) > 0.7 * len(bars)
        and len({(bottom - top) // 2 for _, top, bottom in bars}) >= FEWEST_BARS
        for bars in by_width.values()
    )


def _share(cover: Box, box: Box) -> float:
    """How much of `box` lies under `cover`."""
    shared = shared_area(cover, box)
    return shared and shared / area(box)

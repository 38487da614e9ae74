"""Parts a page where its text runs in columns, so that a table is not read across into the prose beside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.tables.lines import Line, level
from groundkit_core.parsing.pdf.tables.phrases import Phrase
from groundkit_core.parsing.pdf.tables.ruling import Ruling

PROSE_WORDS = 5
PROSE_LINES = 3
NARROWEST = 0.22
"""A column of the page takes at least this share of the width of its text."""


def is_prose(phrase: Phrase) -> bool:
    """Long enough to be a line of a paragraph. Scripts without spaces are measured in characters."""
    return phrase.text.count(" ") >= PROSE_WORDS - 1 or (len(phrase.text) > 15 and ord(phrase.text[7]) > 0x2E80)


def panes(lines: list[Line], ruling: Ruling) -> Iterator[list[Line]]:
    """The lines, regrouped into stretches that each hold one column of the page."""
    for margin in _margins(lines):
        parts: list[list[Line]] = [[]]
        for crossed, group in groupby(lines, key=lambda line: _crosses(line, margin, ruling)):
            stretch = list(group)
            if not crossed and (sides := _sides(stretch, margin, ruling)):
                parts += [*sides, []]
            else:
                parts[-1] += stretch
        if len(parts) > 1:
            for part in filter(None, parts):
                yield from panes(part, ruling)
            return
    yield lines


def _margins(lines: Sequence[Line]) -> list[float]:
    """Where a second column of the page may start: at text that has prose on one side, or follows a figure."""
    starts = sorted(
        right.left - right.size / 2
        for line in lines
        for left, right in pairwise(line.phrases)
        if not right.figure and (left.figure or is_prose(left) or is_prose(right))
    )
    if not starts:
        return []
    left, _, right, _ = around(lines)
    room = NARROWEST * (right - left)
    groups: list[list[float]] = []
    for start in starts:
        if groups and start - groups[-1][0] < lines[0].size * 2:
            groups[-1].append(start)
        elif left + room < start < right - room:
            groups.append([start])
    return [group[0] for group in sorted(groups, key=len, reverse=True)[:4]]


def _crosses(line: Line, margin: float, ruling: Ruling) -> bool:
    if any(phrase.left < margin < phrase.right for phrase in line.phrases):
        return True
    reach = 3 * line.size
    near = ruling.dividers.between(line.top - line.size / 2, line.bottom + line.size / 2)
    return any(rule.start < margin - reach and margin + reach < rule.end for rule in near)


def _sides(stretch: list[Line], margin: float, ruling: Ruling) -> tuple[list[Line], list[Line]] | None:
    """The two columns of the page, or None where the margin only parts the cells of one table."""
    if len(stretch) < PROSE_LINES or len(ruling.dividers.crossing(stretch[0].top, stretch[-1].bottom, margin)) > 1:
        return None
    phrases = [phrase for line in stretch for phrase in line.phrases]
    left = [Line(group) for group in level(p for p in phrases if p.left < margin)]
    right = [Line(group) for group in level(p for p in phrases if p.left >= margin)]
    if not left or not right or sum(line.phrases[0].figure for line in right) > 0.6 * len(right):
        return None
    if _is_ruled_table(left, ruling) and _is_ruled_table(right, ruling):
        return left, right
    narrow, wide = sorted(box[2] - box[0] for box in (around(left), around(right)))
    even = narrow > 0.75 * wide
    if even and _flows(left):
        return left, right
    if _is_fenced(stretch, margin, ruling):
        return None
    if _flows(left):
        return left, right
    records = sum(line.phrases[-1].figure and len(line.phrases) > 1 for line in left)
    if _flows(right) and 2 * records >= len(left):
        return left, right
    if not even or ruling.dividers.crossing(stretch[0].top, stretch[-1].bottom, margin):
        return None
    in_step = _level_share(left, right)
    independent = in_step < 0.9 if _flows(right) else in_step < 0.5 and min(len(left), len(right)) > PROSE_LINES
    return (left, right) if independent else None


def _flows(lines: Sequence[Line]) -> bool:
    """Whether one side holds a paragraph: full lines of prose, one after the other."""
    left, _, right, _ = around(lines)
    run = 0
    for line in lines:
        full = line.right - line.left > 0.75 * (right - left)
        run = run + 1 if full and is_prose(line.phrases[0]) and not line.phrases[-1].figure else 0
        if run >= PROSE_LINES:
            return True
    return False


def _level_share(left: Sequence[Line], right: Sequence[Line]) -> float:
    """The share of the shorter side's lines that are level with one of the other side, as cells of a row are."""
    pairs = pairwise(sorted((line.middle, line.size) for line in (*left, *right)))
    return sum(lower - upper < 0.3 * size for (upper, size), (lower, _) in pairs) / min(len(left), len(right))


def _is_fenced(stretch: Sequence[Line], margin: float, ruling: Ruling) -> bool:
    """Whether rules cross the margin just above and just below the stretch."""
    reach = 3 * stretch[0].size
    above = ruling.dividers.crossing(stretch[0].top - reach, stretch[0].middle, margin)
    return bool(above and ruling.dividers.crossing(stretch[-1].middle, stretch[-1].bottom + reach, margin))


def _is_ruled_table(lines: Sequence[Line], ruling: Ruling) -> bool:
    """Whether one side has labels, figures and a rule of its own under both."""
    records = [line for line in lines if line.phrases[-1].figure and not line.phrases[0].figure]
    if len(records) < 2:
        return False
    left, top, right, bottom = around(records)
    size = records[0].size
    return any(
        rule.start < left + size and right - size < rule.end
        for rule in ruling.dividers.between(top - size, bottom + size)
    )

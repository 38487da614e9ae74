"""Parts a page where its text runs in columns, so that a table is not read across into the prose beside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from groundkit_core.parsing.pdf.tables.phrases import Line, Phrase, bounds, level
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
        stretches = [list(group) for _, group in groupby(lines, key=lambda line: _crosses(line, margin, ruling))]
        parted = [_parted(stretch, margin, ruling) for stretch in stretches]
        if not any(parted):
            continue
        whole: list[Line] = []
        for stretch, sides in zip(stretches, parted, strict=True):
            if not sides:
                whole += stretch
                continue
            before, left, right, after = sides
            for pane in filter(None, (whole + before, left, right)):
                yield from panes(pane, ruling)
            whole = after
        if whole:
            yield from panes(whole, ruling)
        return
    yield lines


def _margins(lines: Sequence[Line]) -> list[float]:
    """Where a second column of the page may start: just left of text that has prose on one side."""
    starts = sorted(
        right.left - right.size / 2
        for line in lines
        for left, right in zip(line.phrases, line.phrases[1:], strict=False)
        if not right.figure and (is_prose(left) or is_prose(right))
    )
    if not starts:
        return []
    left, _, right, _ = bounds(lines)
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


def _parted(
    stretch: list[Line], margin: float, ruling: Ruling
) -> tuple[list[Line], list[Line], list[Line], list[Line]] | None:
    """The lines above, the two columns, and the lines below; or None where the margin parts cells of one table."""
    if len(stretch) < PROSE_LINES or _crosses(stretch[0], margin, ruling):
        return None
    phrases = [phrase for line in stretch for phrase in line.phrases]
    left = [Line(group) for group in level(p for p in phrases if p.left < margin)]
    right = [Line(group) for group in level(p for p in phrases if p.left >= margin)]
    if not left or not right:
        return None
    if sum(line.phrases[0].figure for line in right) > 0.6 * len(right):
        return None
    flows = _flows(left), _flows(right)
    if not any(flows) or (not all(flows) and _in_step(left, right) if flows[1] else False):
        return None
    top, bottom = stretch[0].top, stretch[-1].bottom
    return None if _is_ruled_across(top, bottom, margin, ruling) else ([], left, right, [])


def _flows(lines: Sequence[Line]) -> bool:
    """Whether one side holds a paragraph: full lines of prose, one after the other."""
    left, _, right, _ = bounds(lines)
    run = 0
    for line in lines:
        full = line.right - line.left > 0.75 * (right - left)
        run = run + 1 if full and is_prose(line.phrases[0]) and not line.phrases[-1].figure else 0
        if run >= PROSE_LINES:
            return True
    return False


def _in_step(labels: Sequence[Line], prose: Sequence[Line]) -> bool:
    """Whether the left side is terms or cells, each level with a line of the prose that it goes with."""
    size = median(line.size for line in prose)
    level_with = sum(any(abs(label.middle - line.middle) < 0.1 * size for line in prose) for label in labels)
    figures = sum(line.phrases[-1].figure and len(line.phrases) > 1 for line in labels)
    return level_with >= 0.9 * len(labels) and figures < len(labels) / 2 and len(labels) < len(prose)


def _is_ruled_across(top: float, bottom: float, margin: float, ruling: Ruling) -> bool:
    return len(ruling.dividers.crossing(top, bottom, margin)) > 1

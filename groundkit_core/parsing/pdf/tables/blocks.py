"""Finds the runs of lines that may be a table, and where one table ends and the next begins."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from groundkit_core.parsing.pdf.tables.columns import find_columns
from groundkit_core.parsing.pdf.tables.edges import CLOSE, NEAR, WRAPPED, headings_above, wrapped_below
from groundkit_core.parsing.pdf.tables.lines import Line, abreast
from groundkit_core.parsing.pdf.tables.ruling import RULED, Ruling
from groundkit_core.parsing.pdf.tables.wording import CAPTION, ENUMERATOR, NOTE

# Distances are in ems.
WIDEST_GAP = 2.8
WIDEST_RULED_GAP = 5.0
"""Rows that rules or shading hold together may be set further apart."""
INDENT = 3.0
"""Labels start within this of the table's left edge."""
MOST_LABEL_LINES = 5
"""More lines than this in a row with only a label are a paragraph or a list."""
MOST_SECTION_LINES = 2
"""A section's heading may run across the columns for this many lines."""
MEMORY = 6
"""A line is compared with this many before it, since the last alone may have empty cells."""


def is_split(line: Line) -> bool:
    """Whether a line has several cells. A list item, a numbered caption or a note does not."""
    first = line.phrases[0].text
    if len(line.phrases) < 2 or NOTE.fullmatch(first):
        return False
    caption = CAPTION.match(first)
    if caption and ":" in first:
        return False
    return len(line.phrases) > 2 or line.phrases[1].figure or not (caption or ENUMERATOR.fullmatch(first))


def blocks(lines: Sequence[Line], ruling: Ruling) -> Iterator[Sequence[Line]]:
    """Runs of lines with gutters in common, each with its headings above and its last wrapped lines."""
    runs: list[list[int]] = []
    views = abreast(lines)
    for index in (i for i, line in enumerate(views) if is_split(line)):
        if runs and _goes_on(views, runs[-1], index, ruling):
            runs[-1].append(index)
        else:
            runs.append([index])
    floor = 0
    for run, following in pairwise([*runs, [len(lines)]]):
        if len(run) < 2 and not lines[run[0]].record:
            continue
        core = views[run[0] : run[-1] + 1]
        columns = find_columns(core)
        start = run[0] - headings_above(lines[floor : run[0]], core, columns, ruling)
        floor = run[-1] + 1 + wrapped_below(lines[run[-1] + 1 : following[0]], core, columns, ruling)
        yield lines[start:floor]


def _goes_on(lines: Sequence[Line], run: list[int], index: int, ruling: Ruling) -> bool:
    """Whether the split line at `index` is of the same table as the run above it."""
    upper, *between, lower = stretch = lines[run[-1] : index + 1]
    gaps = [a.gap_to(b) for a, b in pairwise(stretch)]
    if not between and gaps[0] < CLOSE and (lower.record or not upper.record):
        return True
    recent = [lines[i] for i in run[-MEMORY:]]
    left = min(line.left for line in (*recent, lower))
    if _is_interrupted(stretch, left, ruling):
        return False
    aligned = any(_aligned(line, lower) for line in recent)
    if crossing := [line for line in between if _runs_across(line, [*recent[-3:], lower], left)]:
        heading = len(crossing) <= MOST_SECTION_LINES and not crossing[-1].phrases[-1].text.endswith(".")
        data = any(phrase.amount for phrase in lower.phrases[1:])
        return heading and aligned and data and max(gaps) < NEAR and not _heads_columns(between[-1], lower)
    records = sum(line.record for line in recent)
    if 2 * records > max(len(recent), 2) and upper.record and not lower.record:
        if between and _heads_columns(between[0], upper) and gaps[0] > WRAPPED:
            return False
        return not _heads_another(upper, lower, gaps, lines[index + 1] if index + 1 < len(lines) else None)
    return aligned or gaps[0] < CLOSE or (not records and len(run) > 1)


def _is_interrupted(stretch: Sequence[Line], left: float, ruling: Ruling) -> bool:
    """Whether white space, a caption or a paragraph lies between the first and last of these lines."""
    right = max(stretch[0].right, stretch[-1].right)
    for upper, lower in pairwise(stretch):
        gap = upper.gap_to(lower)
        if gap > WIDEST_RULED_GAP:
            return True
        if gap > WIDEST_GAP and ruling.dividers.cover(upper.middle, lower.middle, left, right) < RULED:
            return True
    between = stretch[1:-1]
    labels = sum(line.left < left + INDENT * line.size for line in between)
    return labels > MOST_LABEL_LINES or any(CAPTION.match(line.phrases[0].text) for line in between)


def _aligned(upper: Line, lower: Line) -> bool:
    """Whether at least half of the shorter line's cells, labels aside, stand over or under one of the other's."""
    few, many = sorted((upper.phrases[1:], lower.phrases[1:]), key=len)
    return 2 * sum(any(a.left - a.size < b.right and b.left < a.right + a.size for b in many) for a in few) >= len(few)


def _heads_columns(line: Line, row: Line) -> bool:
    """Whether a line is words that stand over or under a row's figures."""
    figures = [phrase for phrase in row.phrases[1:] if phrase.figure]
    if not figures or line.phrases[0].amount or line.left < row.phrases[0].right:
        return False
    return figures[0].left < line.right and line.left < figures[-1].right


def _runs_across(line: Line, neighbours: Sequence[Line], left: float) -> bool:
    """Whether a line starts among the labels and reaches into the columns beyond them, as prose does."""
    for neighbour in neighbours:
        label, datum = neighbour.phrases[:2]
        indented = label.left > max(left, line.left) + 2 * INDENT * label.size
        if indented and (label.figure or not neighbour.record):  # That neighbour has no label.
            label, datum = line.phrases[0], label
        if line.left < min(label.right, datum.left - 2 * line.size) and line.right > datum.left + line.size:
            return True
    return False


def _heads_another(upper: Line, lower: Line, gaps: Sequence[float], following: Line | None) -> bool:
    """Whether a line without data, under lines of data, is the header of a second table."""
    aligned = _aligned(upper, lower)
    if aligned and not any(p.overlaps(q) and q.figure for q in upper.phrases[1:] for p in lower.phrases):
        return False
    if sum(phrase.figure and not phrase.amount for phrase in lower.phrases[1:]) > 1 and all(
        p.amount for p in upper.phrases[1:]
    ):
        return True
    if max(gaps) <= 0.8 * CLOSE:
        return not aligned and following is None
    evenly_spaced = following is not None and following.record and lower.gap_to(following) > 0.9 * gaps[0]
    return not evenly_spaced or all(phrase.bold for phrase in lower.phrases)

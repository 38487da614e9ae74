"""Finds the runs of lines that may be a table, and where one table ends and the next begins."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from groundkit_core.parsing.pdf.tables.columns import Columns, find_columns
from groundkit_core.parsing.pdf.tables.header import is_record
from groundkit_core.parsing.pdf.tables.phrases import Line, abreast, bounds
from groundkit_core.parsing.pdf.tables.ruling import FULL_WIDTH, RULED, Ruling
from groundkit_core.parsing.pdf.tables.wording import CAPTION, ENUMERATOR, NOTE, runs_on

# Distances are of the white between two lines, in ems.
WIDEST_GAP = 2.8
WIDEST_RULED_GAP = 5.0
CLOSE = 1.0
MOST_LABEL_LINES = 5
"""More lines than this in a row with only a label are a paragraph or a list."""


def is_split(line: Line) -> bool:
    """Whether a line has several cells. A list item or a numbered caption does not."""
    phrases = line.phrases
    if len(phrases) < 2 or NOTE.fullmatch(phrases[0].text):
        return False
    if (caption := CAPTION.match(phrases[0].text)) and ":" in phrases[0].text[caption.end() : caption.end() + 4]:
        return False
    if len(phrases) > 2 or phrases[1].figure:
        return True
    return not (ENUMERATOR.fullmatch(phrases[0].text) or CAPTION.match(phrases[0].text))


def blocks(lines: Sequence[Line], ruling: Ruling) -> Iterator[list[Line]]:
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
        if len(run) < 2 and not is_record(lines[run[0]]):
            continue
        core = views[run[0] : run[-1] + 1]
        columns = find_columns(core)
        start = run[0] - _headings_above(lines[floor : run[0]], core, columns, ruling)
        floor = run[-1] + 1 + _wrapped_below(lines[run[-1] + 1 : following[0]], core, columns, ruling)
        yield list(lines[start:floor])


def _gap(upper: Line, lower: Line) -> float:
    return (lower.top - upper.bottom) / max(min(upper.size, lower.size), 1)


def _goes_on(lines: Sequence[Line], run: list[int], index: int, ruling: Ruling) -> bool:
    """Whether the split line at `index` is of the same table as the run above it."""
    upper, lower, between = lines[run[-1]], lines[index], lines[run[-1] + 1 : index]
    recent = [lines[i] for i in run[-6:]]
    left, right = min(lower.left, *(line.left for line in recent)), max(upper.right, lower.right)
    for a, b in pairwise([upper, *between, lower]):
        gap = _gap(a, b)
        if gap > WIDEST_GAP and (
            gap > WIDEST_RULED_GAP or ruling.dividers.cover(a.middle, b.middle, left, right) < RULED
        ):
            return False
    if any(CAPTION.match(line.phrases[0].text) for line in between):
        return False
    records = [line for line in recent if is_record(line)]
    in_step = is_record(lower) and any(_aligned(line, lower) for line in recent)
    if sum(line.left < left + 3 * line.size for line in between) > MOST_LABEL_LINES:
        return False
    crossing = [line for line in between if _runs_across(line, [*recent[-3:], lower], left)]
    if crossing:
        snug = all(_gap(a, b) < 1.5 * CLOSE for a, b in pairwise([upper, *between, lower]))
        return in_step and snug and len(crossing) <= 2 and not crossing[-1].phrases[-1].text.endswith(".")
    if 2 * len(records) > max(len(recent), 2) and is_record(upper) and not is_record(lower):
        return not _heads_another(upper, between, lower, lines[index + 1 : index + 2], ruling)
    return (
        in_step
        or _gap(upper, (between or [lower])[0]) < CLOSE
        or any(_aligned(line, lower) for line in recent)
        or not records
        and len(run) > 1
    )


def _aligned(upper: Line, lower: Line) -> bool:
    """Whether most of the cells after the first of the shorter line stand under one cell each of the other."""
    few, many = sorted((upper.phrases, lower.phrases), key=len)
    matched = sum(sum(a.left - a.size < b.right and b.left < a.right + a.size for b in many[1:]) >= 1 for a in few[1:])
    return 2 * matched > len(few) - 1 or (matched > 0 and len(few) == 3)


def _runs_across(line: Line, neighbours: Sequence[Line], left: float) -> bool:
    """Whether a line starts among the labels and reaches into the columns beyond them, as prose does."""
    for neighbour in neighbours:
        first, second = neighbour.phrases[:2]
        if first.left > left + 6 * first.size and line.left < first.left - 6 * first.size:
            first, second = line.phrases[0], first
        if line.left < min(first.right, second.left - 2 * line.size) and line.right > second.left + line.size:
            return True
    return False


def _heads_another(
    upper: Line, between: Sequence[Line], lower: Line, following: Sequence[Line], ruling: Ruling
) -> bool:
    """Whether a line without data, under lines of data, is the header of a second table."""
    over_figures = sum(any(p.overlaps(q) and q.figure for q in upper.phrases[1:]) for p in lower.phrases)
    if not over_figures and _aligned(upper, lower):
        return False
    if any(_gap(a, b) > 0.8 * CLOSE for a, b in pairwise([upper, *between, lower])):
        usual = (
            following
            and is_record(following[0])
            and _gap(lower, following[0]) > 0.9 * _gap(upper, (between or [lower])[0])
        )
        return not usual or all(phrase.bold for phrase in lower.phrases)
    return not _aligned(upper, lower) and not following


def _headings_above(above: Sequence[Line], core: Sequence[Line], columns: Columns, ruling: Ruling) -> int:
    """How many of the lines above a run are part of its header."""
    if len(columns) < 2:
        return 0
    left, _, right, _ = bounds(core)
    labels_end, data_start = columns.extents[0][1], columns.extents[1][0]
    taken, lower = 0, core[0]
    for count, line in enumerate(reversed(above[-6:]), 1):
        closed = ruling.across.cover(line.middle, lower.middle, left, right) > FULL_WIDTH
        headed = not is_record(core[0]) or taken > 0
        if count == 1 and _is_banner(line, lower, left, right, ruling):
            return 1
        if (closed and headed) or _gap(line, lower) > 1.5 * CLOSE or CAPTION.match(line.phrases[0].text):
            break
        if line.size > 1.3 * core[0].size or line.right > right + 4 * line.size:
            break
        if _is_title(line, lower, left, right, ruling) and (line.left < data_start or _gap(line, lower) > CLOSE / 2):
            break
        if line.left > labels_end - line.size and line.right > (labels_end + data_start) / 2:
            taken = count
        elif line.right > data_start:
            break
        elif _is_roofed(line, left, right, ruling) or _starts_label(line, lower):
            taken = count
        lower = line
    return taken


def _is_banner(line: Line, lower: Line, left: float, right: float, ruling: Ruling) -> bool:
    """A heading on a shaded band as wide as the table, and directly on top of it."""
    slack = 2 * line.size
    return not CAPTION.match(line.phrases[0].text) and any(
        abs(x0 - left) < slack and abs(x1 - right) < slack and y0 < line.middle < y1 < lower.middle < y1 + slack
        for x0, y0, x1, y1 in ruling.fills
    )


def _is_title(line: Line, lower: Line, left: float, right: float, ruling: Ruling) -> bool:
    """Centred on the whole table, and not underlined as a heading over columns is."""
    centre = (line.left + line.right) / 2
    return abs(centre - (left + right) / 2) < 1.5 * line.size and not ruling.across.crossing(
        line.middle, lower.middle, centre
    )


def _is_roofed(line: Line, left: float, right: float, ruling: Ruling) -> bool:
    return ruling.dividers.cover(line.top - line.size, line.middle, left, right) > FULL_WIDTH


def _starts_label(line: Line, lower: Line) -> bool:
    return _gap(line, lower) < 0 or (
        _gap(line, lower) < CLOSE / 2 and runs_on(line.phrases[-1].text, lower.phrases[0].text)
    )


def _wrapped_below(below: Sequence[Line], core: Sequence[Line], columns: Columns, ruling: Ruling) -> int:
    """How many of the lines below a run finish its last row, or lie above its closing rule."""
    left, top, right, _ = bounds(core)
    ruled = ruling.dividers.cover(top - core[0].size, core[-1].middle, left, right) > FULL_WIDTH
    taken, upper = 0, core[-1]
    for count, line in enumerate(below, 1):
        first, last = columns.reach(line.phrases[0])
        if first != last or _gap(upper, line) > 1.5 * CLOSE or NOTE.match(line.phrases[0].text):
            break
        if line.left < left - line.size or ruling.across.cover(upper.middle, line.middle, left, right) > RULED:
            break
        over = [p for near in (*core[-3:], upper) for p in near.phrases if p.overlaps(line.phrases[0])]
        wraps = over and not over[-1].figure and (first > 0 or runs_on(over[-1].text, line.phrases[0].text))
        closed = ruled and ruling.dividers.cover(line.middle, line.bottom + line.size, left, right) > FULL_WIDTH
        if closed or (wraps and taken == count - 1 and _gap(upper, line) < 0.6 * CLOSE):
            taken = count
        upper = line
    return taken

"""Which of the lines of a single cell just above and below a run of rows are part of the table."""

from collections.abc import Sequence

from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.tables.columns import Columns
from groundkit_core.parsing.pdf.tables.lines import Line
from groundkit_core.parsing.pdf.tables.ruling import FULL_WIDTH, RULED, Ruling
from groundkit_core.parsing.pdf.tables.wording import CAPTION, NOTE, runs_on

# The white between two lines, in ems.
WRAPPED = 0.6
CLOSE = 1.0
NEAR = 1.5

MOST_HEADING_LINES = 6
TITLE_SIZE = 1.3
"""Text this much larger than the table's is a heading of the page."""


def headings_above(above: Sequence[Line], core: Sequence[Line], columns: Columns, ruling: Ruling) -> int:
    """How many of the lines above a run are part of its header."""
    if len(columns) < 2 or not above:
        return 0
    left, _, right, _ = around(core)
    if _is_banner(above[-1], core[0], left, right, ruling):
        return 1
    labels_end, data_start = columns.extents[0][1], columns.extents[1][0]
    taken, lower = 0, core[0]
    for count, line in enumerate(reversed(above[-MOST_HEADING_LINES:]), 1):
        headed = taken > 0 or not core[0].record
        if headed and ruling.across.cover(line.middle, lower.middle, left, right) > FULL_WIDTH:
            break
        if line.gap_to(lower) > NEAR or line.size > TITLE_SIZE * core[0].size or line.right > right + 4 * line.size:
            break
        if _is_title(line, lower, (left + right) / 2, data_start, ruling):
            break
        if line.left > labels_end - line.size and line.right > (labels_end + data_start) / 2:
            taken = count
        elif line.right > data_start:
            break
        elif _starts_label(line, lower) or _is_ruled(line.top - line.size, line.middle, left, right, ruling):
            taken = count
        lower = line
    return taken


def wrapped_below(below: Sequence[Line], core: Sequence[Line], columns: Columns, ruling: Ruling) -> int:
    """How many of the lines below a run finish its last row, or lie above its closing rule."""
    left, top, right, _ = around(core)
    taken, upper = 0, core[-1]
    for count, line in enumerate(below, 1):
        phrase = line.phrases[0]
        first, last = columns.reach(phrase)
        if first != last or upper.gap_to(line) > NEAR or NOTE.match(phrase.text):
            break
        if line.left < left - line.size or ruling.across.cover(upper.middle, line.middle, left, right) > RULED:
            break
        over = [other for near in (*core[-3:], upper) for other in near.phrases if other.overlaps(phrase)]
        wraps = over and not over[-1].figure and (first > 0 or runs_on(over[-1].text, phrase.text))
        closed = _is_ruled(line.middle, line.bottom + line.size, left, right, ruling)
        if closed and _is_ruled(top - core[0].size, core[-1].middle, left, right, ruling):
            taken = count
        if wraps and taken == count - 1 and upper.gap_to(line) < WRAPPED:
            taken = count
        upper = line
    return taken


def _is_ruled(top: float, bottom: float, left: float, right: float, ruling: Ruling) -> bool:
    return ruling.dividers.cover(top, bottom, left, right) > FULL_WIDTH


def _is_banner(line: Line, lower: Line, left: float, right: float, ruling: Ruling) -> bool:
    """A heading on a shaded band as wide as the table, and directly on top of it."""
    slack = 2 * line.size
    return not CAPTION.match(line.phrases[0].text) and any(
        y0 < line.middle < y1 < lower.middle < y1 + slack and abs(x0 - left) < slack and abs(x1 - right) < slack
        for x0, y0, x1, y1 in ruling.fills
    )


def _is_title(line: Line, lower: Line, axis: float, data_start: float, ruling: Ruling) -> bool:
    """A caption, or a line centred on the whole table and not underlined as a heading over columns is."""
    if CAPTION.match(line.phrases[0].text):
        return True
    centre = (line.left + line.right) / 2
    if abs(centre - axis) > 1.5 * line.size or ruling.across.crossing(line.middle, lower.middle, centre):
        return False
    return line.left < data_start or line.gap_to(lower) > WRAPPED


def _starts_label(line: Line, lower: Line) -> bool:
    gap = line.gap_to(lower)
    return gap < 0 or (gap < WRAPPED and runs_on(line.phrases[-1].text, lower.phrases[0].text))

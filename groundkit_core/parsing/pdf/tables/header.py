"""The header of a table that has no full grid: where it ends, and which columns each heading spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from groundkit_core.parsing.pdf.tables.columns import Columns
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.phrases import Line, Phrase, abreast, bounds
from groundkit_core.parsing.pdf.tables.ruling import FULL_WIDTH, RULED, Ruling

TALLEST = 10
"""In lines."""


def is_record(line: Line) -> bool:
    """Whether a line carries data."""
    amounts = sum(phrase.amount for phrase in line.phrases[1:])
    return amounts > 0 and 3 * amounts >= len(line.phrases) - 1


def header_length(lines: Sequence[Line], ruling: Ruling) -> int:
    """How many of a table's lines name its columns."""
    left, _, right, _ = bounds(lines)
    top = abreast(lines[: TALLEST + 2])
    ruled, full = [], []
    for index, (upper, lower) in enumerate(pairwise(top), 1):
        if any(len(line.phrases) > 1 or line.left > (left + right) / 2 for line in top[:index]):
            if ruling.dividers.cover(upper.middle, lower.middle, _data_start(top[:index], left), right) > RULED:
                ruled.append(index)
            if ruling.dividers.cover(upper.middle, lower.middle, left, right) > FULL_WIDTH:
                full.append(index)
    bold = next((index for index, line in enumerate(top) if not all(p.bold for p in line.phrases)), 0)
    record = next((index for index, line in enumerate(top) if is_record(line)), None)
    if record is None:
        return min(full[:1] + [bold] * _starts_body(top, bold, left), default=0) or next(iter(ruled), bold)
    if full[:1] == [record + 1] and _names_columns(top, record):
        return record + 1
    length = record
    while length and _is_label(top[length - 1], top[record]):
        length -= 1
    if length:
        length = next((index for index in ruled if length <= index <= record), length)
    mostly_words = 2 * sum(phrase.figure for phrase in top[record].phrases) <= len(top[record].phrases)
    drawn = [i for i in full if ruling.across.cover(top[i - 1].middle, top[i].middle, left, right) > FULL_WIDTH]
    earlier = [*full, bold] if mostly_words else drawn
    return min((index for index in earlier if index < length and _starts_body(top, index, left)), default=length)


def _data_start(lines: Sequence[Line], left: float) -> float:
    starts = [p.left for line in lines for p in line.phrases if p.left > left + 3 * p.size]
    return min(starts, default=left)


def _names_columns(lines: Sequence[Line], index: int) -> bool:
    """Whether a ruled line of figures is the header's last: sizes, ages or column numbers, say."""
    phrases = lines[index].phrases
    if len(phrases) < 3 or any(len(line.phrases) >= len(phrases) - 1 for line in lines[:index]):
        return False
    return all(phrase.text.replace(".", "").isdigit() or not phrase.figure for phrase in phrases)


def _is_label(line: Line, record: Line) -> bool:
    """Whether a line has only a label, to the left of a record's data."""
    label, datum = record.phrases[:2]
    if len(line.phrases) > 1 or (label.figure and line.left > label.left - line.size):
        return False
    return line.right < datum.left and line.left < (label.right + datum.left) / 2


def _starts_body(lines: Sequence[Line], index: int, left: float) -> bool:
    """Whether a line is a row of words under headings, and not more of the header with its units or years."""
    first = lines[index].phrases[0]
    if not any(len(line.phrases) > 1 for line in lines[:index]) or first.text.startswith("("):
        return False
    phrases = lines[index].phrases
    heading = all(phrase.bold for phrase in phrases) or any(
        phrase.figure and not phrase.amount for phrase in phrases[1:]
    )
    return not heading and (first.left < left + 2 * first.size or first.text.count(" ") > 5)


@dataclass(slots=True, eq=False)
class _Heading:
    phrases: list[Phrase]
    first: int
    last: int

    @property
    def top(self) -> float:
        return self.phrases[0].middle

    @property
    def bottom(self) -> float:
        return self.phrases[-1].middle

    def shares_column(self, other: "_Heading") -> bool:
        return self.first <= other.last and other.first <= self.last


def lowest_phrases(lines: Sequence[Line]) -> list[Phrase]:
    """The header's phrases that have none beneath them."""
    lowest: list[Phrase] = []
    for line in reversed(lines):
        beneath = line is not lines[-1] and len(line.phrases) < len(lowest) and line.phrases[0].left > lowest[0].left
        lowest += [p for p in line.phrases if not beneath and not any(p.overlaps(other) for other in lowest)]
        lowest.sort(key=lambda phrase: phrase.left)
    return lowest


def header_slots(lines: Sequence[Line], columns: Columns, ruling: Ruling) -> list[Slot]:
    """The header's cells. A heading over several columns takes a row above theirs."""
    if len(lines) == 1 and len(lines[0].phrases) == 1 and columns.reach(lines[0].phrases[0])[0] == 0:
        return [Slot(lines[0].phrases, 0, 0, 0, len(columns) - 1)]
    headings: list[_Heading] = []
    for line in reversed(lines):
        fresh = _line_headings(line, columns)
        for heading in fresh:
            _widen(heading, fresh, headings, columns, ruling)
        for heading in fresh:
            below = _wrapped_onto(heading, headings, ruling)
            if below and not any(other is not heading and other.shares_column(below) for other in fresh):
                below.phrases[:0] = heading.phrases
            else:
                headings.append(heading)
    slots: list[Slot] = []
    for heading in reversed(headings):
        above = [slot for slot in slots if slot.column <= heading.last and heading.first <= slot.last_column]
        row = max((slot.row + 1 for slot in above), default=0)
        slots.append(Slot(heading.phrases, row, row, heading.first, heading.last))
    depth = max((slot.row for slot in slots), default=0)
    for slot in slots:
        beneath = (
            o.row for o in slots if o.row > slot.row and o.column <= slot.last_column and slot.column <= o.last_column
        )
        slot.last_row = min(beneath, default=depth + 1) - 1
    return slots


def _line_headings(line: Line, columns: Columns) -> list[_Heading]:
    headings: list[_Heading] = []
    for phrase in line.phrases:
        first, last = columns.reach(phrase)
        if headings and first <= headings[-1].last:
            previous = headings[-1]
            if last > previous.last:
                first = previous.last + 1
            elif previous.first < first:
                previous.last = first - 1
            else:
                previous.phrases.append(phrase)
                continue
        headings.append(_Heading([phrase], first, last))
    return headings


def _widen(heading: _Heading, line: list[_Heading], lower: list[_Heading], columns: Columns, ruling: Ruling) -> None:
    """Stretches a heading over the columns that its underline, its walls or its centring show it to span."""
    phrase = heading.phrases[0]
    beside = [other for other in (*line, *lower) if other is not heading and other.top < phrase.bottom]
    low = max((other.last + 1 for other in beside if other.last < heading.first), default=min(heading.first, 1))
    high = min((other.first - 1 for other in beside if other.first > heading.last), default=len(columns) - 1)
    floor = min((other.top for other in lower if other.shares_column(heading)), default=phrase.middle + 2 * phrase.size)
    underlines = ruling.across.crossing(phrase.middle, floor, phrase.centre)
    for underline in reversed(underlines):
        under = columns.under(underline.start, underline.end)
        if 0 < len(under) < len(columns) and low <= under[0] <= heading.first and heading.last <= under[-1] <= high:
            heading.first, heading.last = under[0], under[-1]
            return
    beneath = [other for other in lower if other not in beside]
    underlined = underlines and any(other.shares_column(heading) for other in beneath)
    if heading.first and beneath and (underlined or _is_spanning(heading, line, lower, columns)):
        first, last = _centred_over(heading, low, high, line, columns)
        if sum(first <= other.first <= last for other in beneath) > 1:
            heading.first, heading.last = first, last


def _is_spanning(heading: _Heading, line: list[_Heading], lower: list[_Heading], columns: Columns) -> bool:
    below = [other for other in lower if other.shares_column(heading)]
    if heading.first < heading.last:
        return not any(other.first <= heading.first and heading.last <= other.last for other in below)
    left, right = columns.extents[heading.first]
    if heading.phrases[0].right < left or right < heading.phrases[0].left:
        return True
    phrase = heading.phrases[0]
    flush = any(
        min(abs(p.left - phrase.left), abs(p.centre - phrase.centre), abs(p.right - phrase.right)) < phrase.size / 2
        for other in below
        for p in other.phrases[:1]
    )
    years = sum(other.phrases[0].figure for other in lower)
    return (phrase.figure or years > 1 or not flush) and 2 * len(line) <= len(lower)


def _centred_over(heading: _Heading, low: int, high: int, line: list[_Heading], columns: Columns) -> tuple[int, int]:
    """The widest free range of columns that the heading is centred over."""
    phrase = heading.phrases[0]
    neighbours = [
        abs(other.phrases[0].centre - phrase.centre) for other in line if other is not heading and other.first
    ]
    widest = 1.15 * min(neighbours, default=float("inf"))
    ranges = []
    for first in range(low, heading.first + 1):
        for last in range(heading.last, high + 1):
            left, right = columns.extents[first][0], columns.extents[last][1]
            if right - left < widest and abs((left + right) / 2 - phrase.centre) < phrase.size + 0.05 * (right - left):
                ranges.append((last - first, first, last))
    return max(ranges)[1:] if ranges else (heading.first, heading.last)


def _wrapped_onto(heading: _Heading, lower: list[_Heading], ruling: Ruling) -> _Heading | None:
    """The heading below whose first line this one is."""
    below = min((other for other in lower if other.shares_column(heading)), key=lambda o: o.top, default=None)
    if below is None or heading.first < below.first or heading.last > below.last:
        return None
    if heading.first and below.top - heading.bottom > 2 * heading.phrases[0].size:
        return None
    return None if ruling.across.crossing(heading.bottom, below.top, heading.phrases[0].centre) else below

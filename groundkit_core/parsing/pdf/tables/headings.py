"""The cells of a header that has no full grid: which lines wrap, and which columns each heading spans."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundkit_core.parsing.pdf.tables.columns import Columns
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.lines import Line
from groundkit_core.parsing.pdf.tables.phrases import Phrase
from groundkit_core.parsing.pdf.tables.ruling import Ruling, Stroke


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
        under = _share_of(underline, heading, line, columns)
        if 0 < len(under) < len(columns) and low <= under[0] <= heading.first and heading.last <= under[-1] <= high:
            heading.first, heading.last = under[0], under[-1]
            return
    beneath = [other for other in lower if other not in beside]
    underlined = underlines and any(other.shares_column(heading) for other in beneath)
    if heading.first and beneath and (underlined or _is_spanning(heading, line, lower, columns)):
        first, last = _centred_over(heading, low, high, line, columns)
        if sum(first <= other.first <= last for other in beneath) > 1:
            heading.first, heading.last = first, last


def _share_of(underline: Stroke, heading: _Heading, line: list[_Heading], columns: Columns) -> list[int]:
    """The columns under a rule. Headings that share one each take the nearest columns, if centred over those."""
    under = columns.under(underline.start, underline.end)
    phrase = heading.phrases[0]
    centres = [other.phrases[0].centre for other in line if underline.start < other.phrases[0].centre < underline.end]
    if len(centres) < 2:
        return under
    own = [c for c in under if min(centres, key=lambda x: abs(2 * x - sum(columns.extents[c]))) == phrase.centre]
    centred = (
        own and abs((columns.extents[own[0]][0] + columns.extents[own[-1]][1]) / 2 - phrase.centre) < 2 * phrase.size
    )
    return own if centred and len(under) < len(columns) else []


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

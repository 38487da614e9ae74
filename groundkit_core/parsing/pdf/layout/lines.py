"""Spans joined into lines, none of which crosses the gutter between two columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from groundkit_core.parsing.direction import RIGHT_TO_LEFT, reads_leftwards
from groundkit_core.parsing.pdf.boxes import gaps
from groundkit_core.parsing.pdf.layout.markers import LONE_MARKER, LONE_REFERENCE
from groundkit_core.parsing.pdf.raised import SMALL, set_off
from groundkit_core.parsing.pdf.sheet import KERNING, Span

# Distances are in ems, that is in multiples of the font size.
WORD_SPACE = 0.7
"""Up to this a gap is a space. A wider one is a space or a gutter, and the lines around it tell which."""
LONE_SPACE = 2.0
WIDEST_SPACE = 5.0
NEIGHBOURHOOD = 3.2
"""How far up and down a gap has to stay open to be a gutter."""
MOST_ABREAST = 60
"""Lines of one band that a span is tried against, which keeps a map of ten thousand labels linear."""

_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_LEFT_TO_RIGHT = re.compile("[A-Za-z0-9]")


class Style(NamedTuple):
    """How text is set. Sizes are rounded to half a point."""

    size: float
    bold: bool
    italic: bool
    font: str
    color: str


@dataclass(slots=True, eq=False)
class Line:
    """Spans that are read one after the other on one baseline."""

    spans: list[Span]
    left: float
    top: float
    right: float
    bottom: float
    main: Span
    """The longest span, which sets the line's style."""
    text: str = ""
    refers: bool = False
    """It ends, after a wide gap, with the number of a page or an equation."""

    @classmethod
    def of(cls, span: Span) -> "Line":
        return cls([span], span.left, span.top, span.right, span.bottom, span, span.text)

    @property
    def style(self) -> Style:
        main = self.main
        return Style(round(main.size * 2) / 2, main.bold, main.italic, main.font, main.color)

    def add(self, span: Span) -> None:
        self.spans.append(span)
        self.right = max(self.right, span.right)
        if len(span.text) > len(self.main.text):
            self.main, self.top, self.bottom = span, span.top, span.bottom


def build_lines(spans: Sequence[Span], mirrored: bool = False) -> list[Line]:
    """The lines from the top down. `mirrored` says that the spans are those of a right-to-left page, flipped."""
    ordered = sorted(spans, key=_middle)
    middles = [_middle(span) for span in ordered]
    lines: list[Line] = []
    for band in _bands(ordered, middles):
        lines += [Line.of(band[0])] if len(band) == 1 else _band_lines(band, ordered, middles)
    for line in lines:
        if len(line.spans) > 1:
            line.text = _text(line.spans, mirrored)
    return sorted(lines, key=attrgetter("top"))


def _middle(span: Span) -> float:
    return (span.top + span.bottom) / 2


def _bands(ordered: list[Span], middles: list[float]) -> Iterator[list[Span]]:
    """Runs of spans so close in height that they may share a line."""
    start = 0
    for index in range(1, len(ordered)):
        if middles[index] - middles[index - 1] > 0.55 * max(ordered[index].size, ordered[index - 1].size):
            yield ordered[start:index]
            start = index
    if ordered:
        yield ordered[start:]


def _band_lines(band: list[Span], ordered: list[Span], middles: list[float]) -> list[Line]:
    lines: list[Line] = []
    band.sort(key=attrgetter("left"))
    for span in band:
        line = max((line for line in lines[-MOST_ABREAST:] if _level(line, span)), key=_right, default=None)
        if line is None:
            lines.append(Line.of(span))
            continue
        em = min(span.size, line.main.size)
        gap = (span.left - line.right) / em
        if gap <= WORD_SPACE or _numbers(line, span, gap) or _is_space(line, span, em, ordered, middles):
            line.add(span)
        elif _is_reference(line, span, band):
            line.add(span)
            line.refers = True
        else:
            lines.append(Line.of(span))
    return lines


_right = attrgetter("right")


def _level(line: Line, span: Span) -> bool:
    """Whether the span goes on at the line's height. An initial that is several lines tall joins the first."""
    main = line.main
    if span.left < line.right - 1.5 * span.size and span.right < line.right and not _is_script(span, main):
        return False
    if main.size > 2 * span.size and len(main.text) == 1:
        return abs(span.top - main.top) < span.size
    return abs(span.top + span.bottom - main.top - main.bottom) <= 1.1 * max(main.size, span.size) and (
        min(span.bottom, main.bottom) > max(span.top, main.top)
    )


def _is_script(span: Span, main: Span) -> bool:
    """Whether the span is small enough to be raised or lowered text within the line of `main`."""
    return span.size < SMALL * main.size and len(span.text) < 12


def _numbers(line: Line, span: Span, gap: float) -> bool:
    """Whether all that the line holds so far is the bullet or number of this span."""
    if len(line.spans) > 1 or not LONE_MARKER.fullmatch(line.text):
        return False
    return gap <= WIDEST_SPACE * (2 if " " in line.text else 1) and any(map(str.isalpha, span.text))


def _is_reference(line: Line, span: Span, band: list[Span]) -> bool:
    if line.refers or not LONE_REFERENCE.fullmatch(span.text) or not any(map(str.isalpha, line.main.text)):
        return False
    return not any(
        span.left < other.left < span.right + WIDEST_SPACE * span.size and _level(line, other) for other in band
    )


def _is_space(line: Line, span: Span, em: float, ordered: list[Span], middles: list[float]) -> bool:
    """A wide gap is a space of justified text if the lines around it close it, and a gutter if they keep it open."""
    start, end = line.right, span.left
    if end - start > WIDEST_SPACE * em:
        return False
    middle = _middle(span)
    closed = flanked = False
    for low, high in ((-NEIGHBOURHOOD, -0.6), (0.6, NEIGHBOURHOOD)):
        side = ordered[bisect_left(middles, middle + low * em) : bisect_right(middles, middle + high * em)]
        crossing = [(other.left, other.right) for other in side if other.left < end and other.right > start]
        if not gaps([(start, start), *crossing, (end, end)], WORD_SPACE * em):
            closed = True
        elif sum(start < other.left < end + 0.3 * em or abs(other.right - start) < 0.3 * em for other in side) > 1:
            return False
        else:
            flanked |= any(start < other.left < end + LONE_SPACE * em for other in side)
    return closed or (end - start < LONE_SPACE * em and not flanked)


def _text(spans: list[Span], mirrored: bool) -> str:
    if mirrored:
        return " ".join(_in_logical_order([span.text for span in spans]))
    parts = [spans[0].text]
    before = spans[0]
    for span in spans[1:]:
        if _lies_within(span, before):
            parts[-1] = _spliced(parts[-1], before, span)
            continue
        initial = before.size > 2 * span.size and len(before.text) == 1 and before.text.isalpha()
        touching = initial or span.left - before.right < KERNING * min(span.size, before.size)
        if not touching or (before is spans[0] and _is_script(before, span) and before.text.isdigit()):
            parts += [" ", span.text]  # A note's number stays apart from its text.
        elif _is_script(span, before) and before.text[-1].isdigit() and span.text.lstrip("-−")[:1].isdigit():
            parts.append(set_off(before.text, span.text))
        else:
            parts.append(span.text)
        before = span
    text = "".join(parts)
    if reads_leftwards(text):
        return " ".join(_in_logical_order([span.text for span in reversed(spans)]))
    return text


def _lies_within(span: Span, host: Span) -> bool:
    """Whether the host goes on after the span. After raised text, a full stop is enough."""
    return " " in host.text and host.right - span.right > (KERNING if _is_script(span, host) else 1) * span.size


def _spliced(text: str, host: Span, script: Span) -> str:
    """Put raised text, which the file drew apart from its line, at the end of the nearest word of that line."""
    estimate = len(text) * (script.left - host.left) / max(host.right - host.left, 1.0)
    ends = [space.start() for space in re.finditer(" ", text)]
    fitting = [end for end in ends if script.text not in _ORDINAL_ENDINGS or text[end - 1].isdigit()]
    end = min(fitting or ends, key=lambda end: abs(end - estimate))
    head, tail = text[:end], text[end:]
    raised = set_off(head, script.text) if head[-1].isdigit() and script.text[0].isdigit() else script.text
    return head + raised + (tail[1:] if tail[1:2] in ".,;:)" else tail)


def _in_logical_order(texts: list[str]) -> Iterator[str]:
    """Of texts from right to left, turn back each run that is written from left to right."""
    for latin, run in groupby(texts, lambda text: bool(_LEFT_TO_RIGHT.search(text) and not RIGHT_TO_LEFT.search(text))):
        yield from list(run)[:: -1 if latin else 1]

"""Phrases grouped into lines by their height on the sheet."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from groundkit_core.parsing.pdf.sheet import Span
from groundkit_core.parsing.pdf.tables.phrases import Phrase, joined, pieces
from groundkit_core.parsing.pdf.tables.wording import is_amount, join_across, join_down

# Distances are in ems.
SAME_LINE = 0.42
"""Above a superscript's offset, and below that of a cell centred beside two lines."""
STAGGER = 0.85
"""Lines whose middles are closer than this stand beside each other, not one under the other."""
_LEFT = attrgetter("left")
_LOOSE_SIGN = re.compile(r"(?<=[$(]) (?=[\d(])|(?<=[\d)]) (?=[)%])")


class Line:
    """The phrases at one height, from left to right."""

    __slots__ = ("_record", "bottom", "left", "middle", "phrases", "right", "size", "top")

    def __init__(self, phrases: list[Phrase], level_with: "Line | None" = None) -> None:
        """It lies where its longest phrase does, or where `level_with` does."""
        main = level_with or (phrases[0] if len(phrases) == 1 else max(phrases, key=lambda phrase: len(phrase.text)))
        self.phrases = phrases
        self.left: float = (level_with or phrases[0]).left
        self.right: float = (level_with or phrases[-1]).right
        self.top: float = main.top
        self.bottom: float = main.bottom
        self.size: float = main.size
        self.middle = (self.top + self.bottom) / 2
        self._record: bool | None = None

    def gap_to(self, lower: "Line") -> float:
        """The white between this line and one below it."""
        return (lower.top - self.bottom) / max(min(self.size, lower.size), 1)

    @property
    def record(self) -> bool:
        """Whether the line carries data after its label."""
        if self._record is None:
            amounts = [phrase for phrase in self.phrases[1:] if phrase.figure and is_amount(phrase.text)]
            self._record = bool(amounts) and 3 * len(amounts) >= len(self.phrases) - 1
        return self._record


_Mark = TypeVar("_Mark", Span, Phrase)


def level(marks: Iterable[_Mark]) -> list[list[_Mark]]:
    """Groups marks by height, from the top down and then from left to right."""
    groups: list[list[_Mark]] = []
    middle = size = 0.0
    for mark in sorted(marks, key=lambda mark: mark.top + mark.bottom):
        height = (mark.top + mark.bottom) / 2
        em = size if size == mark.size else min(max(size, mark.size), 1.6 * min(size, mark.size))
        if groups and height - middle <= SAME_LINE * em:
            groups[-1].append(mark)
            if mark.size <= 1.1 * size:
                continue
        else:
            groups.append([mark])
        middle, size = height, mark.size
    for group in groups:
        group.sort(key=_LEFT)
    return groups


def read_lines(spans: Iterable[Span]) -> list[Line]:
    """The spans as lines of phrases."""
    return [Line(joined([piece for span in group for piece in pieces(span)])) for group in level(spans)]


def abreast(lines: Sequence[Line]) -> list[Line]:
    """Each line together with the cells that are centred beside it, half a line higher or lower."""
    views = list(lines)
    for index, (upper, lower) in enumerate(pairwise(lines)):
        if lower.middle - upper.middle >= STAGGER * max(upper.size, lower.size):
            continue
        for at, other in ((index, lower), (index + 1, upper)):
            own = views[at].phrases
            if beside := [
                p for p in other.phrases if all(max(p.left - q.right, q.left - p.right) > p.size / 2 for q in own)
            ]:
                views[at] = Line(sorted(own + beside, key=_LEFT), level_with=lines[at])
    return views


def text_of(phrases: Sequence[Phrase]) -> str:
    """The text of the cell that holds these phrases."""
    if len(phrases) == 1:
        return _LOOSE_SIGN.sub("", phrases[0].text) if phrases[0].figure else phrases[0].text
    if angle := phrases[0].spans[0].angle:
        turn = 1 if angle == 90 else -1
        return join_down(
            p.text for p in sorted(phrases, key=lambda p: (-turn * round(p.centre / p.size), turn * p.top))
        )
    lines = []
    for first, *others in level(phrases):
        text = first.text
        for other in others:
            text = join_across(text, other.text)
        lines.append(text)
    return join_down(lines).strip()

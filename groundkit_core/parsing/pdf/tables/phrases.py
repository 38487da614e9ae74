"""Spans regrouped into phrases, the runs of text that belong to one cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat
from string import ascii_uppercase

from groundkit_core.parsing.pdf.raised import SMALL
from groundkit_core.parsing.pdf.sheet import KERNING, Span
from groundkit_core.parsing.pdf.tables.wording import (
    BULLET,
    CURRENCIES,
    is_amount,
    is_figure,
    is_running_text,
    join_across,
)

# Distances are in ems.
WORD_GAP = 0.65
"""Just above a space in a typewriter font."""
SUFFIX_GAP = 2.0
"""How far from its number a closing bracket, a percent sign or a note's mark is set."""
STRETCH = 2.5
"""The widest space in justified prose."""

_LEADER = re.compile(r" ?(?:[.·] ?){4,}| ?…{2,}\.*")
_SUFFIX = re.compile(r"\)? ?%\)?|\)|[*†‡]+|(?:\([a-z]\))+")
_BEFORE_CURRENCY = re.compile(r"(?<=[\d)%—–-]) (?=[$£¥₹₩]|€ ?\d)|(?<=[\d)])(?=\$)")
"""A euro sign may as well follow its amount."""
_BETWEEN_FIGURES = re.compile(r"(?<=[\d)%]) (?=[-−]?\d)|(?<=\)) (?=\(\d)")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!,\d{3})\b|\d \d+/\d")
_WIDTHS = (
    dict.fromkeys(ascii_uppercase, 1.3)
    | dict.fromkeys(" .,:;'|!ijl", 0.5)
    | dict.fromkeys("()[]-/frtI", 0.65)
    | dict.fromkeys("%mwMW—", 1.6)
)
"""Against a digit's width. They place a cut in a span whose spaces were not measured, as in OCR's."""


@dataclass(slots=True, eq=False)
class Phrase:
    """Text on one line with no gap in it wide enough to be a gutter."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    spans: list[Span]
    figure: bool
    led: bool = False
    """A dot leader follows it."""

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def amount(self) -> bool:
        return self.figure and is_amount(self.text)

    def overlaps(self, other: "Phrase") -> bool:
        return self.left < other.right and other.left < self.right

    def part(self, start: int, end: int) -> "Phrase":
        """The characters from `start` to `end`, with an estimate of where they lie."""
        edges = self._edges()
        text = self.text[start:end].strip()
        return Phrase(
            text, edges[start], self.top, edges[end], self.bottom, self.size, self.bold, self.spans, is_figure(text)
        )

    def cut(self, x: float, reach: float) -> "tuple[Phrase, Phrase] | None":
        """The two halves at the space nearest to `x`, if there is one within `reach`."""
        edges = self._edges()
        spaces = [(abs((edges[i] + edges[i + 1]) / 2 - x), i) for i, mark in enumerate(self.text) if mark == " "]
        distance, at = min(spaces, default=(reach, 0))
        return (self.part(0, at), self.part(at + 1, len(self.text))) if distance < reach else None

    def absorb(self, other: "Phrase", space: str) -> None:
        """Takes in its neighbour on the right."""
        if len(other.text) > len(self.text):
            self.top, self.bottom, self.size, self.bold = other.top, other.bottom, other.size, other.bold
        marked = self.figure and other.size < SMALL * self.size
        self.text = join_across(self.text, other.text, space)
        self.right = max(self.right, other.right)
        self.spans = self.spans + other.spans
        self.figure = marked or is_figure(self.text)
        self.led = other.led

    def _edges(self) -> list[float]:
        """Where each character starts, and the last one ends."""
        span = self.spans[0]
        words = self.text.split(" ")
        if self.text == span.text and len(span.spaces) == len(words) - 1 > 0:
            ends = [self.left, *(span.left + x for space in span.spaces for x in space), self.right]
            return [
                start + (end - start) * i / max(len(word), 1)
                for word, start, end in zip(words, ends[::2], ends[1::2], strict=True)
                for i in range(len(word) + 1)
            ]
        fixed = "courier" in span.font.lower() or "mono" in span.font.lower()
        widths = repeat(1.0, len(self.text)) if fixed else map(_WIDTHS.get, self.text, repeat(1.0))
        offsets = [0.0, *accumulate(widths)]
        scale = (self.right - self.left) / offsets[-1]
        return [self.left + offset * scale for offset in offsets]


def pieces(span: Span) -> list[Phrase]:
    """A span without its dot leaders, and cut where cells were run together."""
    text = span.text.strip()
    whole = Phrase(text, span.left, span.top, span.right, span.bottom, span.size, span.bold, [span], is_figure(text))
    if "...." in text or ". . ." in text or "……" in text:
        parts = _split(whole, _matches(_LEADER, text)) or [whole]
        parts[0].led = True
    elif " " not in text and text[-1] != "$":
        return [whole]
    elif span.spaces and (gutters := _gutters(span)):
        parts = _split(whole, gutters)
    else:
        return _figures(whole)
    return [piece for part in parts for piece in _figures(part)]


def _gutters(span: Span) -> list[tuple[int, int]]:
    """The spaces that are far wider than the span's others. In justified prose all are wide alike."""
    widths = [end - start for start, end in span.spaces]
    if max(widths) <= WORD_GAP * span.size or len(widths) != span.text.count(" "):
        return []
    least = max(WORD_GAP * span.size, 2 * min(widths) if len(widths) > 1 else 0)
    spaces = [at for at, mark in enumerate(span.text) if mark == " "]
    return [
        (at, at + 1)
        for at, width in zip(spaces, widths, strict=True)
        if width > least and span.text[at - 1] not in ".:"
    ]


def _figures(phrase: Phrase) -> list[Phrase]:
    text = phrase.text
    if text[:1].isalpha() or not all(w in CURRENCIES or is_figure(w) for w in text.split()):
        return [phrase]
    amounts = _split(phrase, _matches(_BEFORE_CURRENCY, text))
    if _SPACED_THOUSANDS.search(text):
        return amounts
    return [figure for amount in amounts for figure in _split(amount, _matches(_BETWEEN_FIGURES, amount.text))]


def _matches(pattern: re.Pattern[str], text: str) -> list[tuple[int, int]]:
    return [match.span() for match in pattern.finditer(text)]


def _split(phrase: Phrase, separators: Sequence[tuple[int, int]]) -> list[Phrase]:
    if not separators:
        return [phrase]
    ends = [0, *chain.from_iterable(separators), len(phrase.text)]
    parts = (phrase.part(start, end) for start, end in zip(ends[::2], ends[1::2], strict=True))
    return [part for part in parts if part.text]


def joined(parts: list[Phrase]) -> list[Phrase]:
    """One line's pieces, with those of one cell put together."""
    if len(parts) == 1:
        return parts
    phrases = parts[:1]
    for part in parts[1:]:
        last = phrases[-1]
        if part.led and _LEADER.fullmatch(part.text):
            last.spans, last.led = last.spans + part.spans, True
        elif (space := _bond(last, part)) is None:
            phrases.append(part)
        else:
            last.absorb(part, space)
    if len(phrases) > 1 and phrases[-1].text in CURRENCIES and phrases[-2].figure:
        phrases[-2].absorb(phrases.pop(), " ")
    return _closed_up(phrases) if sum(not phrase.figure for phrase in phrases) > 2 else phrases


def _closed_up(phrases: list[Phrase]) -> list[Phrase]:
    """Puts the words of a justified line back together: they are all the same distance apart."""
    gaps = [right.left - left.right for left, right in pairwise(phrases)]
    closed: list[Phrase] = []
    start = 0
    while start < len(phrases):
        first, end = phrases[start], start + 1
        if not first.figure:
            while (
                end < len(phrases)
                and gaps[start] < STRETCH * first.size
                and abs(gaps[end - 1] - gaps[start]) < 0.08 * first.size
            ):
                end += 1
        words = phrases[start:end]
        if len(words) > 2 and 2 * sum(w.figure for w in words) < len(words) and is_running_text(w.text for w in words):
            for word in words[1:]:
                first.absorb(word, " ")
        else:
            end = start + 1
        closed.append(first)
        start = end
    return closed


def _bond(left: Phrase, right: Phrase) -> str | None:
    """What stands between two pieces of one cell, or None where they are of different cells."""
    gap = (right.left - left.right) / max(left.size, right.size, 1)
    if len(left.text) == 1 and left.text in CURRENCIES and right.figure:
        return ""
    if len(left.text) == 1 and BULLET.match(left.text) and not right.figure and len(right.text) > 1:
        return " "
    if gap > SUFFIX_GAP or left.led:
        return None
    if left.figure and _SUFFIX.fullmatch(right.text):
        return ""
    if left.figure and right.size < SMALL * left.size and len(right.text) < 3 and right.bottom < left.bottom - 1:
        return " "
    if left.figure and (right.text in ("pt", "pts", "bps") or (right.text == "€" and gap < WORD_GAP / 2)):
        return " "
    if left.figure and (right.text[0] in CURRENCIES or left.spans[-1] is right.spans[0]):
        return None
    if gap < KERNING:
        # A note's number set close to a figure would read as one more digit.
        return " " if right.size < SMALL * left.size and left.text[-1].isdigit() and right.text[0].isdigit() else ""
    apart = left.figure and right.figure and right.size > SMALL * left.size
    return " " if gap < (WORD_GAP / 2 if apart else WORD_GAP) else None

"""Raised digits after a number. Run together with it, `$45¹` would read as `$451` and `10³` as `103`."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from groundkit_core.parsing.pdf.sheet import Span
from groundkit_core.parsing.superscripts import superscript

SMALL = 0.85
"""Raised and lowered text is smaller than this, against its line."""
RISE = 0.03
"""Ems by which a raised digit stands above the tallest letters, at the least."""

_DIGITS = re.compile(r"\d[-.,]?\d")
_TEN = re.compile(r"(?<![\d.,])10$")
_EXPONENT = re.compile(r"[-−]?[0-9]+")


def set_off(number: str, raised: str) -> str:
    """What to write after `number`: the exponent of a power of ten, or else a space and the mark of a note."""
    return superscript(raised) if _TEN.search(number) and _EXPONENT.fullmatch(raised) else f" {raised}"


def tall_numbers(run: Any, span: Span) -> list[Any]:
    """The words of a liteparse run that may hide a raised digit, since they reach higher than the others."""
    usual = (run.font_ascent or 0) + abs(run.font_descent or 0)
    if not usual or run.height < usual + RISE * span.size or span.angle or not _DIGITS.search(span.text):
        return []
    words = run.words
    numbers = [word for word in words if _DIGITS.search(word.text)]
    tops = (word.y for word in words if word.text.isalpha())
    usual_top = min(tops, default=span.bottom - max(usual, span.size) / SMALL)
    return [word for word in numbers if word.y < usual_top - RISE * span.size]


def part_raised(span: Span, word: Any, glyphs: Sequence[Span]) -> None:
    """Set off the raised digits of one of the span's words, given the glyphs that spell that word."""
    for index, (before, glyph) in enumerate(pairwise(glyphs), 1):
        number, rest = word.text[:index], word.text[index:]
        raised = _EXPONENT.match(rest)
        if raised and glyph.size < SMALL * before.size and number.rstrip(".,")[-1:].isdigit():
            parted = number + set_off(number, raised[0]) + rest[raised.end() :]
            estimate = len(span.text) * (word.x - span.left) / max(span.right - span.left, 1.0)
            places = (found.start() for found in re.finditer(re.escape(word.text), span.text))
            if (at := min(places, key=lambda at: abs(at - estimate), default=None)) is not None:
                span.text, span.spaces = span.text[:at] + parted + span.text[at + len(word.text) :], ()
            return

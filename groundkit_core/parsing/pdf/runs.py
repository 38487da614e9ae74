"""liteparse's runs of text as spans. A run has the font and size of its first character, and a box from its font."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import Any

from groundkit_core.parsing.pdf.faces import face, symbol
from groundkit_core.parsing.pdf.sheet import Span

ASCENT, DESCENT = 0.9, 0.25
"""Ems above and below the baseline, for text whose font gives no believable ones."""
TALLEST_BOX = 2.2
"""Ems. A line's box is taller only if its font declares a false height, or a false size."""
MOST_SPACES = 11
"""A run with more is prose, not table cells that were run together, and its spaces are not worth measuring."""

_GLYPH_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5\u0640]+")
"""Ligatures, Arabic letter shapes and radicals, which stand for ordinary letters and which no query holds."""
_TATWEEL = "\u0640"
"""The stroke that stretches an Arabic word to justify its line."""
_PRINTED_SOFT_HYPHEN = re.compile(r"\xad(?!$)|(?<![^\W\d])\xad")
"""Some fonts give their hyphen this code. It is truly soft only after a letter at the end of a line."""
_SPACE_CODES = (32, 3, 0)
"""The space in most encodings, in most TrueType fonts, and where PDFium has inferred one."""
_HYPHEN_CODES = (45, 16)
"""The hyphen in most encodings, and in most TrueType fonts."""
_NOTE_MARK = re.compile(r"(\d{1,3}|[*†‡]) ?(?=[^\d\s.,%)].{8})")


def span_of(run: Any, text: str, rank: int) -> Span:
    left, top, width, height, rotation = run.x, run.y, run.width, run.height, run.rotation
    font, bold, italic = face(run.font_name, run.font_weight)
    if len(text) == 1:
        text = symbol(font, text)
    if not text.isascii():
        text = _PRINTED_SOFT_HYPHEN.sub("-", plain_letters(text))
    angle = _angle(rotation) if rotation else 0
    size = run.font_height or height
    if not angle and (size > 2 * height or (size < height / 2 and width > 1.5 * size * len(text))):
        size = height  # Bitmap fonts declare sizes in units of their own.
    elif not angle and height > TALLEST_BOX * size and len(text) < 4 and (ascent := run.font_ascent or 0) > 0:
        baseline = top + height * ascent / (ascent + abs(run.font_descent or 0))
        top, height = baseline - ASCENT * size, (ASCENT + DESCENT) * size
    color = run.fill_color or ""
    span = Span(text, left, top, left + width, top + height, max(size, 1.0), font, bold, italic, color, angle, rank)
    if not angle and 0 < text.count(" ") <= MOST_SPACES:
        span.spaces = tuple([(a.x + a.width - left, b.x - left) for a, b in pairwise(run.words)])
    return span


def plain_letters(text: str) -> str:
    """Ordinary letters in place of ligatures and letter shapes."""
    plain = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]).replace(_TATWEEL, "").strip(), text)
    return plain or text


def _angle(rotation: float) -> int:
    """Degrees, snapped to a right angle within the slant of a crooked scan."""
    nearest = round(rotation / 90) * 90
    return (nearest if abs(rotation - nearest) < 5 else round(rotation)) % 360


def has_false_spaces(run: Any, text: str) -> bool:
    """Whether the text has more spaces than its glyphs account for. The codes may cover only its beginning."""
    codes = run.char_codes
    return text.count(" ", 0, len(codes)) > sum(map(codes.count, _SPACE_CODES))


def possible_dash(run: Any, text: str) -> tuple[str, int] | None:
    """The font and code of the hyphen after a run's last word, if it may be a dash: liteparse writes both alike."""
    if not text[-2:-1].isalpha():
        return None
    last = next((code for code in reversed(run.char_codes) if code not in _SPACE_CODES), 0)
    return None if last in _HYPHEN_CODES else (run.font_name, last)


def is_inflated(run: Any, span: Span) -> bool:
    """Whether words claim the height of several lines. A formula's replacement text, which has no glyphs, may."""
    return span.bottom - span.top > 3 * span.size and " " in span.text and not span.angle and bool(run.char_codes)


def resize_notes(spans: Sequence[Span]) -> None:
    """A run that opens with a raised mark has the mark's size. Give it that of its words, and part the two."""
    marked = [(span, mark) for span in spans if not span.angle and (mark := _NOTE_MARK.match(span.text))]
    plain: dict[str, list[Span]] = defaultdict(list)
    for span in spans if marked else ():
        if span.text[0].isalpha() and not span.angle:
            plain[span.font].append(span)
    for span, mark in marked:
        if not (peers := plain[span.font][:50]):
            continue
        fitting = (span.bottom - span.top) / median_low((peer.bottom - peer.top) / peer.size for peer in peers)
        if fitting > 1.25 * span.size:
            sizes = {peer.size for peer in plain[span.font] if 1.1 * span.size < peer.size < 1.05 * fitting}
            span.size = min(sizes, key=lambda size: abs(size - 0.93 * fitting), default=0.93 * fitting)
            span.text, span.spaces = f"{mark[1]} {span.text[mark.end() :]}", ()

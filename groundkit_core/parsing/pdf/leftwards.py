"""Right-to-left lines, spelt anew from where their glyphs stand.

A PDF stores such text in whatever order its maker drew it. liteparse and PDFium both guess at that order, and
reverse words, ligatures, brackets and Latin phrases.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from groundkit_core.parsing.direction import FEW_LETTERS, RIGHT_TO_LEFT, in_reading_order, reads_leftwards
from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.runs import plain_letters
from groundkit_core.parsing.pdf.sheet import Span

# Distances are in ems.
SAME_LINE = 0.5
"""Above the rise of a vowel sign or a note's mark."""
NARROWEST_SPACE, WIDEST_SPACE = 0.18, 0.7


def respell(spans: Sequence[Span], glyphs: Iterable[Span]) -> list[Span]:
    """The spans, with those on a line that has right-to-left letters made again from their glyphs.

    A glyph that lies in no span was clipped away, and stays out.
    """
    least = FEW_LETTERS if reads_leftwards("".join(span.text for span in spans)) else 1 - FEW_LETTERS
    rows = _rows(glyph for glyph in glyphs if glyph.text.strip() or (glyph.text and glyph.right > glyph.left))
    owners = {glyph: span for row in rows for glyph, span in _owners(row, spans)}
    respelt = {
        owners[glyph]
        for row in rows
        if any(RIGHT_TO_LEFT.match(glyph.text) for glyph in row)
        for glyph in row
        if glyph in owners
    }
    result = [span for span in spans if span not in respelt]
    for row in rows:
        for run in _runs([glyph for glyph in row if owners.get(glyph) in respelt]):
            seen = _as_seen(run)
            main = Counter(owners[glyph] for glyph in run).most_common(1)[0][0]
            text = plain_letters(in_reading_order(seen, reads_leftwards(seen, least)))
            left, top, right, bottom = around(run)
            result.append(replace(main, text=text, left=left, top=top, right=right, bottom=bottom, spaces=()))
    return result


def _centre(glyph: Span) -> float:
    return (glyph.left + glyph.right) / 2


def _rows(glyphs: Iterable[Span]) -> list[list[Span]]:
    """Glyphs by baseline. The letters of a ligature, which share one place, keep their order."""
    rows: list[list[Span]] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.bottom):
        if not rows or glyph.bottom - rows[-1][0].bottom > SAME_LINE * max(rows[-1][0].size, glyph.size):
            rows.append([])
        rows[-1].append(glyph)
    return rows


def _owners(row: Sequence[Span], spans: Sequence[Span]) -> Iterator[tuple[Span, Span]]:
    """Each glyph with the upright span that it lies in."""
    _, top, _, bottom = around(row)
    level = [span for span in spans if span.top < bottom and top < span.bottom]
    for glyph in row:
        x, y = _centre(glyph), (glyph.top + glyph.bottom) / 2
        distances = {
            span: max(span.left - x, x - span.right, 0) + max(span.top - y, y - span.bottom, 0) for span in level
        }
        owner = min(level, key=lambda span: (distances[span], abs(span.top + span.bottom - 2 * y)), default=None)
        if owner and not owner.angle and distances[owner] < SAME_LINE * glyph.size:
            yield glyph, owner


def _runs(row: Sequence[Span]) -> Iterator[list[Span]]:
    """Stretches of glyphs from left to right. A vowel sign goes just left of its letter, as it is read after it."""
    letters = [glyph for glyph in row if not unicodedata.combining(glyph.text) and not glyph.text.isspace()]

    def place(glyph: Span) -> tuple[float, int]:
        if letters and unicodedata.combining(glyph.text):
            base = min(letters, key=lambda letter: abs(_centre(letter) - _centre(glyph)))
            glyph.left, glyph.right = base.left, base.right
            return _centre(base), -1 if RIGHT_TO_LEFT.match(glyph.text) else 1
        return _centre(glyph), 0

    runs: list[list[Span]] = []
    reached = float("-inf")
    for glyph in sorted(row, key=place):
        if not glyph.text.isspace():
            if glyph.left - reached > WIDEST_SPACE * glyph.size:
                runs.append([])
            reached = max(reached, glyph.right)
        if runs:
            runs[-1].append(glyph)
    for run in runs:
        while run[-1].text.isspace():
            run.pop()
        yield run


def _as_seen(run: Sequence[Span]) -> str:
    rest = (" " * (b.left - a.right > NARROWEST_SPACE * b.size) + b.text for a, b in pairwise(run))
    return " ".join((run[0].text + "".join(rest)).split())

"""Makes spans of a line that has been read, by measuring its ink. Everything here is in the image's pixels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core.parsing.ocr.detection import STRIP_HEIGHT, Region
from groundkit_core.parsing.ocr.ink import marks, strip_ink, weighted_median
from groundkit_core.parsing.ocr.network import Gray
from groundkit_core.parsing.ocr.recognition import Line, Reading
from groundkit_core.parsing.pdf.sheet import Span

# The proportions of type, in ems.
_ASCENDER = 0.71
_X_HEIGHT = 0.49
_IDEOGRAPH = 0.9
_ABOVE_BASELINE = 0.8
_COLUMN_GAP = 0.9
"""The detector joins neighbouring cells of a table into one line. A gap this wide, or a rule, parts them again."""

_TYPICAL_EM = 0.75 * STRIP_HEIGHT
_RIM = STRIP_HEIGHT / 6
"""A mark centred this near the top or bottom of a strip belongs to the next line."""
_TALLEST_GLYPH = 0.92 * STRIP_HEIGHT
"""A taller mark is the corner of a table's cell."""
_ANGLE_STEP = 15
"""Degrees. Labels are turned by round angles, and a short one's is measured only roughly."""
_DUST = 4
_SHORTEST_UNDERLINE = 3 * STRIP_HEIGHT // 2 + 1
_BOLD = 1.3
"""How much thicker than most of the page's strokes those of bold type are."""
_SAME_SIZE = 1.12
"""Sizes within this ratio differ by no more than the error of measuring them."""

_ONLY_SHORT_LETTERS = re.compile(r"[acegmnopqrsuvwxyz\s.,-]+")
_IDEOGRAPHS = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class Measured(NamedTuple):
    span: Span
    weight: float
    """The thickness of its strokes, in ems."""


def spans_of(line: Line) -> Iterator[Measured]:
    """The line's text, in one span for each stretch between wide gaps."""
    region, strip, reading = line.region, line.strip, line.reading
    ink, bars = _lettering(strip)
    glyphs = _glyphs(ink)
    em, baseline = _measure(glyphs, reading.text)
    cuts = np.sort(np.concatenate([_gaps(glyphs, _COLUMN_GAP * em), bars]))
    width = strip.shape[1]
    for stretch, characters in groupby(reading.characters, lambda c: int(np.searchsorted(cuts, c.place * width))):
        part = Reading(tuple(characters))
        if not part.text:
            continue
        own = glyphs[np.searchsorted(cuts, glyphs[:, 0] + glyphs[:, 2] / 2) == stretch]
        if len(own):
            left, right = own[:, 0].min(), (own[:, 0] + own[:, 2]).max()
        else:
            left, right = part.characters[0].place * width - em / 4, part.characters[-1].place * width + em / 4
        top = baseline - _ABOVE_BASELINE * em
        along, down = (left / width, right / width), (top / STRIP_HEIGHT, (top + em) / STRIP_HEIGHT)
        stroke = _stroke(ink[:, max(0, int(left)) : int(right) + 1])
        yield Measured(_placed(part.text, region, along, down), stroke / em)


def styled(measured: Sequence[Measured]) -> list[Span]:
    """A page's spans, with those of nearly one size at exactly that size, and those with heavy strokes in bold."""
    lengths = np.array([len(span.text) for span, _ in measured])
    sizes = _evened_out(np.array([span.size for span, _ in measured]), lengths)
    sizes[[not any(map(str.isalnum, span.text)) for span, _ in measured]] = weighted_median(sizes, lengths)
    ordinary = weighted_median([weight for _, weight in measured], lengths)
    return [
        replace(_resized(span, size), bold=weight > _BOLD * ordinary and len(span.text) > 1)
        for (span, weight), size in zip(measured, sizes.tolist(), strict=True)
    ]


def _evened_out(sizes: NDArray[np.float64], lengths: NDArray[np.int64]) -> NDArray[np.float64]:
    unsettled = np.ones(len(sizes), dtype=bool)
    while unsettled.any():
        size = weighted_median(sizes[unsettled], lengths[unsettled])
        alike = unsettled & (sizes <= size * _SAME_SIZE) & (sizes >= size / _SAME_SIZE)
        sizes[alike], unsettled[alike] = size, False
    return sizes


def _resized(span: Span, size: float) -> Span:
    if span.angle:
        return span
    top = span.top + (span.size - size) / 2
    return replace(span, top=top, bottom=top + size, size=size)


def _lettering(strip: Gray) -> tuple[Gray, NDArray[np.float64]]:
    """The strip's ink without rules and underlines, and where vertical rules cross it."""
    ink = strip_ink(strip)
    underlines = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_UNDERLINE), np.uint8))
    bars = ink.all(axis=0)
    ink[:, np.convolve(bars, np.ones(3), "full")[1:-1] > 0] = 0
    return cv2.subtract(ink, underlines), np.flatnonzero(bars).astype(np.float64)


def _glyphs(ink: Gray) -> NDArray[np.int32]:
    """The marks of this line's own letters."""
    found = marks(ink)
    middles = found[:, 1] + found[:, 3] / 2
    centred = (middles > _RIM) & (middles < STRIP_HEIGHT - _RIM)
    letters: NDArray[np.int32] = found[centred & (found[:, 3] < _TALLEST_GLYPH) & (found[:, 4] > _DUST)]
    return letters


def _stroke(ink: Gray) -> float:
    """A stroke's thickness is its area over its length, and its length is half its outline."""
    outlines = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return 2 * np.count_nonzero(ink) / max(1.0, sum(cv2.arcLength(outline, closed=True) for outline in outlines))


def _measure(glyphs: NDArray[np.int32], text: str) -> tuple[float, float]:
    """The font size and the baseline, from the height of the tall letters and the feet of most."""
    letters = glyphs[glyphs[:, 3] >= 0.5 * glyphs[:, 3].max(initial=0)]
    if not len(letters) or not any(map(str.isalnum, text)):
        return _TYPICAL_EM, (STRIP_HEIGHT - _TYPICAL_EM) / 2 + _ABOVE_BASELINE * _TYPICAL_EM
    top, feet = float(np.quantile(letters[:, 1], 0.08)), letters[:, 1] + letters[:, 3]
    if _IDEOGRAPHS.search(text):
        em = (float(np.quantile(feet, 0.92)) - top) / _IDEOGRAPH
        return em, top + _ABOVE_BASELINE * em
    baseline = float(np.quantile(feet, 0.4, method="lower"))
    em = (baseline - top) / (_X_HEIGHT if _ONLY_SHORT_LETTERS.fullmatch(text) else _ASCENDER)
    return max(em, _TYPICAL_EM / 2), baseline


def _gaps(glyphs: NDArray[np.int32], least: float) -> NDArray[np.float64]:
    """The middles of the gaps that are at least so wide."""
    ordered = glyphs[glyphs[:, 0].argsort()]
    ends, starts = np.maximum.accumulate(ordered[:, 0] + ordered[:, 2])[:-1], ordered[1:, 0]
    return np.asarray((ends + starts)[starts - ends >= least] / 2, dtype=np.float64)


def _placed(text: str, region: Region, along: tuple[float, float], down: tuple[float, float]) -> Span:
    size = (down[1] - down[0]) * region.height
    corners = np.array([region.point(x, y) for x in along for y in down])
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    if region.is_level:  # The box of a line on a curled page would be several lines high.
        middle = (top + bottom) / 2
        return Span(text, left, middle - size / 2, right, middle + size / 2, size)
    return Span(text, left, top, right, bottom, size, angle=round(region.angle / _ANGLE_STEP) * _ANGLE_STEP % 360)

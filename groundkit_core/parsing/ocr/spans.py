"""Makes spans of a line that has been read, by measuring its ink. Everything here is in the image's pixels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core.parsing.ocr.detection import STRIP_HEIGHT, Region
from groundkit_core.parsing.ocr.ink import WHITE, marks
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
_SAME_SIZE = 1.12
"""Sizes within this ratio differ by no more than the error of measuring them."""

_ONLY_SHORT_LETTERS = re.compile(r"[acegmnopqrsuvwxyz\s.,-]+")
_IDEOGRAPHS = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def spans_of(line: Line) -> Iterator[Span]:
    """The line's text, in one span for each stretch between wide gaps."""
    region, strip, reading = line.region, line.strip, line.reading
    glyphs, bars = _glyphs_and_bars(strip)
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
        yield _placed(part.text, region, (left / width, right / width), (top / STRIP_HEIGHT, (top + em) / STRIP_HEIGHT))


def even_out_sizes(spans: Sequence[Span]) -> list[Span]:
    """Give spans of nearly one size exactly one size, as they had in print, beginning with the commonest."""
    sizes = np.array([span.size for span in spans])
    lengths = np.array([len(span.text) for span in spans])
    unsettled = np.ones(len(spans), dtype=bool)
    while unsettled.any():
        size = np.quantile(sizes[unsettled], 0.5, weights=lengths[unsettled], method="inverted_cdf")
        alike = unsettled & (sizes <= size * _SAME_SIZE) & (sizes >= size / _SAME_SIZE)
        sizes[alike], unsettled[alike] = size, False
    return [_resized(span, size) for span, size in zip(spans, sizes.tolist(), strict=True)]


def _resized(span: Span, size: float) -> Span:
    if span.angle:
        return span
    top = span.top + _ABOVE_BASELINE * (span.size - size)
    return replace(span, top=top, bottom=top + size, size=size)


def _glyphs_and_bars(strip: Gray) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The marks of this line's own letters, and where vertical rules cross it."""
    ink = cv2.threshold(strip, 0, WHITE, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    if ink.mean() > WHITE / 2:
        ink = cv2.bitwise_not(ink)
    bars = ink.all(axis=0)
    ink[:, np.convolve(bars, np.ones(3), "full")[1:-1] > 0] = 0
    ink[cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, STRIP_HEIGHT * 3 // 2 | 1), np.uint8)) > 0] = 0  # Underlines.
    found = marks(ink)
    middles = found[:, 1] + found[:, 3] / 2
    own = (middles > _RIM) & (middles < STRIP_HEIGHT - _RIM) & (found[:, 4] > 4)
    return found[own], np.flatnonzero(bars).astype(np.float64)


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
    return Span(text, left, top, right, bottom, size, angle=round(region.angle) % 360)

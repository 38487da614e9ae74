"""A page's `ocr_score`. The model's own confidence is 0.9 where one character in seven is wrong, and says nothing
of lines that were never found, so it is not used as it is."""

from collections.abc import Sequence

import cv2
import numpy as np

from groundkit_core.parsing.ocr.detection import Region, covered, resized
from groundkit_core.parsing.ocr.ink import marks, within
from groundkit_core.parsing.ocr.network import Gray
from groundkit_core.parsing.ocr.recognition import Line
from groundkit_core.parsing.ocr.remains import Remains

_ERRORS_PER_DOUBT = 1.4
"""Measured on blurred, noisy, faded and shrunken scans: the share of wrong characters over the model's mean doubt."""
_HALVING_ERROR = 0.12
"""The share of wrong characters that halves the score. About every second word is then misspelt."""
_UNREAD_POWER = 2
"""So the score falls under a half when three tenths of the print went unread."""

# Blurred or faded print, seen from afar, is still a row of dark bands. In pixels of a view with this many to the em:
_EM = 8
_BAND_SMOOTHING = (3 * _EM + 1, 3)
_THICKEST_BAND = _EM + 1
_SHORTEST_BAND = 6 * _EM + 1
_GRAIN = 2.0
"""Grey levels."""
_FAINTEST_BAND = 0.15
"""Against the lines that were read. Fainter bands are dirt, or print showing through the paper."""
_UNEVEN = 0.06
"""Words make a band's darkness vary by this share of it at least. A rule or the bar of a chart is even."""
_BANDS_IN_PRINT = 0.25
"""A picture with this share of it in bands is a smudged paragraph."""


def page_score(gray: Gray, em: float, lines: Sequence[Line], remains: Remains) -> float:
    """For an upright page with text of `em` pixels, on which at least one line was read."""
    length = sum(line.region.length for line in lines)
    doubt = sum((1 - line.reading.certainty) * line.region.length for line in lines) / length
    accuracy: float = 0.5 ** (_ERRORS_PER_DOUBT * doubt / _HALVING_ERROR)
    unread = _unread_length(gray, min(1.0, _EM / em), [line.region for line in lines], remains)
    return accuracy * (length / (length + unread)) ** _UNREAD_POWER


def _unread_length(gray: Gray, scale: float, read: Sequence[Region], remains: Remains) -> float:
    """The length in pixels of what looks like lines of print, but was not read."""
    view = resized(gray, round(gray.shape[1] * scale), round(gray.shape[0] * scale))
    across = np.ones((_THICKEST_BAND, 1), np.uint8)
    banding = cv2.morphologyEx(cv2.blur(view, _BAND_SMOOTHING), cv2.MORPH_BLACKHAT, across)
    written = covered(view.shape, read, scale) > 0
    faintest = max(_GRAIN, _FAINTEST_BAND * float(np.quantile(banding[written], 0.9)))
    bands = ((banding > faintest) & ~written).astype(np.uint8)
    for left, top, right, bottom in remains.rules:
        if right - left > bottom - top:
            within(bands, (left * scale - _EM, top * scale - 2, right * scale + _EM, bottom * scale + 2))[:] = 0
    bands[:] = cv2.morphologyEx(bands, cv2.MORPH_OPEN, np.ones((3, _SHORTEST_BAND), np.uint8), borderValue=0)
    for picture in remains.pictures:
        part = within(bands, [edge * scale for edge in picture])
        part *= np.count_nonzero(part) > _BANDS_IN_PRINT * part.size
    darkness = cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, across)
    length = 0
    for left, top, width, height, _ in marks(bands).tolist():
        along = darkness[top : top + height, left : left + width].mean(axis=0)
        low, high = np.quantile(along, (0.3, 0.7))
        length += width if high - low > _UNEVEN * high else 0
    return length / scale

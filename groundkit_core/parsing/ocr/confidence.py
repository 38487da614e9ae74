"""A page's `ocr_score`. The model's own confidence is 0.9 where one character in seven is wrong, and says nothing
of lines that were never found, so it is not used as it is."""

from collections.abc import Sequence

import cv2
import numpy as np

from groundkit_core.parsing.ocr.detection import STRIP_HEIGHT, Region, covered, resized
from groundkit_core.parsing.ocr.ink import marks, strip_ink, within
from groundkit_core.parsing.ocr.network import Gray
from groundkit_core.parsing.ocr.recognition import Line, Reading
from groundkit_core.parsing.ocr.remains import Remains

_ERRORS_PER_DOUBT, _ERRORS_PER_SKIP = 0.7, 3.5
"""Measured on blurred, noisy, faxed and shrunken scans: wrong characters over the model's doubt of those that it
read, and over its belief in those that it passed over. Print that is too small shows only in the second."""
_HALVING_ERROR = 0.12
"""The share of wrong characters that halves the score. About every second word is then misspelt."""
_UNREAD_POWER = 2
"""So the score falls under a half when three tenths of the print went unread."""

# In pixels of a strip:
_CHARACTER_REACH = 0.65 * STRIP_HEIGHT
_LEAST_STROKE = STRIP_HEIGHT / 6
"""Less ink in a column is a dotted leader or a rule."""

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
_TONE_OF_PRINT = 0.85
"""A picture is a smudged paragraph if that share of it is in bands, and it is about as light as the lines read."""


def page_score(
    gray: Gray, em: float, lines: Sequence[Line], known: Sequence[Region], illegible: Sequence[Region], remains: Remains
) -> float:
    """For an upright page with text of `em` pixels, on which at least one line was read or is known."""
    regions = [*known, *(line.region for line in lines)]
    length = sum(region.length for region in regions)
    errors = sum(_errors(line.reading) * line.region.length for line in lines) / length
    accuracy: float = 0.5 ** (errors / _HALVING_ERROR)
    read = length - sum((1 - _share_read(line)) * line.region.length for line in lines)
    given_up = sum(region.length for region in illegible if not remains.is_pictured(region))
    overlooked = _unread_length(gray, min(1.0, _EM / em), regions, remains)
    return accuracy * (read / (length + max(given_up, overlooked))) ** _UNREAD_POWER


def _errors(reading: Reading) -> float:
    """The share of the line's characters that can be expected to be wrong or missing."""
    skipped = sum(character.skipped for character in reading.characters)
    spaces = sum(1 - character.certainty for character in reading.characters if character.text.isspace())
    return _ERRORS_PER_DOUBT * (1 - reading.certainty) + (_ERRORS_PER_SKIP * skipped + spaces) / len(reading.characters)


def _share_read(line: Line) -> float:
    """The share of a line's ink that has a character near it. The model passes over a foreign script in silence."""
    middle = strip_ink(line.strip)[STRIP_HEIGHT // 4 : -STRIP_HEIGHT // 4]
    inked = np.flatnonzero(np.count_nonzero(middle, axis=0) >= _LEAST_STROKE)
    if not len(inked):
        return 1.0
    places = np.array([c.place for c in line.reading.characters if not c.text.isspace()]) * middle.shape[1]
    passed = np.searchsorted(places, [inked - _CHARACTER_REACH, inked + _CHARACTER_REACH])
    return float(np.mean(passed[0] < passed[1]))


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
        box = [edge * scale for edge in picture]
        part, tones = within(bands, box), within(view, box)
        if part.any() and (part.mean() < _BANDS_IN_PRINT or tones.mean() < _TONE_OF_PRINT * view[written].mean()):
            part[:] = 0
    darkness = cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, across)
    length = 0
    for left, top, width, height, _ in marks(bands).tolist():
        along = darkness[top : top + height, left : left + width].mean(axis=0)
        low, high = np.quantile(along, (0.3, 0.7))
        length += width if high - low > _UNEVEN * high else 0
    return length / scale

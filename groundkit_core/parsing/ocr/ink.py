"""The ink on a picture of a page: where it is, and how large its letters are."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from groundkit_core.parsing.ocr.network import Gray

WHITE = 255
_THUMBNAIL = 256
_GRAIN = 9
_SHADOW = 155
"""In the thumbnail, a dark area too large to be closed by a square of this side is shade and not a picture."""
_FAINTEST = 24
"""Grey levels by which ink differs from its paper at least. Less is grain, or print showing through."""
_SPECK = 4
"""Pixels of height under which a mark is dirt or a dot."""
_LETTER_ASPECT = 6
"""Letters that touch make one mark, up to about this many times as wide as it is high."""
_SMALL_PRINT = 0.2
"""The share of a page's letters that may be smaller than the size reported for it."""
_FINEST_PRINT = 1 / 250
"""Of the page's width: 5-point type on A4. Smaller marks are grain, or the dots of a photograph."""
_MARGIN = 0.08
"""The rim of a scan, where shadows and punch holes lie."""
_BLANK = 0.001
"""The share of a blank page that dirt may cover."""


def ink_of(gray: Gray) -> Gray:
    """A mask that is white where there is ink, under even or uneven light."""
    height, width = gray.shape
    smooth = cv2.GaussianBlur(gray, (3, 3), 0.6)
    small = cv2.resize(smooth, (min(width, _THUMBNAIL), min(height, _THUMBNAIL)), interpolation=cv2.INTER_AREA)
    paper = cv2.morphologyEx(cv2.medianBlur(small, _GRAIN), cv2.MORPH_CLOSE, np.ones((_SHADOW, _SHADOW), np.uint8))
    darkness = cv2.subtract(cv2.resize(paper, (width, height)), smooth)
    threshold, _ = cv2.threshold(darkness, 0, WHITE, cv2.THRESH_OTSU)
    return cv2.threshold(darkness, max(threshold, _FAINTEST), WHITE, cv2.THRESH_BINARY)[1]


def dark_on_light(gray: Gray) -> Gray:
    """The image, or its negative if it is lettered in light on dark. Paper is the commoner of the two tones."""
    inner = _inside_margins(gray)[::3, ::3]
    paper = np.median(inner)
    return cv2.bitwise_not(gray) if paper < min(inner.mean(), WHITE / 2) else gray


def marks(ink: Gray) -> NDArray[np.int32]:
    """A row of left, top, width, height and area for each connected mark."""
    return np.asarray(cv2.connectedComponentsWithStats(ink)[2][1:], dtype=np.int32)


def within(image: Gray, box: Sequence[float]) -> Gray:
    """A view of the part of the image that a box covers."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    return image[top:bottom, left:right]


def strip_ink(strip: Gray) -> Gray:
    """The mask of one line, which may be lettered in light on a dark band of a light page."""
    ink = cv2.threshold(strip, 0, WHITE, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    return cv2.bitwise_not(ink) if ink.mean() > WHITE / 2 else ink


def weighted_median(values: ArrayLike, weights: ArrayLike) -> float:
    """One of the values, never a mean of two."""
    return float(np.quantile(np.asarray(values), 0.5, weights=np.asarray(weights), method="inverted_cdf"))


def letter_height(ink: Gray) -> float | None:
    """The height in pixels of a lower-case letter in the page's smaller print, whichever way the page is turned."""
    short, long = np.sort(marks(ink)[:, 2:4], axis=1).T
    sizes = long[(long > _SPECK) & (long < _LETTER_ASPECT * short) & (long < max(ink.shape) / 8)]
    if not len(sizes):
        return None
    measured = float(np.quantile(sizes, _SMALL_PRINT, weights=sizes, method="inverted_cdf"))
    return max(measured, min(ink.shape) * _FINEST_PRINT)


def is_blank(ink: Gray) -> bool:
    """Whether there is no more than dirt inside the margins."""
    inner = _inside_margins(ink)
    found = marks(inner)
    return bool(found[found[:, 2:4].max(axis=1) > _SPECK, 4].sum() <= _BLANK * inner.size)


def _inside_margins(image: Gray) -> Gray:
    height, width = image.shape
    top, left = int(height * _MARGIN), int(width * _MARGIN)
    return image[top : height - top, left : width - left]

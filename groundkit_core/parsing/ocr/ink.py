"""The ink on a picture of a page: how large its letters are, and which marks are ruled lines or pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr.network import Gray

WHITE = 255
_THUMBNAIL = 256
_FAINTEST = 24
"""Grey levels by which ink differs from its paper at least. Less is grain, or print showing through."""
_SPECK = 4
"""Pixels of height under which a mark is dirt or a dot."""
_LETTER_ASPECT = 6
"""Letters that touch make one mark, up to about this many times as wide as it is high."""
_SMALL_PRINT = 0.2
"""The share of a page's letters that may be smaller than the size reported for it."""
_MARGIN = 0.08
"""The rim of a scan, where shadows and punch holes lie."""
_BLANK = 0.001
"""The share of a blank page that dirt may cover."""

# In letter heights:
_SHORTEST_RULE = 4
_THICKEST_RULE = 0.6
_SMALLEST_PICTURE = 8

_TEXT_IN_PICTURE = 0.15
"""A shape with a greater share of text on it is a frame, a table or a banner."""
_DRAWN_IN_PICTURE = 0.01
"""A shape with less ink in its middle is a frame."""


def ink_of(gray: Gray) -> Gray:
    """A mask that is white where there is ink, under even or uneven light."""
    height, width = gray.shape
    smooth = cv2.GaussianBlur(gray, (3, 3), 0.6)
    small = cv2.resize(smooth, (min(width, _THUMBNAIL), min(height, _THUMBNAIL)), interpolation=cv2.INTER_AREA)
    paper = cv2.medianBlur(small, _THUMBNAIL // 4 + 1)
    darkness = cv2.subtract(cv2.resize(paper, (width, height)), smooth)
    threshold, _ = cv2.threshold(darkness, 0, WHITE, cv2.THRESH_OTSU)
    return cv2.threshold(darkness, max(threshold, _FAINTEST), WHITE, cv2.THRESH_BINARY)[1]


def dark_on_light(gray: Gray) -> Gray:
    """The image, or its negative if it is lettered in light on dark. Paper is the commoner of the two tones."""
    height, width = gray.shape
    top, left = int(height * _MARGIN), int(width * _MARGIN)
    inner = gray[top : height - top : 3, left : width - left : 3]
    paper = np.median(inner)
    return cv2.bitwise_not(gray) if paper < min(inner.mean(), WHITE / 2) else gray


def marks(ink: Gray) -> NDArray[np.int32]:
    """A row of left, top, width, height and area for each connected mark."""
    return np.asarray(cv2.connectedComponentsWithStats(ink)[2][1:], dtype=np.int32)


def letters(ink: Gray) -> NDArray[np.int32]:
    """The marks that have the shape of a letter, whichever way the page is turned."""
    found = marks(ink)
    short, long = np.sort(found[:, 2:4], axis=1).T
    return found[(long > _SPECK) & (long < _LETTER_ASPECT * short) & (long < max(ink.shape) / 8)]


def letter_height(ink: Gray) -> float | None:
    """The height in pixels of a lower-case letter in the page's smaller print. None if nothing looks like one."""
    sides = letters(ink)[:, 2:4].max(axis=1)
    if not len(sides):
        return None
    return float(np.quantile(sides, _SMALL_PRINT, weights=sides, method="inverted_cdf"))


def is_blank(ink: Gray) -> bool:
    """Whether there is no more than dirt inside the margins."""
    height, width = ink.shape
    top, left = int(height * _MARGIN), int(width * _MARGIN)
    inner = ink[top : height - top, left : width - left]
    found = marks(inner)
    return bool(found[found[:, 2:4].max(axis=1) > _SPECK, 4].sum() <= _BLANK * inner.size)


def drawings(ink: Gray, letter: float, text: Sequence[Box]) -> tuple[list[Box], list[Box]]:
    """The ruled lines and the pictures on an upright page, given its letter height and where its text is."""
    length = round(_SHORTEST_RULE * letter) | 1
    rules = [*_rules(ink, (1, length), letter), *_rules(ink, (length, 1), letter)]
    written, drawn = np.zeros_like(ink), ink.copy()
    for box in text:
        _part(written, box)[:] = WHITE
    rules = [rule for rule in rules if _share(written, rule) < 0.9]  # Strokes of large letters lie within text.
    for left, top, right, bottom in rules:
        _part(drawn, (left - 2, top - 2, right + 2, bottom + 2))[:] = 0
    pictures = _pictures(cv2.subtract(drawn, written), written, letter)
    return [rule for rule in rules if not any(_holds(picture, rule) for picture in pictures)], pictures


def _rules(ink: Gray, shape: tuple[int, int], letter: float) -> list[Box]:
    across = np.ones((2, 1) if shape[0] == 1 else (1, 2), np.uint8)  # A scanned line wavers by a pixel.
    straight = cv2.morphologyEx(cv2.dilate(ink, across), cv2.MORPH_OPEN, np.ones(shape, np.uint8))
    rules: list[Box] = []
    for left, top, width, height, area in marks(straight).tolist():
        if area / max(width, height) <= _THICKEST_RULE * letter + 1:
            x, y = left + width / 2, top + height / 2
            wide = width > height
            rules.append((left, y - 0.5, left + width, y + 0.5) if wide else (x - 0.5, top, x + 0.5, top + height))
    return rules


def _pictures(drawn: Gray, written: Gray, letter: float) -> list[Box]:
    reach = round(letter) | 1
    shapes = marks(cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)))
    large = shapes[shapes[:, 2:4].min(axis=1) >= _SMALLEST_PICTURE * letter]
    pictures: list[Box] = []
    for left, top, width, height, _ in sorted(large.tolist(), key=lambda shape: -shape[2] * shape[3]):
        box = (left, top, left + width, top + height)
        middle = (left + width / 5, top + height / 5, left + width * 4 / 5, top + height * 4 / 5)
        is_picture = _share(written, box) < _TEXT_IN_PICTURE and _share(drawn, middle) > _DRAWN_IN_PICTURE
        if is_picture and not any(_holds(picture, middle) for picture in pictures):
            pictures.append(box)
    return pictures


def _part(image: Gray, box: Box) -> Gray:
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    return image[top : bottom + 1, left : right + 1]


def _share(mask: Gray, box: Box) -> float:
    part = _part(mask, box)
    return np.count_nonzero(part) / max(part.size, 1)


def _holds(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]

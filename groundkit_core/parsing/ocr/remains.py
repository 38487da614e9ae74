"""The ink that lies outside the lines that were read: ruled lines, pictures, and print that the detector missed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr.detection import Region
from groundkit_core.parsing.ocr.ink import WHITE, marks
from groundkit_core.parsing.ocr.network import Gray

# In ems of the page's text:
_SHORTEST_RULE = 2.0
_THICKEST_RULE = 0.3
_SMALLEST_PICTURE = 4.0
_PICTURE_REACH = 0.3
"""Marks this close are parts of one picture. Lines of print are further apart."""
_WORD_REACH = 0.8
_PRINT_HEIGHTS = (0.4, 1.6)
_LINE_HEIGHT = 1.3

_RULE_IN_TEXT = 0.9
"""A straight stroke with this share of it inside lines of text is part of a large letter, or an underline."""
_TEXT_IN_PICTURE = 0.2
"""A shape with a greater share of text on it is a frame, a table or a banner."""
_DRAWN_IN_PICTURE = 0.01
"""A shape with less ink in its middle is a frame."""
_INK_IN_PRINT = 0.12
"""A run of marks with less of its box inked is dirt."""
_MOST_STRAYS = 200
"""Each costs a run of the recogniser. The longest come first."""


@dataclass(frozen=True, slots=True)
class Remains:
    rules: list[Box]
    pictures: list[Box]
    strays: list[Region]
    """Marks the size of print, such as the lone digits of a table or a line too blurred to be found."""


def examine(ink: Gray, em: float, read: Sequence[Region]) -> Remains:
    """`ink` is the mask of an upright page, and `em` the size of its text in pixels."""
    written = np.zeros_like(ink)
    for region in read:
        corners = [region.point(*corner) for corner in ((0, 0), (1, 0), (1, 1), (0, 1))]
        cv2.fillConvexPoly(written, np.rint(corners).astype(np.int32), WHITE)
    drawn = cv2.subtract(ink, written)
    rules = []
    for shape in ((1, _odd(_SHORTEST_RULE * em)), (_odd(_SHORTEST_RULE * em), 1)):
        for box in _straight_lines(ink, shape, em):
            _part(drawn, box)[:] = 0
            if _share(written, box) < _RULE_IN_TEXT:
                rules.append(_centre_line(box))
    pictures = _pictures(drawn, written, em)
    for picture in pictures:
        _part(drawn, picture)[:] = 0
    rules = [rule for rule in rules if not any(_within(rule, picture) for picture in pictures)]
    return Remains(rules, pictures, _strays(drawn, written, em))


def _straight_lines(ink: Gray, shape: tuple[int, int], em: float) -> list[Box]:
    widened = cv2.dilate(ink, np.ones((3, 1) if shape[0] == 1 else (1, 3), np.uint8))  # A scanned line wavers.
    straight = marks(cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones(shape, np.uint8)))
    thin = straight[:, 4] / straight[:, 2:4].max(axis=1) <= _THICKEST_RULE * em + 2
    return [(left, top, left + width, top + height) for left, top, width, height, _ in straight[thin].tolist()]


def _centre_line(box: Box) -> Box:
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    return (left, y - 0.5, right, y + 0.5) if right - left > bottom - top else (x - 0.5, top, x + 0.5, bottom)


def _pictures(drawn: Gray, written: Gray, em: float) -> list[Box]:
    reach = _odd(_PICTURE_REACH * em)
    shapes = marks(cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)))
    large = shapes[shapes[:, 2:4].min(axis=1) >= _SMALLEST_PICTURE * em]
    pictures: list[Box] = []
    for left, top, width, height, _ in sorted(large.tolist(), key=lambda shape: -shape[2] * shape[3]):
        box = (left, top, left + width, top + height)
        middle = (left + width / 5, top + height / 5, left + width * 4 / 5, top + height * 4 / 5)
        is_picture = _share(written, box) < _TEXT_IN_PICTURE and _share(drawn, middle) > _DRAWN_IN_PICTURE
        if is_picture and not any(_within(middle, picture) for picture in pictures):
            pictures.append(box)
    return pictures


def _strays(drawn: Gray, written: Gray, em: float) -> list[Region]:
    runs = marks(cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((1, _odd(_WORD_REACH * em)), np.uint8)))
    lowest, highest = _PRINT_HEIGHTS
    strays = []
    for left, top, width, height, _ in runs[(runs[:, 3] >= lowest * em) & (runs[:, 3] <= highest * em)].tolist():
        box = (left, top, left + width, top + height)
        at_edge = left == 0 or left + width == drawn.shape[1]
        clipped = _share(written, (left - 2, top, left + width + 2, top + height)) > 0
        if _share(drawn, box) >= _INK_IN_PRINT and not at_edge and not clipped:
            strays.append(Region(left + width / 2, top + height / 2, width + em / 2, max(height, _LINE_HEIGHT * em), 0))
    return sorted(strays, key=lambda region: -region.length)[:_MOST_STRAYS]


def _odd(length: float) -> int:
    """A kernel of even size would shift the image."""
    return round(length) | 1


def _part(image: Gray, box: Box) -> Gray:
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    return image[top:bottom, left:right]


def _share(mask: Gray, box: Box) -> float:
    part = _part(mask, box)
    return np.count_nonzero(part) / max(part.size, 1)


def _within(inner: Box, outer: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]

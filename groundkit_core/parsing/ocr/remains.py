"""The ink that lies outside the lines that were read: ruled lines, pictures, and print that the detector missed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr.detection import LINE_HEIGHT, Region, covered
from groundkit_core.parsing.ocr.ink import marks, within
from groundkit_core.parsing.ocr.network import Gray

# In ems of the page's text:
_SHORTEST_RULE = 2.0
_THICKEST_RULE = 0.3
_SMALLEST_PICTURE = 4.0
_PICTURE_REACH = 0.3
"""Marks this close are parts of one picture. Lines of print are further apart."""
_WORD_REACH = 0.8
_PRINT_HEIGHTS = (0.4, 1.6)

_FAINTEST_RULE = 35
"""Grey levels."""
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
    """Marks the size of print, such as the lone digits of a table."""

    def is_pictured(self, region: Region) -> bool:
        return any(_lies_in((region.x, region.y, region.x, region.y), picture) for picture in self.pictures)


def examine(gray: Gray, ink: Gray, em: float, read: Sequence[Region]) -> Remains:
    """`gray` is an upright page, `ink` its mask, and `em` the size of its text in pixels."""
    written = covered(ink.shape, read)
    drawn = cv2.subtract(ink, written)
    lines = _straight_lines(gray, em)
    for line in lines:
        within(drawn, line)[:] = 0
    pictures = _pictures(drawn, written, em)
    for picture in pictures:
        within(drawn, picture)[:] = 0
    rules = [
        _centre_line(line)
        for line in lines
        if _share(written, line) < _RULE_IN_TEXT and not any(_lies_in(line, picture) for picture in pictures)
    ]
    return Remains(rules, pictures, _strays(drawn, written, em))


def _straight_lines(gray: Gray, em: float) -> list[Box]:
    level = _level_lines(gray, em, np.zeros_like(gray))
    upright = cv2.transpose(_level_lines(cv2.transpose(gray), em, cv2.transpose(level)))
    found = np.concatenate([marks(level), marks(upright)])
    slim = found[found[:, 2:4].min(axis=1) <= em]
    return [(left, top, left + width, top + height) for left, top, width, height, _ in slim.tolist()]


def _level_lines(gray: Gray, em: float, crossings: Gray) -> Gray:
    """A line is darker than what lies on both sides of it, so a hairline counts, and so does one on a shaded cell."""
    thickness, length = _odd(_THICKEST_RULE * em + 1), _odd(_SHORTEST_RULE * em)
    contrast = cv2.morphologyEx(gray, cv2.MORPH_BLACKHAT, np.ones((thickness, 1), np.uint8))
    thin = cv2.dilate((contrast > _FAINTEST_RULE).astype(np.uint8), np.ones((3, 1), np.uint8))  # Scanned lines waver.
    pieces = cv2.morphologyEx(cv2.bitwise_or(thin, crossings), cv2.MORPH_OPEN, np.ones((1, length), np.uint8))
    return cv2.morphologyEx(pieces, cv2.MORPH_CLOSE, np.ones((1, thickness + 2), np.uint8))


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
        if is_picture and not any(_lies_in(middle, picture) for picture in pictures):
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
            strays.append(Region(left + width / 2, top + height / 2, width + em / 2, max(height, LINE_HEIGHT * em), 0))
    return sorted(strays, key=lambda region: -region.length)[:_MOST_STRAYS]


def _odd(length: float) -> int:
    """A kernel of even size would shift the image."""
    return round(length) | 1


def _share(mask: Gray, box: Box) -> float:
    part = within(mask, box)
    return np.count_nonzero(part) / max(part.size, 1)


def _lies_in(inner: Box, outer: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]

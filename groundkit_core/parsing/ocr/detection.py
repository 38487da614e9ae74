"""Finds the lines of text in an image, and cuts each out as a level strip."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core import heartbeat
from groundkit_core.parsing.ocr.ink import WHITE
from groundkit_core.parsing.ocr.languages import DETECTION_MODEL
from groundkit_core.parsing.ocr.network import Floats, Gray, load

STRIP_HEIGHT = 48
"""What every recognition model was trained on."""

_LETTER_PIXELS = 7
"""The detector's time grows with the area, so a page is scaled until its small letters are this high."""
_LEAST_SIDE = 640
_GREATEST_ZOOM = 2
_STRIDE = 32
"""The detector takes sides that are multiples of this."""
_TILE = 1536
_TILE_OVERLAP = 96

# The detector marks a narrow core along each line. These are RapidOCR's figures for making a box of it.
_CORE_LIKELIHOOD = 0.3
_LINE_LIKELIHOOD = 0.5
_GROWTH = 1.6
_THINNEST_CORE = 2

_LONG = 3
"""A line this many times as long as it is high shows its direction reliably."""
_LEVEL = 15
"""Degrees by which a line of a curled or photographed page may slope."""


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle around one line. The angle of its writing is in degrees, clockwise from the horizontal."""

    x: float
    y: float
    length: float
    height: float
    angle: float

    @property
    def is_long(self) -> bool:
        return self.length >= _LONG * self.height

    @property
    def is_level(self) -> bool:
        return abs(self.angle) < _LEVEL

    def level(self) -> "Region":
        """The same place read from left to right: a lone `1` is higher than it is long, but is not lying down."""
        return Region(self.x, self.y, self.height, self.length, 0) if self.angle > 45 else replace(self, angle=0)

    def turned(self, degrees: float) -> "Region":
        return replace(self, angle=self.angle + degrees)

    def point(self, along: float, down: float) -> tuple[float, float]:
        """Where a place in the strip lies in the image. Both arguments run from 0 to 1."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        right, below = (along - 0.5) * self.length, (down - 0.5) * self.height
        return self.x + right * cos - below * sin, self.y + right * sin + below * cos

    @property
    def corners(self) -> NDArray[np.float64]:
        return np.array([self.point(0, 0), self.point(1, 0), self.point(1, 1), self.point(0, 1)])

    def strip(self, gray: Gray) -> Gray:
        """The line, level and `STRIP_HEIGHT` high."""
        width, height = max(1, round(self.length)), max(1, round(self.height))
        origin, right, _, below = self.corners
        to_image = np.column_stack([(right - origin) / width, (below - origin) / height, origin])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        level = cv2.warpAffine(gray, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return resized(level, round(width * STRIP_HEIGHT / height), STRIP_HEIGHT)


def covered(shape: tuple[int, ...], regions: Iterable[Region], scale: float = 1.0) -> Gray:
    """A mask of this shape that is set where the regions, scaled, lie."""
    mask = np.zeros(shape, np.uint8)
    for region in regions:
        cv2.fillConvexPoly(mask, np.rint(region.corners * scale).astype(np.int32), WHITE)
    return mask


def resized(gray: Gray, width: int, height: int) -> Gray:
    """Scaled without losing thin strokes."""
    shrinks = width <= gray.shape[1] and height <= gray.shape[0]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(gray, (max(1, width), max(1, height)), interpolation=method)


def find_lines(gray: Gray, letter_height: float | None) -> list[Region]:
    """Every line, at an angle from -45 to 135 degrees: the detector cannot tell which way up it is."""
    height, width = gray.shape
    scale = max(_LEAST_SIDE / max(height, width), _LETTER_PIXELS / (letter_height or math.inf))
    scale = min(scale, _GREATEST_ZOOM)
    likelihood = _likelihood(resized(gray, round(width * scale), round(height * scale)))
    cores = cv2.findContours((likelihood > _CORE_LIKELIHOOD).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]
    return [region for core in cores if (region := _region(core, likelihood, scale))]


def _likelihood(gray: Gray) -> Floats:
    """How likely each pixel is to lie on a line. A large image goes through in tiles, which bounds memory."""
    height, width = gray.shape
    padded = cv2.copyMakeBorder(gray, 0, -height % _STRIDE, 0, -width % _STRIDE, cv2.BORDER_REPLICATE)
    likelihood = np.zeros(padded.shape, np.float32)
    for rows, kept_rows in _tiles(padded.shape[0]):
        for columns, kept_columns in _tiles(padded.shape[1]):
            tile = load(DETECTION_MODEL)(padded[rows, columns])[0, 0]
            likelihood[rows, columns][kept_rows, kept_columns] = tile[kept_rows, kept_columns]
            heartbeat.beat()
    return likelihood[:height, :width]


def _tiles(length: int) -> Iterator[tuple[slice, slice]]:
    """Each tile along one side, and the part of it that replaces what the tile before it saw at its edge."""
    for start in range(0, max(1, length - 2 * _TILE_OVERLAP), _TILE - 2 * _TILE_OVERLAP):
        yield slice(start, start + _TILE), slice(_TILE_OVERLAP if start else 0, None)


def _region(core: cv2.typing.MatLike, likelihood: Floats, scale: float) -> Region | None:
    (x, y), (length, height), angle = cv2.minAreaRect(core)
    if min(length, height) < _THINNEST_CORE or _mean_within(core, likelihood) < _LINE_LIKELIHOOD:
        return None
    if length < height:
        length, height, angle = height, length, angle + 90
    length, height = length + 1, height + 1  # An outline runs through the middles of its pixels.
    growth = _GROWTH * length * height / (length + height)
    x, y = (x + 0.5) / scale, (y + 0.5) / scale
    return Region(x, y, (length + growth) / scale, (height + growth) / scale, (angle + 45) % 180 - 45)


def _mean_within(outline: cv2.typing.MatLike, likelihood: Floats) -> float:
    left, top, width, height = cv2.boundingRect(outline)
    inside = np.zeros((height, width), np.uint8)
    cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
    return float(cv2.mean(likelihood[top : top + height, left : left + width], inside)[0])

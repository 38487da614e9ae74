"""Finds the lines of text in an image, and cuts each out as a level strip."""

import math
from collections.abc import Iterable, Iterator, Sequence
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
LINE_HEIGHT = 1.3
"""The usual height of a region, in ems."""

_LETTER_PIXELS = 7
"""The detector's time grows with the area, so a page is scaled until its small letters are this high."""
_LEAST_SIDE = 640
_GREATEST_ZOOM = 2
_STRIDE = 32
"""The detector takes sides that are multiples of this."""
_TILE_WIDTH = 1536
_TILE_PIXELS = 400_000
"""The detector takes 250 bytes of memory for each."""
_CONTEXT = 32
"""Pixels that it is shown around those that it is asked about."""
_BLANK = 8
"""Grey levels between neighbouring pixels, up to which there is nothing to find."""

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
    known: bool = False
    """A text layer gives this line, so it need not be read."""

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


def find_lines(gray: Gray, letter_height: float | None, known: Sequence[Region] = ()) -> list[Region]:
    """Every line, at an angle from -45 to 135 degrees: the detector cannot tell which way up it is.

    The `known` lines are among them, in place of what the detector would find there.
    """
    height, width = gray.shape
    scale = max(_LEAST_SIDE / max(height, width), _LETTER_PIXELS / (letter_height or math.inf))
    scale = min(scale, _GREATEST_ZOOM)
    view = resized(gray, round(width * scale), round(height * scale))
    skipped = covered(view.shape, known, scale)
    likelihood = _likelihood(view, skipped)
    cores, _ = cv2.findContours(
        (likelihood > _CORE_LIKELIHOOD).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    found = (_region(core, likelihood, scale) for core in cores)
    return [*known, *(region for region in found if region and not _is_within(region, skipped, scale))]


def _is_within(region: Region, mask: Gray, scale: float) -> bool:
    """Whether the mask is set all along the middle of a level line, but for the margins at its ends."""
    reach = max(region.length - region.height, 0) / 2
    left, right = (max(0, round((region.x + way) * scale)) for way in (-reach, reach))
    middle = mask[round(region.y * scale) :, left : right + 1][:1]
    return region.is_level and middle.size > 0 and bool(middle.all())


def _likelihood(gray: Gray, skipped: Gray) -> Floats:
    """How likely each pixel is to lie on a line. Only the marked part of each tile is looked at."""
    marked = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > _BLANK
    likelihood = np.zeros(gray.shape, np.float32)
    for rows, columns in _tiles(marked & (skipped == 0)):
        top, left = max(0, rows.start - _CONTEXT), max(0, columns.start - _CONTEXT)
        shown = gray[top : rows.stop + _CONTEXT, left : columns.stop + _CONTEXT]
        below, beside = (-side % _STRIDE for side in shown.shape)
        seen = load(DETECTION_MODEL)(cv2.copyMakeBorder(shown, 0, below, 0, beside, cv2.BORDER_REPLICATE))[0, 0]
        likelihood[rows, columns] = seen[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        heartbeat.beat()
    return likelihood


def _tiles(wanted: NDArray[np.bool_]) -> Iterator[tuple[slice, slice]]:
    """Rows and columns that together take in all that is set in a mask. Tiles are wide, to keep lines whole."""
    height = _TILE_PIXELS // min(wanted.shape[1], _TILE_WIDTH)
    for rows in _stretches(wanted.sum(axis=1), height):
        for columns in _stretches(wanted[rows].sum(axis=0), _TILE_WIDTH):
            yield rows, columns


def _stretches(marks: NDArray[np.int64], longest: int) -> Iterator[slice]:
    """Along one side, given the marks at each place. Wide gaps are left out, and a cut goes where it parts least."""
    places = np.flatnonzero(marks)
    for run in np.split(places, np.flatnonzero(np.diff(places) > 3 * _CONTEXT) + 1) if len(places) else ():
        start, stop = max(0, run[0] - _CONTEXT // 4), min(len(marks), run[-1] + _CONTEXT // 4)
        while stop - start > longest:
            cut = start + longest - marks[start + longest : start + longest // 2 : -1].argmin()
            yield slice(start, cut)
            start = cut
        yield slice(start, stop)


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

"""Stands a page upright: turns it by quarters, and takes out the skew of a crooked scan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from groundkit_core.parsing.ocr.detection import STRIP_HEIGHT, Region, find_lines, resized
from groundkit_core.parsing.ocr.ink import weighted_median
from groundkit_core.parsing.ocr.languages import DIRECTION_MODEL
from groundkit_core.parsing.ocr.network import Gray, load
from groundkit_core.parsing.ocr.recognition import Recognizer

_LEVEL = 0.1
"""Degrees of skew that are not worth resampling the image for."""
_SLIGHT = 3
"""Degrees of skew up to which the detector's lines are as good as on a level page."""
_VOTERS = 12
_VOTE_WIDTH = 192
"""What the direction model was trained on."""
_CLEARLY_UPRIGHT = 0.85
_TRIAL_LINES = 3
_TRIAL_WIDTH = 10 * STRIP_HEIGHT


@dataclass(frozen=True, slots=True)
class Upright:
    """An image whose text runs from left to right, on a canvas large enough to lose no corner."""

    gray: Gray
    regions: list[Region]
    angle: float
    """Degrees clockwise by which the original is turned from this."""
    original_size: tuple[int, int]

    @property
    def turn(self) -> int:
        """The angle without the skew."""
        return round(self.angle / 90) % 4 * 90


def stand_upright(gray: Gray, letter_height: float | None, known: Sequence[Region], recognizer: Recognizer) -> Upright:
    """The `known` lines are level. They have a say in which way is up, and are dropped if they are outvoted."""
    size = gray.shape[1], gray.shape[0]
    regions = find_lines(gray, letter_height, known)
    long = sorted((region for region in regions if region.is_long), key=lambda region: -region.length)
    angle = weighted_median([region.angle for region in long], [region.length for region in long]) if long else 0.0
    along = [region for region in long if abs(region.angle - angle) < 45]
    if along and _is_upside_down([region.strip(gray) for region in along[:_VOTERS]], recognizer):
        angle += 180
    if abs(angle) < _LEVEL:
        return Upright(gray, regions, 0.0, size)
    level, matrix = _rotated(gray, angle)
    if abs(angle) > _SLIGHT:
        return Upright(level, find_lines(level, letter_height), angle, size)
    centres = [matrix @ (region.x, region.y, 1) for region in regions]
    moved = [replace(region.turned(-angle), x=x, y=y) for region, (x, y) in zip(regions, centres, strict=True)]
    return Upright(level, moved, angle, size)


def _is_upside_down(strips: list[Gray], recognizer: Recognizer) -> bool:
    """The direction model is cheap but errs, so it may only confirm. In doubt, some lines are read both ways up."""
    pieces = [resized(strip[:, :_VOTE_WIDTH], _VOTE_WIDTH, STRIP_HEIGHT) for strip in strips]
    if len(strips) > _TRIAL_LINES and load(DIRECTION_MODEL)(*pieces)[:, 0].mean() >= _CLEARLY_UPRIGHT:
        return False
    trials = [strip[:, :_TRIAL_WIDTH] for strip in strips[:_TRIAL_LINES]]
    turned = sum(recognizer.read(cv2.rotate(trial, cv2.ROTATE_180)).evidence for trial in trials)
    return turned > sum(recognizer.read(trial).evidence for trial in trials)


def _rotated(gray: Gray, angle: float) -> tuple[Gray, cv2.typing.MatLike]:
    """The image turned anticlockwise, and the matrix that takes its points there."""
    size = np.array(gray.shape[::-1])
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), angle, 1)
    canvas = np.rint(np.abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (canvas - size) / 2
    paper = float(np.median(gray[::8, ::8]))
    return cv2.warpAffine(gray, matrix, canvas.tolist(), flags=cv2.INTER_CUBIC, borderValue=paper), matrix

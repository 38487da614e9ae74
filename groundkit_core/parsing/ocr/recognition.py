"""Reads the characters in a strip, with the place and the certainty of each."""

import re
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from groundkit_core.parsing.direction import FEW_LETTERS, in_reading_order, reads_leftwards
from groundkit_core.parsing.ocr.detection import STRIP_HEIGHT, Region, resized
from groundkit_core.parsing.ocr.ink import marks, strip_ink
from groundkit_core.parsing.ocr.languages import recognition_model
from groundkit_core.parsing.ocr.network import Floats, Gray, load

_FRAME = 8
"""The model names one character, or none, for each so many pixels of a strip."""
_NARROWEST = 2 * STRIP_HEIGHT
_WIDEST = 64 * STRIP_HEIGHT
"""The model's time grows with the square of the width beyond about this, so a longer line is read in parts."""

# Time is proportional to a strip's width, and Latin prose reads as well when it is narrowed to 1.85 frames a
# character. Under 1.65, doubled letters begin to merge.
_TIGHTEST_PITCH = 1.65 * _FRAME
_STROKE_PITCH = 1.85 * 0.8 * _FRAME
"""The middle of a line of prose crosses about ten strokes for every eight characters."""
_GREATEST_SQUEEZE, _LEAST_SQUEEZE = 0.65, 0.92
"""A slighter one does not make up for the lines that have to be read again."""
_SHORTEST_PROSE = 6 * STRIP_HEIGHT
_SURE = 0.97
_NOT_PROSE = re.compile(r"\d\d|[\u0250-\u1fff\u2e80-\uffff]")
"""A digit lost from a number cannot be guessed as a letter of a word can, and other scripts need their full width."""

_RINGS, _DASHES = "0Oo〇○。", "-–—−一_"
_LOOKALIKES = (_RINGS, _DASHES, "1lI|丨")
_WIDEST_ZERO = 0.78
"""Width over height. In common typefaces a zero has about 0.66, and a letter O about 0.9."""


@dataclass(frozen=True, slots=True)
class Character:
    text: str
    place: float
    """From 0 at the left end of the strip to 1 at the right."""
    certainty: float
    skipped: float = 0.0
    """The model's belief that another character, or a space, was lost just after this one."""


@dataclass(frozen=True, slots=True)
class Reading:
    """The characters of a strip from left to right."""

    characters: tuple[Character, ...]

    @property
    def text(self) -> str:
        """In the order in which it is written, which for Arabic is not the order in which it is seen."""
        seen = "".join(character.text for character in self.characters).strip()
        return in_reading_order(seen, reads_leftwards(seen, FEW_LETTERS))

    @property
    def certainties(self) -> list[float]:
        """Of all but the spaces, whose width is a matter of taste."""
        return [character.certainty for character in self.characters if not character.text.isspace()]

    @property
    def certainty(self) -> float:
        return float(np.mean(self.certainties or [0.0]))

    @property
    def evidence(self) -> float:
        """Roughly how many characters are beyond doubt, by which two ways of reading one place are compared."""
        return sum(certainty**4 for certainty in self.certainties)


@dataclass(frozen=True, slots=True)
class Line:
    """A region, its strip, and what was read there."""

    region: Region
    strip: Gray
    reading: Reading


class Recognizer:
    """Reads the lines of one page. A line of plain prose is taken as a sign that the next is one too."""

    def __init__(self, language: str) -> None:
        self._network = load(recognition_model(language))
        self._alphabet = ["", *self._network.alphabet, " "]
        self._in_prose = False

    def read_next(self, strip: Gray) -> Reading:
        """As `read`, but faster on prose. What does not come out as clear prose is read again at full width."""
        if strip.shape[1] < _SHORTEST_PROSE:
            return self.read(strip)
        if self._in_prose and (narrow := _narrowed(strip)) is not None:
            reading = self.read(narrow)
            if _is_prose(reading) and narrow.shape[1] >= _TIGHTEST_PITCH * len(reading.characters):
                return reading
        reading = self.read(strip)
        self._in_prose = _is_prose(reading)
        return reading

    def read(self, strip: Gray) -> Reading:
        return Reading(tuple(self._characters(strip, 0, strip.shape[1])))

    def _characters(self, strip: Gray, start: int, end: int) -> list[Character]:
        if end - start > _WIDEST:
            cut = _widest_space(strip, start + _WIDEST // 2, start + _WIDEST - _NARROWEST)
            space = Character(" ", cut / strip.shape[1], 1.0)
            return [*self._characters(strip, start, cut), space, *self._characters(strip, cut, end)]
        padding = max(_NARROWEST - (end - start), _FRAME + (start - end) % _FRAME)
        padded = cv2.copyMakeBorder(strip[:, start:end], 0, 0, 0, padding, cv2.BORDER_CONSTANT, value=_paper(strip))
        frames = self._network(padded)[0]
        best = frames.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))  # A character may fill several frames in a row.
        certainties = np.maximum.reduceat(frames[np.arange(len(best)), best], starts)
        places = (start + (starts + 0.5) * _FRAME) / strip.shape[1]
        found = zip(
            best[starts].tolist(), places.tolist(), certainties.tolist(), _skipped(frames, best, starts), strict=True
        )
        characters = [Character(self._alphabet[index], *measures) for index, *measures in found if index]
        return [self._alone(characters[0], frames, strip)] if len(characters) == 1 else characters

    def _alone(self, character: Character, frames: Floats, strip: Gray) -> Character:
        """With no neighbours to go by, the model splits its belief between lookalikes, as in a table's cells."""
        group = next((group for group in _LOOKALIKES if character.text in group), None)
        if group is None:
            return character
        indexes = [self._alphabet.index(member) for member in group if member in self._alphabet]
        text = character.text
        if text in _RINGS and _is_narrow(strip):
            text = "0"
        elif text in _DASHES and character.certainty < _SURE:
            text = "-"
        return Character(text, character.place, min(1.0, float(frames[:, indexes].sum(axis=1).max())))


def _narrowed(strip: Gray) -> Gray | None:
    middle = strip_ink(strip)[STRIP_HEIGHT // 2 - 2 : STRIP_HEIGHT // 2 + 6]
    strokes = np.count_nonzero(middle[:, 1:] > middle[:, :-1]) / len(middle)
    width = max(_STROKE_PITCH * strokes, _GREATEST_SQUEEZE * strip.shape[1])
    return resized(strip, round(width), STRIP_HEIGHT) if width < _LEAST_SQUEEZE * strip.shape[1] else None


def _skipped(frames: Floats, best: NDArray[np.intp], starts: NDArray[np.intp]) -> list[float]:
    """For each run of frames, the most that the gap after it gives to anything but blank and its two neighbours."""
    names = np.pad(best[starts], 1)
    run = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(best)))
    every, before, after = np.arange(len(best)), names[run], names[run + 2]
    beside = frames[every, before] * (before > 0) + frames[every, after] * ((after > 0) & (after != before))
    other = np.where(best == 0, np.maximum(1 - frames[:, 0] - beside, 0), 0)
    return [*np.maximum.reduceat(other, starts)[1:].tolist(), 0.0]


def _is_narrow(strip: Gray) -> bool:
    found = marks(strip_ink(strip))
    return bool(len(found)) and bool(np.divide(*found[found[:, 4].argmax(), 2:4]) < _WIDEST_ZERO)


def _is_prose(reading: Reading) -> bool:
    return reading.certainty >= _SURE and not _NOT_PROSE.search(reading.text)


def _paper(strip: Gray) -> float:
    return float(np.median(strip))


def _widest_space(strip: Gray, start: int, end: int) -> int:
    contrast = np.convolve(strip[:, start:end].std(axis=0), np.hanning(STRIP_HEIGHT // 2), "valid")
    return start + int(contrast.argmin()) + STRIP_HEIGHT // 4

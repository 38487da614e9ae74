"""What one image says: it is stood upright, its lines are read, and the ink that is left over is accounted for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from PIL import Image

from groundkit_core import heartbeat
from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr import ink, remains
from groundkit_core.parsing.ocr.confidence import page_score
from groundkit_core.parsing.ocr.detection import LINE_HEIGHT, Region
from groundkit_core.parsing.ocr.network import Gray
from groundkit_core.parsing.ocr.orientation import Upright, stand_upright
from groundkit_core.parsing.ocr.raster import grey
from groundkit_core.parsing.ocr.recognition import Line, Recognizer
from groundkit_core.parsing.ocr.spans import spans_of, styled
from groundkit_core.parsing.pdf.sheet import Span

_LEGIBLE = 0.5
"""A line read with less certainty is left out, and counts against the page's score."""
_LEGIBLE_SCRAP = 0.8
"""Dirt and ornaments pass for a character or two more easily than for a word."""
_SCRAP = 3
_SURE_STRAY = 0.95
"""What it takes to keep a mark that the detector did not take for text."""
_POOR = 0.5
_BODY_LETTERS = 100
"""About how many lower-case letters, stacked, reach across a page of ordinary print."""
_TINY = 2 / 3
"""Of ordinary print. Above this, a second look would be at nearly the same scale."""
_SQUAT = 1.5
"""Length over height, under which a region is one character and has no direction."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """Places are in the pixels of the upright image."""

    upright: Upright
    spans: list[Span]
    rules: list[Box]
    pictures: list[Box]
    score: float | None


def transcribe(image: Image.Image, language: str, known: Sequence[Region] = ()) -> Transcript:
    """The `known` lines count as well read and get no spans, unless the image lies at an angle to them."""
    recognizer = Recognizer(language)
    gray = ink.dark_on_light(grey(image))
    inked = ink.ink_of(gray)
    letter = ink.letter_height(inked)
    first = _attempt(gray, inked, letter, known, recognizer)
    ordinary = min(gray.shape) / _BODY_LETTERS
    if first.score is None or first.score >= _POOR or letter is None or letter > _TINY * ordinary:
        return first
    # Grain or broken strokes may have passed for tiny print. From further away they melt into letters.
    second = _attempt(gray, inked, ordinary, known, recognizer)
    return second if (second.score or 0) > first.score else first


def _attempt(
    gray: Gray, inked: Gray, letter: float | None, known: Sequence[Region], recognizer: Recognizer
) -> Transcript:
    upright = stand_upright(gray, letter, known, recognizer)
    if upright.angle:
        inked = ink.ink_of(upright.gray)
    known = [region for region in upright.regions if region.known]
    found = list(_read((region for region in upright.regions if not region.known), upright.gray, recognizer))
    lines = [line for line in found if _is_legible(line)]
    if not lines and not known:
        blank = ink.is_blank(inked) and not any(region.is_long for region in upright.regions)
        return Transcript(upright, [], [], [], None if blank else 0.0)
    spans = [span for line in lines for span in spans_of(line)]
    em = median([*(span.size for span, _ in spans), *(region.height / LINE_HEIGHT for region in known)])
    left = remains.examine(upright.gray, inked, em, [*known, *(line.region for line in lines)])
    for line in _read(left.strays, upright.gray, recognizer):
        if line.reading.certainty >= _SURE_STRAY and any(map(str.isalnum, line.reading.text)):
            lines.append(line)
            spans += spans_of(line)
    illegible = [line.region for line in found if not _is_legible(line)]
    score = page_score(upright.gray, em, lines, known, illegible, left)
    return Transcript(upright, styled(spans) if spans else [], left.rules, left.pictures, score)


def _is_legible(line: Line) -> bool:
    return line.reading.certainty >= (_LEGIBLE if len(line.reading.text) > _SCRAP else _LEGIBLE_SCRAP)


def _read(regions: Iterable[Region], gray: Gray, recognizer: Recognizer) -> Iterator[Line]:
    for region in sorted(regions, key=lambda region: region.y):
        strips = [(way, way.strip(gray)) for way in _ways_to_read(region)]
        lines = [Line(way, strip, recognizer.read_next(strip)) for way, strip in strips]
        yield max(lines, key=lambda line: line.reading.evidence)
        heartbeat.beat()


def _ways_to_read(region: Region) -> list[Region]:
    """A tall region is a label on its side, which may run up or down, or else a narrow character such as `1`."""
    if region.is_level:
        return [region]
    if region.length < _SQUAT * region.height:
        return [region.level()]
    return [region.level(), region, region.turned(180)]

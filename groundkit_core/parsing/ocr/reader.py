"""Reads one picture of a page: stands it upright, reads its lines, and says how far they can be trusted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
from PIL import Image

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr import ink
from groundkit_core.parsing.ocr.confidence import page_score
from groundkit_core.parsing.ocr.detection import Region
from groundkit_core.parsing.ocr.network import Gray
from groundkit_core.parsing.ocr.orientation import Upright, stand_upright
from groundkit_core.parsing.ocr.raster import MOST_WORKING_PIXELS, grey
from groundkit_core.parsing.ocr.recognition import Reading, Recognizer
from groundkit_core.parsing.ocr.spans import even_out_sizes, spans_of
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.sheet import Sheet, Span

_RENDER_SCALE = 250 / 72
"""Pixels to the point. At 250 dpi, 10-point type is as high in the image as the recogniser wants it."""
_LEGIBLE = 0.5
"""A line read with less certainty is left out, and counts against the page's score."""
_LEGIBLE_SCRAP = 0.8
"""Dirt and ornaments pass for a character or two more easily than for a word."""
_SCRAP = 3


@dataclass(frozen=True, slots=True)
class Transcript:
    """What an image says, in the pixels of its upright form."""

    upright: Upright
    spans: list[Span]
    rules: list[Box]
    pictures: list[Box]
    score: float | None


def read_image(
    image: Image.Image, number: int, width: float, height: float, options: ParseOptions
) -> tuple[Sheet, float | None]:
    """The image's text on a page that is shown `width` by `height`, and the page's `ocr_score`.

    The score is None for a blank page, and 0 for one with ink but nothing legible.
    """
    transcript = transcribe(image, options.ocr_language)
    return _sheet(transcript, number, width, height), transcript.score


def read_pdf_page(data: bytes, number: int, password: str | None, options: ParseOptions) -> tuple[Sheet, float | None]:
    """Render a page, counted from 1, and read it as `read_image` does."""
    try:
        with pypdfium2.PdfDocument(data, password) as pdf:
            pdf.init_forms()
            page = pdf[number - 1]
            width, height = page.get_size()
            scale = min(_RENDER_SCALE, math.sqrt(MOST_WORKING_PIXELS / (width * height)))
            image = page.render(scale=scale, grayscale=True).to_pil().copy()
    except pypdfium2.PdfiumError as error:
        raise DocumentError(f"page {number} is damaged and cannot be drawn; export the PDF again ({error})") from error
    return read_image(image, number, width, height, options)


def transcribe(image: Image.Image, language: str) -> Transcript:
    recognizer = Recognizer(language)
    gray = ink.dark_on_light(grey(image))
    inked = ink.ink_of(gray)
    letter = ink.letter_height(inked)
    upright = stand_upright(gray, letter, recognizer)
    if upright.angle:
        inked = ink.ink_of(upright.gray)
    spans: list[Span] = []
    readings = []
    for region, strip, reading in _read_lines(upright.regions, upright.gray, recognizer):
        readings.append((region, reading))
        if reading.certainty >= (_LEGIBLE if len(reading.text) > _SCRAP else _LEGIBLE_SCRAP):
            spans += spans_of(region, strip, reading)
    spans = even_out_sizes(spans)
    if not spans:
        return Transcript(upright, [], [], [], None if ink.is_blank(inked) else 0.0)
    letter = sorted(span.size for span in spans)[len(spans) // 2] / 2
    rules, pictures = ink.drawings(inked, letter, [(s.left, s.top, s.right, s.bottom) for s in spans])
    return Transcript(upright, spans, rules, pictures, page_score(readings, inked, letter, pictures))


def _read_lines(regions: list[Region], gray: Gray, recognizer: Recognizer) -> Iterator[tuple[Region, Gray, Reading]]:
    for found in sorted(regions, key=lambda region: region.y):
        ways = [found]
        if not found.is_level:
            ways = [found, found.turned(180)] if found.is_long else [found.level()]
            if found.is_long and found.length < 5 * found.height:
                ways.append(found.level())
        strips = [way.strip(gray) for way in ways]
        readings = [recognizer.read_next(strip) for strip in strips]
        yield max(zip(ways, strips, readings, strict=True), key=lambda way: way[2].certainty)
        heartbeat.beat()


def _sheet(transcript: Transcript, number: int, width: float, height: float) -> Sheet:
    """Lay the transcript on the page, centre on centre."""
    upright = transcript.upright
    across, down = width / upright.original_size[0], height / upright.original_size[1]
    if upright.turn % 180:
        width, height, across, down = height, width, down, across
    rows, columns = upright.gray.shape

    def on_page(box: Box) -> Box:
        left, right = (min(max(width / 2 + (x - columns / 2) * across, 0.0), width) for x in box[::2])
        top, bottom = (min(max(height / 2 + (y - rows / 2) * down, 0.0), height) for y in box[1::2])
        return left, top, right, bottom

    spans = [
        Span(span.text, *on_page((span.left, span.top, span.right, span.bottom)), span.size * down, angle=span.angle)
        for span in transcript.spans
    ]
    rules, pictures = list(map(on_page, transcript.rules)), list(map(on_page, transcript.pictures))
    return Sheet(number, width, height, spans, rules, pictures=pictures, turn=upright.turn)

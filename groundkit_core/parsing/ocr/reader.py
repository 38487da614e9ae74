"""A picture of a page, or a page of a PDF, as a sheet of text with a score."""

import math
from dataclasses import replace

import pypdfium2
from PIL import Image

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Box
from groundkit_core.parsing.ocr.detection import LINE_HEIGHT, Region
from groundkit_core.parsing.ocr.raster import MOST_WORKING_PIXELS
from groundkit_core.parsing.ocr.transcript import Transcript, transcribe
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.boxes import shared_area
from groundkit_core.parsing.pdf.sheet import Sheet, Span

_RENDER_SCALE = 250 / 72
"""Pixels to the point. At 250 dpi, 10-point type is as high in the image as the recogniser wants it."""
_LARGEST_KNOWN = 16.0
"""Points. Larger text may be a watermark, with print beneath it."""


def read_image(
    image: Image.Image, number: int, width: float, height: float, options: ParseOptions
) -> tuple[Sheet, float | None]:
    """The image's text on a page that is shown `width` by `height`, and the page's `ocr_score`.

    The score is None for a blank page, and 0 for one with ink but nothing legible.
    """
    transcript = transcribe(image, options.ocr_language)
    return _sheet(transcript, number, width, height), transcript.score


def read_pdf_page(
    data: bytes, number: int, password: str | None, options: ParseOptions, layer: Sheet | None = None
) -> tuple[Sheet, float | None]:
    """Render a page, counted from 1, and read it as `read_image` does. What a sound `layer` has may be left out."""
    try:
        with pypdfium2.PdfDocument(data, password) as pdf:
            pdf.init_forms()
            page = pdf[number - 1]
            width, height = page.get_size()
            scale = min(_RENDER_SCALE, math.sqrt(MOST_WORKING_PIXELS / (width * height)))
            image = page.render(scale=scale, grayscale=True).to_pil().copy()
    except pypdfium2.PdfiumError as error:
        raise DocumentError(f"page {number} is damaged and cannot be drawn; export the PDF again ({error})") from error
    known = _lines_of(layer, image.width / layer.width) if layer and not layer.turn else []
    transcript = transcribe(image, options.ocr_language, known)
    return _sheet(transcript, number, width, height), transcript.score


def _lines_of(layer: Sheet, scale: float) -> list[Region]:
    """Where the detector would find the layer's level text, in an image with `scale` pixels to a point.

    Text over a picture may be a stamp, with print beneath it, so that is read.
    """
    return [
        Region(
            (span.left + span.right) / 2 * scale,
            (span.top + span.bottom) / 2 * scale,
            (span.right - span.left + span.size / 2) * scale,
            LINE_HEIGHT * span.size * scale,
            angle=0,
            known=True,
        )
        for span in layer.spans
        if not span.angle
        and span.size <= _LARGEST_KNOWN
        and span.right > span.left
        and not any(shared_area((span.left, span.top, span.right, span.bottom), box) for box in layer.pictures)
    ]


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

    def placed(span: Span) -> Span:
        left, top, right, bottom = on_page((span.left, span.top, span.right, span.bottom))
        return replace(span, left=left, top=top, right=right, bottom=bottom, size=span.size * down)

    spans = list(map(placed, transcript.spans))
    rules, pictures = list(map(on_page, transcript.rules)), list(map(on_page, transcript.pictures))
    return Sheet(number, width, height, spans, rules, pictures=pictures, turn=upright.turn)

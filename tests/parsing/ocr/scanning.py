"""Pictures of pages, drawn in a font that comes with reportlab."""

import io
from pathlib import Path

import reportlab
from PIL import Image, ImageDraw, ImageFont

from groundkit_core.parsing.ocr import read_image
from groundkit_core.parsing.options import ParseOptions

FONTS = Path(reportlab.__file__).parent / "fonts"
PROSE = (
    "The harbour was closed all winter",
    "because the northern wall had fallen.",
    "Ships waited at the river mouth",
    "until the masons finished in spring.",
)


def write(image, place, text, size=28, fill="black", bold=False):
    font = ImageFont.truetype(FONTS / ("VeraBd.ttf" if bold else "Vera.ttf"), size)
    ImageDraw.Draw(image).text(place, text, fill, font)


def scan(lines=PROSE, mode="L", paper="white", ink="black"):
    image = Image.new(mode, (640, 80 + 44 * len(lines)), paper)
    for row, line in enumerate(lines):
        write(image, (40, 40 + 44 * row), line, fill=ink)
    return image


def read(image, **options):
    """The sheet, in the image's pixels, and its score."""
    return read_image(image, 1, *image.size, ParseOptions(**options))


def texts(sheet):
    return tuple(span.text for span in sorted(sheet.spans, key=lambda span: (round(span.top / 20), span.left)))


def saved(image, format, **settings):
    file = io.BytesIO()
    image.save(file, format, **settings)
    return file.getvalue()

"""Drawing a page or a part of one in a child process: for the vision model, a reviewer or the inspector."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Box
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.sources.origin import Origin, blaming_the_document, read_origin

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2048
"""Pixels. OpenAI scales a larger image down to this."""
_MOST_PIXELS_A_POINT = 3.0
_PADDING = 0.005
"""Of the page's shorter side, around a box."""
_INK = 24
_LEAST_INK = 0.001
_LARGEST_PNG = 1 << 20
_BITMAPS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")


@dataclass(frozen=True, slots=True)
class View:
    """A whole page, a box on it, or an image that the file embeds."""

    page: int | None = None
    box: Box | None = None
    image: str | None = None


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    media_type: str
    width: int
    height: int
    digest: str
    """Of the pixels."""
    is_plain: bool
    """Whether it is all of one shade."""


def draw(origin: Origin, options: ParseOptions, views: Sequence[View], side: int = LONGEST_SIDE) -> list[Picture | str]:
    """For each view its picture, of at most `side` pixels each way, or why it cannot be drawn."""
    data, pictures = read_origin(origin, options), list[Picture | str]()
    for view in views:
        try:
            with blaming_the_document(origin.format):
                pictures.append(_encoded(_image(data, origin.format, view, options, side), side))
        except DocumentError:
            pictures.append("it cannot be drawn")
        heartbeat.beat()
    return pictures


def _image(data: bytes, format: str, view: View, options: ParseOptions, side: int) -> "Image":
    if view.image:
        from groundkit_core.parsing.office.media import picture_bytes

        return _bitmap(picture_bytes(data, format, view.image, options), 1, None)
    if format == "pdf" and view.page:
        return _pdf_page(data, view.page, view.box, options, side)
    if format == "image" and view.page:
        return _bitmap(data, view.page, view.box)
    raise DocumentError("its format has no page images")


def _pdf_page(data: bytes, number: int, box: Box | None, options: ParseOptions, side: int) -> "Image":
    import pypdfium2

    from groundkit_core.parsing.pdf.file import PdfFile

    with closing(PdfFile(data, options.passwords)) as file, pypdfium2.PdfDocument(data, file.password) as pdf:
        pdf.init_forms()
        page = pdf[number - 1]
        width, height = page.get_size()
        left, top, right, bottom = _padded(box, width, height)
        scale = min(_MOST_PIXELS_A_POINT, side / max(right - left, bottom - top))
        image: Image = page.render(scale=scale, crop=(left, height - bottom, width - right, top)).to_pil()
        return image.convert("RGB")


def _bitmap(data: bytes, number: int, box: Box | None) -> "Image":
    from PIL import Image

    from groundkit_core.parsing.image import page_frames, shown_frame
    from groundkit_core.parsing.ocr.raster import grey

    with Image.open(io.BytesIO(data), formats=_BITMAPS) as file:
        page = shown_frame(file, page_frames(file)[number - 1])
    page = page.crop(_padded(box, *page.size))
    if page.mode == "F" or page.mode.startswith("I"):
        page = Image.fromarray(grey(page))
    return Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA")).convert("RGB")


def _padded(box: Box | None, width: float, height: float) -> Box:
    room = _PADDING * min(width, height)
    left, top, right, bottom = box or (0, 0, width, height)
    return max(left - room, 0), max(top - room, 0), min(right + room, width), min(bottom + room, height)


def _encoded(image: "Image", side: int) -> Picture:
    image.thumbnail((side, side))
    shades = image.convert("L").histogram()
    paper = shades.index(max(shades))
    ink = sum(count for shade, count in enumerate(shades) if abs(shade - paper) > _INK)
    for format in ("PNG", "JPEG"):
        image.save(file := io.BytesIO(), format, quality=90, compress_level=3)
        if file.tell() <= _LARGEST_PNG:
            break
    digest = hashlib.sha256(f"{image.size}".encode() + image.tobytes()).hexdigest()
    return Picture(file.getvalue(), f"image/{format.lower()}", *image.size, digest, ink < _LEAST_INK * sum(shades))

"""PNG, JPEG, TIFF, WebP and BMP files, read by OCR."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator
from dataclasses import replace

from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing.confidence import doubts
from groundkit_core.parsing.document import Element, Page, ParsedDocument, Tier
from groundkit_core.parsing.metadata import iso_date
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.layout import lay_out
from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.triage import Flag

MOST_PIXELS = 150_000_000
"""In one page: more than A0 at 300 dpi."""
MOST_PAGES = 10_000

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")
_PAGE_SIDE = 612.0
"""Layout reasons in points, and the resolution that an image declares is often made up. So the shorter side of
every image is taken to be as wide as a letter page."""
_NEW_SUBFILE_TYPE = 254
_PREVIEW_OR_MASK = 0b101
_TOO_LARGE = f"the image has more than {MOST_PIXELS:,} pixels; scan it at a lower resolution, or cut it up"


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    """Each page of a TIFF is a page; of any other file only the first frame is. Boxes are in pixels."""
    with _decoding():
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        _require_few_pixels(image)  # To find a PNG's date, Pillow decodes it.
        frames = page_frames(image)
        date = _date_taken(image)
        animated = image.format != "TIFF" and image.format != "MPO" and getattr(image, "is_animated", False)
    notes = ("frames of the animation after the first left out",) if animated else ()
    pictures = (shown_frame(image, frame) for frame in frames)
    if not options.ocr:
        unread = (
            Page(number, Tier.OCR, 0.0, flags=("is an image, and OCR is off",), width=shown.width, height=shown.height)
            for number, shown in enumerate(pictures, 1)
        )
        return ParsedDocument(format, (), tuple(unread), date=date, notes=notes)
    return replace(_read(pictures, format, options), date=date, notes=notes)


def _read(pictures: Iterator[Image.Image], format: str, options: ParseOptions) -> ParsedDocument:
    from groundkit_core.parsing.ocr import read_image

    sheets: list[Sheet] = []
    pages: list[Page] = []
    for number, picture in enumerate(pictures, 1):
        width, height = picture.size
        points = _PAGE_SIDE / min(width, height)
        sheet, score = read_image(picture, number, width * points, height * points, options)
        sheets.append(sheet)
        flags = (Flag.NO_TEXT.value,) if score is not None and not sheet.spans else ()
        pages.append(Page(number, Tier.OCR, ocr_score=score, flags=flags, width=width, height=height))
    arranged = lay_out(sheets)
    scored = (
        replace(
            page,
            layout_score=layout.layout_score,
            table_score=layout.table_score,
            flags=page.flags + doubts(layout.layout_score, layout.table_score),
        )
        for page, layout in zip(pages, arranged.pages, strict=True)
    )
    return ParsedDocument(format, tuple(_in_pixels(element, pages) for element in arranged.elements), tuple(scored))


def _in_pixels(element: Element, pages: list[Page]) -> Element:
    if element.box is None or element.page is None:
        return element
    page = pages[element.page - 1]
    left, top, right, bottom = (
        round(edge * min(page.width or 0, page.height or 0) / _PAGE_SIDE, 1) for edge in element.box
    )
    return replace(element, box=(left, top, right, bottom))


def page_frames(image: Image.Image) -> list[int]:
    """The frames that are pages. A TIFF may also hold previews and masks."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return [0]
    frames = []
    for frame, _ in enumerate(ImageSequence.Iterator(image)):
        if frame == MOST_PAGES:
            raise DocumentError(f"the TIFF has more than {MOST_PAGES:,} pages; split it")
        if not image.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            frames.append(frame)
    image.seek(0)
    return frames or [0]


def shown_frame(image: Image.Image, frame: int) -> Image.Image:
    """One frame, turned as a viewer shows it."""
    heartbeat.beat()
    with _decoding():
        image.seek(frame)
        _require_few_pixels(image)
        return ImageOps.exif_transpose(image)


def _require_few_pixels(image: Image.Image) -> None:
    if image.width * image.height > MOST_PIXELS:
        raise DocumentError(_TOO_LARGE)


def _date_taken(image: Image.Image) -> str | None:
    taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    return iso_date(taken[:10].replace(":", "-")) if isinstance(taken, str) else None


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    """Silence Pillow's warnings, and report its many kinds of error as what they are: a fault of the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError as error:
        raise DocumentError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise DocumentError("not a readable PNG, JPEG, TIFF, WebP or BMP image; save it again as one") from error
    except (OSError, SyntaxError, ValueError, TypeError, KeyError, EOFError, struct.error) as error:
        raise DocumentError(f"the image is damaged or cut short ({error}); save or scan it again") from error

"""An open PDF: its lock, properties, bookmarks, images and looks, all of which liteparse leaves out."""

import ctypes
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import starmap
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.boxes import intersection, union
from groundkit_core.parsing.pdf.sheet import Bookmark, Sheet

if TYPE_CHECKING:
    from PIL.Image import Image

DEEPEST_FORM = 8
"""Forms within forms that are searched for images."""
_LONGEST_SIDE = 20_000
"""Pixels."""
_UNIT_SQUARE = (0.0, 0.0, 1.0, 1.0)
_IMAGE_OBJECT = re.compile(rb"/Subtype\s*/Image\b")
"""The dictionary of a stream is never compressed or encrypted, so the file's bytes show its images."""


class PdfFile:
    """Raises `DocumentError` if the file is damaged, or locked with none of `passwords`."""

    def __init__(self, data: bytes, passwords: Sequence[str] = ()) -> None:
        self._document, self.password = _unlocked(data, passwords)
        self.data = data
        self.page_count = len(self._document)
        self.image_count = len(_IMAGE_OBJECT.findall(data))
        self.hyphens: set[tuple[str, int]] = set()
        """The fonts and codes that have proved to be hyphens, so that no page is loaded to ask again."""

    def close(self) -> None:
        self._document.close()

    def property(self, name: str) -> str:
        """An entry of the information dictionary, such as `Title`; empty if it is missing or is not text."""
        try:
            return str(self._document.get_metadata_value(name))
        except UnicodeDecodeError:
            return ""

    def bookmarks(self) -> list[Bookmark]:
        found = []
        for entry in self._document.get_toc():
            destination = entry.get_dest()
            index = destination.get_index() if destination else None
            try:
                if index is not None:
                    found.append(Bookmark(entry.get_title(), entry.level + 1, index + 1))
            except UnicodeDecodeError:
                continue
        return found

    def page(self, sheet: Sheet) -> AbstractContextManager[pdfium.PdfPage]:
        """Loading a page costs half as much as reading its text."""
        return closing(self._document[sheet.number - 1])

    def images(self, sheet: Sheet) -> list[Box]:
        """Where images are drawn on a sheet."""
        with self.page(sheet) as page:
            placed = _image_bounds(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, DEEPEST_FORM)
            boxes = starmap(sheet_matrix(page, sheet).on_rect, placed)
            return [shown for box in boxes if (shown := intersection(box, (0, 0, sheet.width, sheet.height)))]

    def picture(self, sheet: Sheet, scale: float) -> "Image":
        """The sheet in shades of grey, at `scale` pixels to a point."""
        with self.page(sheet) as page:
            if max(page.get_size()) * scale > _LONGEST_SIDE:  # The page's boxes contradict each other.
                raise pdfium.PdfiumError("the page is too large to draw")
            image: Image = page.render(scale=scale, rotation=-sheet.turn % 360, grayscale=True).to_pil().copy()
            return image


def _unlocked(data: bytes, passwords: Sequence[str]) -> tuple[pdfium.PdfDocument, str | None]:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password), password
        except pdfium.PdfiumError as error:
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise DocumentError(_fault(data, error.err_code)) from error
    advice = "none of the configured passwords opens it; add the right one" if passwords else "add it"
    raise DocumentError(f"the PDF needs a password: {advice} to the passwords in the settings", lacks="password")


def _fault(data: bytes, code: int | None) -> str:
    if code == raw.FPDF_ERR_SECURITY:
        return "the PDF is protected by a certificate or by rights management; save a copy without the protection"
    if b"%PDF-" not in data[:1024]:
        return "the file is not a PDF, as it lacks the PDF header; check what it is and rename or replace it"
    if b"%%EOF" not in data[-2048:]:
        return "the PDF is cut off before its end, as after a broken download; fetch or copy it again"
    return "the PDF is damaged or has no pages; save or download it again"


def _image_bounds(parent: Any, count: Callable[..., int], child: Callable[..., Any], depth: int) -> Iterator[Box]:
    """The bounds of the images in a page or form, in its own coordinates."""
    for index in range(count(parent)):
        drawn = child(parent, index)
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            yield from _placed(drawn, [_UNIT_SQUARE])
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth:
            yield from _placed(
                drawn, _image_bounds(drawn, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, depth - 1)
            )


def _placed(drawn: Any, contents: Iterable[Box]) -> Iterator[Box]:
    """What shows of an object's contents, once they are moved to its place and cropped."""
    for bounds in contents:
        shown: Box | None = _matrix(drawn).on_rect(*bounds)
        clip = raw.FPDFPageObj_GetClipPath(drawn)
        for path in range(raw.FPDFClipPath_CountPaths(clip)):
            corners = [_corner(clip, path, at) for at in range(raw.FPDFClipPath_CountPathSegments(clip, path))]
            shown = intersection(shown, union(corners)) if shown and corners else shown
        if shown:
            yield shown


def _corner(clip: Any, path: int, index: int) -> Box:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
    return x.value, y.value, x.value, y.value


def _matrix(drawn: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def sheet_matrix(page: pdfium.PdfPage, sheet: Sheet) -> pdfium.PdfMatrix:
    """From the page's own coordinates to the sheet's, whatever its rotation and its crop box."""
    left, bottom, right, top = page.get_bbox()
    width, height = max(right - left, 1.0), max(top - bottom, 1.0)
    matrix = pdfium.PdfMatrix(1 / width, 0, 0, -1 / height, -left / width, top / height)  # Onto the unit square.
    for _ in range((page.get_rotation() - sheet.turn) % 360 // 90):
        matrix = matrix.multiply(pdfium.PdfMatrix(0, 1, -1, 0, 1, 0))
    return matrix.scale(sheet.width, sheet.height)

"""Whether a page's text layer can be trusted, decided without OCR and, for most pages, without rendering them."""

from dataclasses import dataclass
from enum import StrEnum

from groundkit_core.parsing.legibility import spelling_score, text_score
from groundkit_core.parsing.pdf.boxes import area, gaps
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.layout.furniture import MARGIN
from groundkit_core.parsing.pdf.layout.markers import CAPTION
from groundkit_core.parsing.pdf.sheet import Sheet, characters

GARBLED = 0.6
"""A text layer that scores less is read again by OCR."""
UNSOUND = 0.9
"""The same for a layer that lies over a scan: it is someone's OCR, which ours may better."""
LARGE_PICTURES = 0.12
"""The share of the page from which pictures may hold text of their own. A logo takes less."""
SCAN = 0.8
MANY_CURVES = 150
"""From here on, the curves on a page may be letters drawn as outlines."""
MUCH_PRINT, LITTLE_PRINT, UNREAD_SHARE = 400, 100, 0.2
"""Much print in pictures is worth OCR, little is not, and between them it goes by its ratio to the page's text."""
LEAST_TEXT = 80
"""Characters. A stamp or a title has fewer."""
SPECKS = 0.002
"""The share of a blank scan that dust may cover."""
VOID = 90.0
"""Points of height without text, where a picture may be."""


class Flag(StrEnum):
    """Why the text layer could not settle a page."""

    DAMAGED = "is damaged and cannot be read"
    NO_TEXT = "has ink but no text"
    GARBLED = "has a garbled text layer"
    UNREAD_PRINT = "has print that its text layer lacks"
    ILLEGIBLE_PRINT = "has print in a picture that is left out, as OCR reads it poorly"


@dataclass(frozen=True, slots=True)
class Finding:
    score: float | None
    """How much of the page's text the layer gives soundly. A blank page has no score."""
    flag: Flag | None = None


def add_images(file: PdfFile, sheet: Sheet) -> None:
    """Add the page's images to its pictures. Where a file has few, only pages with room for one are searched."""
    if not sheet.spans or (file.image_count and (4 * file.image_count >= file.page_count or _has_void(sheet))):
        sheet.pictures += file.images(sheet)


def _has_void(sheet: Sheet) -> bool:
    """Whether text skips a stretch of the page, or all of its lower half."""
    ends = [(0.0, 0.05 * sheet.height), (sheet.height / 2 + VOID, sheet.height / 2 + VOID)]
    return bool(gaps([*ends, *((span.top, span.bottom) for span in sheet.spans)], VOID))


def legibility(sheet: Sheet, spelling: bool = True) -> float:
    """A private-use character that opens a span on its own is a bullet or a tick box, not garble."""
    text = " ".join([span.text for span in sheet.spans])
    if not text.isascii() and characters(sheet.spans) > 5 * len(sheet.spans):
        text = " ".join([span.text[1:] if span.text[1:2] in " " else span.text for span in sheet.spans])
    scores = (text_score(text), spelling_score(text) if spelling else None)
    return min((score for score in scores if score is not None), default=1.0)


def is_bare(sheet: Sheet) -> bool:
    """Whether there is no more text than a running header and footer, with a stamp or a title.

    A caption says that the rest of the page is a figure, and not a scan.
    """
    if any(CAPTION.match(span.text) for span in sheet.spans):
        return False
    body = (span for span in sheet.spans if MARGIN * sheet.height < span.top < (1 - MARGIN) * sheet.height)
    return characters(body) < LEAST_TEXT and characters(sheet.spans) < MUCH_PRINT


def examine(file: PdfFile, sheet: Sheet) -> Finding:
    score = legibility(sheet)
    page = max(sheet.width * sheet.height, 1.0)
    pictured = sum(map(area, sheet.pictures)) / page
    if score < (UNSOUND if pictured >= SCAN else GARBLED):
        return Finding(score, Flag.GARBLED)
    if score < 1 and pictured < SCAN:  # Code, references and formulas are spelt oddly, but are sound.
        score = legibility(sheet, spelling=False)
    if sheet.spans and pictured < LARGE_PICTURES and len(sheet.pictures) < MANY_CURVES:
        return Finding(score)
    from groundkit_core.parsing.pdf.ink import unread_ink  # Pillow is loaded only for a page that needs a look.

    ink = unread_ink(file, sheet)
    if not sheet.spans:
        return Finding(0.0, Flag.NO_TEXT) if ink.characters or ink.share > SPECKS else Finding(None)
    read = characters(sheet.spans)
    unread = max(ink.characters, ink.blurred) if is_bare(sheet) else ink.characters
    if unread >= min(MUCH_PRINT, max(UNREAD_SHARE * read, LITTLE_PRINT)):
        return Finding(score * read / (read + unread), Flag.UNREAD_PRINT)
    return Finding(score * (1 - unread / (max(read, MUCH_PRINT) + unread)))

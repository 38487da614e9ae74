"""The three cases that a vision model may be asked about: a page that OCR read, a figure without a caption, and a table
whose structure is ambiguous."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groundkit_core.gates.amendments import Kind
from groundkit_core.parsing.confidence import UNSURE
from groundkit_core.parsing.document import FURNITURE, Box, Element, Label, Page, ParsedDocument, Tier

DRAWN_FORMATS = ("pdf", "image")
"""Those whose pages can be shown as they look."""

_DRAWN = frozenset({Label.TABLE, Label.PICTURE})
_SMALLEST_AREA = 0.03
_SMALLEST_SIDE = 0.08
"""Shares of the page. Logos, icons and signatures take less."""
_LONGEST = 6
"""Times as long as it is broad. Rules and banners are longer."""
_MARGIN = 0.18
"""The share of the page's height at its top and bottom that letterheads take."""
_REPEATS = 3


@dataclass(frozen=True, slots=True)
class Doubt:
    kind: Kind
    place: int
    """A page's number, or an element's index."""
    page: int | None
    page_score: float | None
    ocr_score: float | None

    def is_open(self, vision_below: float, hold_below: float) -> bool:
        """A page that is read again whole, or is held, needs no look at its parts."""
        is_poorly_scanned = self.ocr_score is not None and self.ocr_score < vision_below
        if self.kind is Kind.PAGE:
            return is_poorly_scanned
        return not is_poorly_scanned and (self.page_score is None or self.page_score >= hold_below)


def doubts_of(document: ParsedDocument) -> Iterator[Doubt]:
    """Whatever the thresholds, so that changing them parses nothing."""
    pages = {page.number: page for page in document.pages}
    if document.format in DRAWN_FORMATS:
        for page in document.pages:
            if page.number and (score := _ocr_score(page)) is not None:
                yield Doubt(Kind.PAGE, page.number, page.number, page.score, score)
    elements = document.elements
    drawn = [(index, element) for index, element in enumerate(elements) if element.label in _DRAWN]
    seen = Counter(_look(element) for _, element in drawn if element.label is Label.PICTURE)
    for index, element in drawn:
        page = pages.get(element.page) or Page(None, Tier.STRUCTURE)
        box = element.box if document.format in DRAWN_FORMATS else None
        if element.label is Label.TABLE:
            is_doubt = box is not None and element.score is not None and element.score < UNSURE
        else:
            is_figure = not element.text.strip() if element.image else box is not None and _is_figure(box, page)
            is_doubt = is_figure and seen[_look(element)] < _REPEATS and not _has_caption(elements, index)
        if is_doubt:
            kind = Kind.TABLE if element.label is Label.TABLE else Kind.FIGURE
            yield Doubt(kind, index, element.page, page.score, _ocr_score(page))


def _ocr_score(page: Page) -> float | None:
    """Where OCR found ink and no text at all, as in a photograph, it has scored nothing."""
    return (
        0.0 if page.tier is Tier.OCR and page.ocr_score is None and page.score == 0 and page.flags else page.ocr_score
    )


def _look(picture: Element) -> object:
    """A picture that is the same in this on several pages is part of their design."""
    return picture.image or (picture.text, picture.box and tuple(round(side) for side in picture.box))


def _is_figure(box: Box, page: Page) -> bool:
    width, height = page.width or 1, page.height or 1
    across, down = box[2] - box[0], box[3] - box[1]
    in_margin = box[3] < _MARGIN * height or box[1] > (1 - _MARGIN) * height
    return (
        across * down >= _SMALLEST_AREA * width * height
        and min(across, down) >= max(_SMALLEST_SIDE * min(width, height), max(across, down) / _LONGEST)
        and not in_margin
    )


def _has_caption(elements: Sequence[Element], index: int) -> bool:
    """The panels of one figure share its caption."""
    for step in (-1, 1):
        at = index + step
        while 0 <= at < len(elements) and elements[at].label in (Label.PICTURE, *FURNITURE):
            at += step
        if (
            0 <= at < len(elements)
            and elements[at].label is Label.CAPTION
            and elements[at].page == elements[index].page
        ):
            beyond = elements[at + step].label if 0 <= at + step < len(elements) else None
            if not (beyond is Label.TABLE and elements[at].text[:3].casefold() == "tab"):
                return True
    return False

"""`ParsedDocument`: what every parser yields, and all that later stages know of a file.

This is a stored format. A new field needs a default, and no field may change its meaning.
"""

from dataclasses import dataclass
from enum import StrEnum

from groundkit_core.parsing.confidence import Confidence, mean
from groundkit_core.parsing.confidence import Grade as Grade

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, from the top left corner of the page as it is shown, in the page's own units."""


class Label(StrEnum):
    """The kinds of element, under Docling's names."""

    TITLE = "title"
    SECTION_HEADER = "section_header"
    TEXT = "text"
    LIST_ITEM = "list_item"
    CODE = "code"
    FORMULA = "formula"
    TABLE = "table"
    PICTURE = "picture"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    PAGE_HEADER = "page_header"
    PAGE_FOOTER = "page_footer"


HEADINGS = frozenset({Label.TITLE, Label.SECTION_HEADER})
FURNITURE = frozenset({Label.PAGE_HEADER, Label.PAGE_FOOTER})
"""Kept in the parsed document, so that nothing vanishes, and left out of chunks."""


class Tier(StrEnum):
    """What read a page. `STRUCTURE` is for formats that declare their own structure."""

    STRUCTURE = "structure"
    TEXT_LAYER = "text_layer"
    OCR = "ocr"
    MODELS = "models"
    VISION = "vision"
    REVIEW = "review"


@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell. Rows and columns count from 0; a merged cell appears once, and empty ones may be left out."""

    text: str
    row: int
    column: int
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    """True in the rows that name the columns."""


@dataclass(frozen=True, slots=True)
class Element:
    """One block of a document. Its text is plain: no Markdown, no HTML."""

    label: Label
    text: str = ""
    """Empty for a table. For a picture, its alternative text or the words drawn in it."""
    level: int = 0
    """A heading's rank from 1, or a list item's depth from 0. A title has 0."""
    marker: str = ""
    """An ordered list item's number as written, such as `3.` or `(b)`; empty for a bullet."""
    cells: tuple[Cell, ...] = ()
    page: int | None = None
    """From 1. A slide or a sheet is a page; flowing formats have none."""
    box: Box | None = None
    continues: bool = False
    """This paragraph or table goes on from the last one with its label, across a page or column break."""
    score: float | None = None
    """For a table, how certain its structure is."""
    image: str | None = None
    """For a picture that an Office or OpenDocument file embeds, the name of the part that holds it."""
    generated: bool = False
    """A vision model wrote this. No parser sets it."""


@dataclass(frozen=True, slots=True)
class Page:
    """How far one page's reading can be trusted. Scores run from 0 to 1, and are None where they do not apply.

    A format without pages has a single entry, whose number is None.
    """

    number: int | None
    tier: Tier
    parse_score: float | None = None
    layout_score: float | None = None
    table_score: float | None = None
    ocr_score: float | None = None
    flags: tuple[str, ...] = ()
    """Why the first tier could not settle the page, as phrases for a person, such as `has ink but no text`."""
    width: float | None = None
    height: float | None = None

    @property
    def score(self) -> float | None:
        """That of the characters, or half way from 1 to that of the structure if this is less.

        So neat layout mends no garble, and doubt about structure alone never takes sound text under 0.5.
        """
        characters = [s for s in (self.parse_score, self.ocr_score) if s is not None]
        structure = [(1 + s) / 2 for s in (self.layout_score, self.table_score) if s is not None]
        return min(characters + structure, default=None)

    @property
    def confidence(self) -> Confidence:
        return Confidence.of_page(self.parse_score, self.layout_score, self.table_score, self.ocr_score)


@dataclass(frozen=True, slots=True)
class ParsedDocument:
    """A flat list of elements in reading order, with confidence per page. It depends on the bytes alone.

    A caption stands directly before or after its table or picture.
    """

    format: str
    elements: tuple[Element, ...]
    pages: tuple[Page, ...] = ()
    title: str | None = None
    date: str | None = None
    """A declared or creation date in ISO form, as exact as it is known: `2025`, `2025-11` or `2025-11-03`."""
    notes: tuple[str, ...] = ()
    """What was left out on purpose, such as `2 hidden sheets left out`."""

    @property
    def score(self) -> float | None:
        return mean(page.score for page in self.pages)

    @property
    def confidence(self) -> Confidence:
        return Confidence.of_document([page.confidence for page in self.pages])

    @property
    def grade(self) -> Grade:
        return Grade.of(self.score)

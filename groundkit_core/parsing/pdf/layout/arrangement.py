"""A document's sheets as elements: each page is laid out alone, then what spans pages is settled."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundkit_core import heartbeat
from groundkit_core.parsing.document import Element, Label
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.body import body_styles
from groundkit_core.parsing.pdf.layout.breaks import link_continuations
from groundkit_core.parsing.pdf.layout.furniture import find_furniture
from groundkit_core.parsing.pdf.layout.hyphens import Speller
from groundkit_core.parsing.pdf.layout.levels import set_levels
from groundkit_core.parsing.pdf.layout.page import PageLayout, lay_out_page
from groundkit_core.parsing.pdf.layout.roles import code_text, label_lists
from groundkit_core.parsing.pdf.sheet import Bookmark, Sheet

TITLE_SIZE = 1.15
"""How much larger than every other heading a title is."""


@dataclass(frozen=True, slots=True)
class Arrangement:
    elements: list[Element]
    pages: list[PageLayout]
    """One for each sheet, with its scores."""


def lay_out(sheets: Sequence[Sheet], bookmarks: Sequence[Bookmark] = ()) -> Arrangement:
    """The elements, in reading order, of a document whose pages are `sheets`. Every span is in exactly one."""
    pages = []
    for sheet, furniture, body in zip(sheets, find_furniture(sheets), body_styles(sheets), strict=True):
        pages.append(lay_out_page(sheet, furniture, body))
        heartbeat.beat()
    blocks = [block for page in pages for block in page.blocks]
    _label_title(blocks)
    set_levels(blocks, bookmarks)
    link_continuations(blocks)
    label_lists(blocks)
    speller = Speller([block.text for block in blocks])
    return Arrangement([_element(block, page, speller) for page in pages for block in page.blocks], pages)


def _label_title(blocks: Sequence[Block]) -> None:
    """The title is a heading of the first page that is clearly the largest of the document."""
    headings = sorted((b for b in blocks if b.label is Label.SECTION_HEADER), key=lambda block: -block.style.size)
    if len(headings) > 1 and headings[0].page == 1 and headings[0].style.size >= TITLE_SIZE * headings[1].style.size:
        headings[0].label = Label.TITLE


def _element(block: Block, page: PageLayout, speller: Speller) -> Element:
    text = block.text
    if block.lines:
        text = code_text(block) if block.label is Label.CODE else speller.unwrap(text)
    box = page.shown(block)
    return Element(
        block.label, text, block.level, block.marker, block.cells, block.page, box, block.continues, block.score
    )

"""The levels of a document's headings, from its bookmarks and tags, or else from their numbers and their type."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.headings import LONGEST_HEADING
from groundkit_core.parsing.pdf.layout.markers import DIVISION, SECTION_NUMBER
from groundkit_core.parsing.pdf.sheet import Bookmark

DEEPEST_LEVEL = 6
_DIVISION_RANKS = {"part": 3, "book": 3, "title": 3, "teil": 3, "partie": 3, "parte": 3, "exhibit": 3}
_DIVISION_RANKS |= {"section": 1, "note": 1}
_USUAL_DIVISION_RANK = 2
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


@dataclass(frozen=True, slots=True)
class _Standing:
    """What decides whether one heading lies under another."""

    declared: int
    """The level that a bookmark or a tag gives it, or 0."""
    series: str
    """The same for headings that are counted together, such as `chapter` or `#.#`; empty without a number."""
    division: int
    """Higher for a part than for a chapter, and 0 for a heading that names no division."""
    prominence: tuple[float, ...]

    def contains(self, other: "_Standing") -> bool:
        if other.declared:
            return 0 < self.declared < other.declared
        if self.declared:
            return not (self.series and self.series == other.series)
        if self.series.startswith("#") and other.series.startswith("#"):
            return len(self.series) < len(other.series)
        if self.division and other.division:
            return self.division > other.division
        if self.division:
            return self.prominence[0] >= 0.75 * other.prominence[0]
        if other.division > 1:
            return False
        return self.prominence > other.prominence


def set_levels(blocks: Sequence[Block], bookmarks: Sequence[Bookmark]) -> None:
    """Give each heading its depth among the headings that are open, so that no level is skipped."""
    declared = _bookmarked(blocks, bookmarks)
    trust_tags = not declared
    open_headings: list[_Standing] = []
    for block in blocks:
        if block.label is not Label.SECTION_HEADER:
            continue
        standing = _standing(block, block.lines[0].main.rank if trust_tags else declared.get(block, 0))
        if standing.division and not standing.declared:
            peer = next((i for i, other in enumerate(open_headings) if other.series == standing.series), None)
            del open_headings[len(open_headings) if peer is None else peer :]
        while open_headings and not open_headings[-1].contains(standing):
            open_headings.pop()
        open_headings.append(standing)
        block.level = min(len(open_headings), DEEPEST_LEVEL)


def _standing(block: Block, declared: int) -> _Standing:
    style, series, division = block.style, "", 0
    if named := DIVISION.match(block.text):
        series = named[1].casefold()
        division = _DIVISION_RANKS.get(series, _USUAL_DIVISION_RANK)
    elif number := SECTION_NUMBER.match(block.text):
        series = "#" * (number[1].count(".") + 1) if number[1][-1].isdigit() else "letter"
    size = round(style.size) if style.font else 4 * round(style.size / 4)  # OCR's sizes are rough.
    prominence = (size, style.bold, block.text.isupper(), not style.italic, series.startswith("#"))
    return _Standing(declared, series, division, prominence)


def _bookmarked(blocks: Sequence[Block], bookmarks: Sequence[Bookmark]) -> dict[Block, int]:
    """The level of each block that a bookmark names. Such a block is a heading, however it is set."""
    if not bookmarks:
        return {}
    pages: dict[int, dict[str, Block]] = defaultdict(dict)
    for block in sorted(blocks, key=lambda block: block.label is not Label.SECTION_HEADER):
        if block.label in (Label.SECTION_HEADER, Label.TEXT) and len(block.text) <= LONGEST_HEADING:
            for key in _keys(block.text):
                pages[block.page].setdefault(key, block)
    levels = {}
    for bookmark in bookmarks:
        named = (pages[bookmark.page].get(key) for key in _keys(bookmark.title))
        if (heading := next(filter(None, named), None)) and heading not in levels:
            heading.label = Label.SECTION_HEADER
            levels[heading] = bookmark.level
    return levels


def _keys(title: str) -> list[str]:
    """A title's letters and digits, with and without its number, which bookmarks often leave out."""
    number = DIVISION.match(title) or SECTION_NUMBER.match(title)
    forms = (title, title[number.end() :] if number else "")
    return [key for form in forms if (key := _NOT_ALPHANUMERIC.sub("", form).casefold())]

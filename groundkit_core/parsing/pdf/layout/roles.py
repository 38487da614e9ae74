"""What each paragraph of a page is, headings apart: a caption, a footnote, a list item, code or a formula."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from groundkit_core.parsing.document import FURNITURE, Label
from groundkit_core.parsing.pdf.boxes import near, side_by_side
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.lines import Style
from groundkit_core.parsing.pdf.layout.markers import BULLET, CAPTION, CONTENTS_ENTRY, FOOTNOTE, ORDINAL
from groundkit_core.parsing.pdf.sheet import Sheet, Span

SMALL_PRINT = 0.93
"""Footnotes are set at most this large, relative to the body."""
CAPTION_REACH = 40.0
"""Points between a caption and its table or picture."""
LONGEST_CAPTION, LONGEST_FORMULA, SHORTEST_PROSE = 1000, 200, 80
"""Characters."""
MOST_BULLETS = 200
"""More dots than this on a page are the points of a chart."""
LIST_INDENT = 6.0
"""Points by which a nested list is set in, at the least."""

FLOATS = (Label.TABLE, Label.PICTURE)
_MONOSPACED = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|^(?:cm|sf|ec)tt|nimbusmon|lettergothic", re.I)
_MATH_FONT = re.compile(r"math|^cm(?:mi|sy|ex)|^ms[ab]m|^(?:r?tx|px)(?:mi|sy|ex)|symbol|^mt(?:mi|sy|ex)", re.I)
_EXHIBIT = re.compile(r"(?i:exhibit) \d[\d.-]*:?\s+[A-Z]")
"""A caption over a table or picture, and elsewhere the heading of an attachment."""
_RELATION = re.compile("[=≤≥≈≠∑∫∏∈]")
_WORD = re.compile(r"[^\W\d_]{4,}")


def label_footnotes(blocks: Sequence[Block], sheet: Sheet, body: Style) -> None:
    """Small print at the foot of a column is footnotes if it opens with a note's mark or stands under a short rule."""
    small = [
        block
        for block in blocks
        if block.lines and block.top > sheet.height / 3 and block.lines[0].main.size < SMALL_PRINT * body.size
    ]
    if not small:
        return
    larger = [b for b in blocks if (not b.lines or _is_prose(b, body)) and b.bottom > sheet.height / 3]
    notes: list[Block] = []
    for block in sorted(small, key=lambda block: block.top):
        if CAPTION.match(block.text) or any(b.top > block.top and not side_by_side(b, block) for b in larger):
            continue
        goes_on = any(near(note.box, block.box, body.size) and not side_by_side(note, block) for note in notes)
        opens = (FOOTNOTE.match(block.text) and _WORD.search(block.text)) or _under_short_rule(block, sheet)
        if goes_on or (opens and not _annotates_table(block, blocks)):
            block.label = Label.FOOTNOTE
            notes.append(block)


def _is_prose(block: Block, body: Style) -> bool:
    return len(block.text) > SHORTEST_PROSE and block.lines[0].main.size >= SMALL_PRINT * body.size


def _under_short_rule(block: Block, sheet: Sheet) -> bool:
    return len(block.lines) > 1 and any(
        0 <= block.top - top < 12 and bottom - top < 2 and abs(left - block.left) < 30 < right - left < sheet.width / 3
        for left, top, right, bottom in sheet.rules
    )


def _annotates_table(block: Block, blocks: Sequence[Block]) -> bool:
    return any(other.label is Label.TABLE and near(other.box, block.box, CAPTION_REACH / 2) for other in blocks)


def label_paragraph(block: Block, body: Style) -> None:
    """Label a paragraph that its own text and font show to be a caption, code or a formula."""
    if CAPTION.match(block.text) and len(block.text) < LONGEST_CAPTION and not CONTENTS_ENTRY.search(block.text):
        block.label = Label.TEXT if block.lines[-1].refers else Label.CAPTION
    elif _is_code(block, body):
        block.label = Label.CODE
    elif len(block.text) < LONGEST_FORMULA and _RELATION.search(block.text) and _is_formula(block):
        block.label = Label.FORMULA


def _is_code(block: Block, body: Style) -> bool:
    if block.lines[0].main.font == body.font or not all(_MONOSPACED.search(line.main.font) for line in block.lines):
        return False
    if len(block.lines) == 1 and (block.style.bold or block.style.size > body.size or _has_narrow_spaces(block)):
        return False
    return not _MONOSPACED.search(body.font) and not block.text.startswith(("http", "www."))


def _has_narrow_spaces(block: Block) -> bool:
    """A sentence that merely opens with a word of code has the code's font, but not its wide spaces."""
    span = block.lines[0].main
    return bool(span.spaces) and span.spaces[-1][1] - span.spaces[-1][0] < 0.45 * span.size


def _is_formula(block: Block) -> bool:
    in_words = sum(map(len, _WORD.findall(block.text))) / len(block.text)
    math = any(_MATH_FONT.search(span.font) for line in block.lines for span in line.spans)
    return in_words < (0.4 if math else 0.2)


def join_listings(blocks: Sequence[Block]) -> list[Block]:
    """One block for each listing, which blank lines and indents have broken up."""
    joined: list[Block] = []
    for block in blocks:
        if (
            joined
            and block.label is joined[-1].label is Label.CODE
            and near(joined[-1].box, block.box, CAPTION_REACH / 2)
        ):
            joined[-1] = Block.of([*joined[-1].lines, *block.lines], Label.CODE)
        else:
            joined.append(block)
    return joined


def drawn_bullets(spans: Sequence[Span], sheet: Sheet) -> list[Span]:
    """A span for each small dot that is drawn just before a line. Browsers print their bullets so."""
    dots = [box for box in sheet.pictures if 1.5 < box[2] - box[0] < 8 and abs(box[2] - box[0] - box[3] + box[1]) < 0.5]
    bullets: dict[Span, Span] = {}
    for left, top, right, bottom in dots if len(dots) < MOST_BULLETS else ():
        level = [span for span in spans if span.top < top and bottom < span.bottom and span.right > left - span.size]
        first = min(level, key=lambda span: span.left, default=None)
        if first and 0 < first.left - right < 2 * first.size and first.size > 2 * (right - left):
            bullets[first] = replace(first, text="•", left=left, right=right, spaces=())
    return list(bullets.values())


def code_text(block: Block) -> str:
    """The lines with their indentation, which the page gives as distance."""
    first = block.lines[0]
    advance = max((first.right - first.left) / len(first.text), 1.0)
    return "\n".join(" " * round((line.left - block.left) / advance) + line.text for line in block.lines)


def label_lists(blocks: Sequence[Block]) -> None:
    """Label the paragraphs that open with a bullet or an ordinal, and take it off their text. Indents give depth."""
    indents: list[float] = []
    previous: Block | None = None
    for block in blocks:
        if block.continues and block.lines and previous and previous.label is Label.LIST_ITEM:
            block.label, block.level = Label.LIST_ITEM, previous.level
            continue
        if block.label is Label.TEXT:
            previous = block
        marker = (BULLET.match(block.text) or _ordinal(block.text)) if block.label is Label.TEXT else None
        if marker is None:
            if block.label not in (Label.FOOTNOTE, *FURNITURE) and not (
                indents and block.left > indents[0] + LIST_INDENT
            ):
                indents.clear()
            continue
        left = block.lines[0].left
        while indents and left < indents[-1] - LIST_INDENT:
            indents.pop()
        if indents and left > indents[-1] + 12 * LIST_INDENT:  # The list goes on in the next column.
            indents.clear()
        if not indents or left > indents[-1] + LIST_INDENT:
            indents.append(left)
        block.label, block.level = Label.LIST_ITEM, len(indents) - 1
        block.continues = False
        block.marker, block.text = marker[1] if marker.re is ORDINAL else "", block.text[marker.end() :]


def _ordinal(text: str) -> re.Match[str] | None:
    """`J. R. Smith` begins with initials."""
    marker = ORDINAL.match(text)
    return None if marker and text[0].isupper() and ORDINAL.match(text, marker.end()) else marker


def attach_captions(blocks: list[Block]) -> list[Block]:
    """Move each caption next to the table or picture that it lies closest to."""
    for block, after in pairwise(blocks):
        if after.label in FLOATS and _EXHIBIT.match(block.text) and len(block.text) < LONGEST_CAPTION:
            block.label = Label.CAPTION
    free = [block for block in blocks if block.label in FLOATS]
    for caption in [block for block in blocks if block.label is Label.CAPTION] if free else ():
        candidates = [block for block in free if near(block.box, caption.box, CAPTION_REACH)]
        if not candidates:
            continue
        kind = Label.TABLE if names_table(caption) else Label.PICTURE
        owner = min(candidates, key=lambda block: (block.label is not kind, _distance(block, caption)))
        free.remove(owner)
        blocks.remove(caption)
        blocks.insert(blocks.index(owner) + (caption.bottom > owner.top + CAPTION_REACH / 2), caption)
    return blocks


def names_table(caption: Block) -> bool:
    return caption.text[:3].casefold() == "tab"


def _distance(a: Block, b: Block) -> float:
    return max(a.left - b.right, b.left - a.right, 0) + max(a.top - b.bottom, b.top - a.bottom, 0)

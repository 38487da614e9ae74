"""Which paragraphs are headings: the short ones that are set apart from the text that they introduce."""

import re
from collections.abc import Sequence

from groundkit_core.parsing.dates import iso_date
from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.boxes import side_by_side
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.lines import Style
from groundkit_core.parsing.pdf.layout.markers import (
    BULLET,
    CONTENTS_ENTRY,
    DIVISION,
    ORDINAL,
    SECTION_NUMBER,
    ends_sentence,
)
from groundkit_core.parsing.pdf.sheet import Sheet

MOST_LINES = 3
LONGEST_HEADING = 200
"""Characters."""
ENOUGH = 2.0
"""The evidence that makes a heading. Bold type alone is just enough, and so is a clearly larger size."""
TAGGED = 5.0
"""The evidence of a heading that the file's tags declare."""

_WORD = re.compile(r"[^\W\d_]{2}")
_NOT_A_HEADING = re.compile(
    r"https?:|www\.|\S@\S|^(?:sources?|notes?)\s?:|^\(.*\)$|^/s/|^\*|[=_]{3}|\s=\s", re.I | re.S
)
_FAMILY = re.compile(r"[A-Za-z][a-z]{2,}|[A-Z]+")


def label_headings(blocks: Sequence[Block], sheet: Sheet, body: Style) -> dict[Block, float]:
    """`blocks` are the paragraphs of one page in reading order, and `body` is the style of its running text.

    Returns the evidence for each block that could be a heading.
    """
    weighed = {}
    for index, block in enumerate(blocks):
        if block.label is not Label.TEXT or not _could_head(block):
            continue
        before = blocks[index - 1] if index else None
        after = blocks[index + 1] if index + 1 < len(blocks) else None
        evidence = _type_evidence(block, body, sheet) + _wording_evidence(block)
        evidence += _place_evidence(block, before, after, sheet, body)
        weighed[block] = TAGGED if block.lines[0].main.rank else evidence
        if weighed[block] >= ENOUGH:
            block.label = Label.SECTION_HEADER
    return weighed


def _could_head(block: Block) -> bool:
    text = block.text
    if len(text) > LONGEST_HEADING or len(block.lines) > MOST_LINES + (len(text) < LONGEST_HEADING / 2):
        return False
    if block.lines[-1].refers or block.lines[0].main.angle or not _WORD.search(text) or BULLET.match(text):
        return False
    return not (_NOT_A_HEADING.search(text) or CONTENTS_ENTRY.search(text) or (len(text) < 20 and iso_date(text)))


def _type_evidence(block: Block, body: Style, sheet: Sheet) -> float:
    """How far the type stands out from the body's."""
    style = block.style
    ratio = style.size / body.size
    capitals = block.text.isupper() and len(block.text) > 3
    if not style.font:  # OCR knows no fonts, and only roughly how large they are.
        return 2.5 * (ratio >= 1.35) + 1.0 * (1.12 <= ratio < 1.35) + 1.5 * capitals
    evidence = 3.0 if ratio >= 1.3 else 2.0 if ratio >= 1.14 else 1.0 if ratio >= 1.04 else 0.0
    if ratio < 0.92:
        evidence -= 0.5 if capitals else 1.0 if ratio >= 0.8 else 2.0
    if style.bold and not body.bold and block.lines[0].main.bold:
        evidence += 2.0
    elif _family(style.font) != _family(body.font) or (style.font != body.font and style.italic == body.italic):
        evidence += 1.0
    evidence += 1.0 * (style.italic and not body.italic and not style.bold)
    evidence += 0.5 * (style.color != body.color) + 1.0 * capitals
    return evidence + 1.0 * (evidence < ENOUGH and _underlined(block, sheet))


def _family(font: str) -> str:
    name = _FAMILY.match(font)
    return name[0] if name else font


def _underlined(block: Block, sheet: Sheet) -> bool:
    em = block.style.size
    return any(
        abs(top - block.bottom) < 0.35 * em and abs(left - block.left) < em > abs(right - block.right)
        for left, top, right, _ in sheet.rules
    )


def _wording_evidence(block: Block) -> float:
    """A heading may be numbered, and is seldom a sentence."""
    text = block.text
    number = SECTION_NUMBER.match(text)
    evidence = 0.0
    if DIVISION.fullmatch(text.rstrip(".")):
        return 1.5
    if number and "." in number[1] and text[number.end()].isupper() and len(block.lines) == 1:
        evidence += 1.5
    elif DIVISION.match(text) or (number and "." in number[1]):
        evidence += 1.0
    elif number or _in_title_case(text):
        evidence += 0.5
    if text[0].islower() and not ORDINAL.match(text):
        evidence -= 1.5
    if text[-1] in ",;" or (text[-1] in ".:" and text.count(" ") > (8 if text.isupper() else 3)):
        evidence -= 1.5
    elif text[-1] in ".:" and not text.isupper():
        evidence -= 0.5
    if 2 * sum(map(str.isalpha, text)) < len(text):
        evidence -= 1.0
    return evidence - 0.5 * (len(text) > LONGEST_HEADING / 2)


def _in_title_case(text: str) -> bool:
    words = [word for word in text.split() if len(word) > 3]
    return 0 < len(words) < 10 and all(word[0].isupper() for word in words) and not (text.isupper() or "," in text)


def _place_evidence(block: Block, before: Block | None, after: Block | None, sheet: Sheet, body: Style) -> float:
    """A heading has space above it and its text below it."""
    em = block.style.size
    if after is None:
        return -1.0 if before is None or block.bottom < 0.85 * sheet.height else -3.0
    if _is_running_head(block, before, after, sheet, body):
        return -3.0
    above = block.top - before.bottom if before and before.top < block.top else 2 * em
    below = after.top - block.bottom
    if below < -0.5 * em and side_by_side(block, after):
        return -1.0
    evidence = 0.0
    if before and before.lines and above < 0.25 * em and before.label is not Label.SECTION_HEADER:
        evidence -= 0.5 if ends_sentence(before.text) else 1.5
    if after.lines and after.text[0].islower() and not (ORDINAL.match(after.text) or BULLET.match(after.text)):
        evidence -= 1.5
    if before and before.label is Label.CAPTION and above < em:
        evidence -= 1.5
    if after.lines and after.style == block.style and after.style != body:
        evidence -= 0.0 if len(after.text) < LONGEST_HEADING else 1.5
    elif len(after.text) > 80 and above > 0.5 * em and above >= below - 1 and below < 2.5 * em:
        evidence += 0.5
    return evidence


def _is_running_head(block: Block, before: Block | None, after: Block, sheet: Sheet, body: Style) -> bool:
    """What looks like a running header, but could not be shown to be one, is at least no heading."""
    if block.bottom > 0.93 * sheet.height:
        return True
    kicker = before is None and after.lines and after.style.size > 1.3 * block.style.size
    if kicker and block.bottom < 0.12 * sheet.height and not DIVISION.match(block.text):
        return True
    if block.bottom > 0.085 * sheet.height or block.style.size > 1.7 * body.size:
        return False
    abreast = any(other and abs(other.bottom - block.bottom) < block.style.size / 2 for other in (before, after))
    modest = block.lines[0].spans[0].text.isdigit() or block.style.size < 0.95 * body.size
    return abreast or (modest and not block.style.bold)

"""Finds the headings of a text that has no markup for them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from groundkit_core.parsing.document import Element, Label
from groundkit_core.parsing.metadata import LONGEST_TITLE, iso_date

RULE = re.compile(r"\s*([-=~*_#^+─═])(?: ?\1){2,}")

_LONGEST_HEADING = 80
_MOST_WORDS = 12
_MOST_USES = 2
"""A line that recurs more often, with no text under it, is something like `Back to top`."""
_SHORTEST_PROSE = 60
"""Characters. A bare short line is a heading only above at least this much running text."""

_HASHES = re.compile(r"(#{1,6}) +(.+?)(?: #+)?")
_NUMBER = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? +(?=[^\W\d])")
_DIVISION = re.compile(
    r"(chapter|part|book|section|article|appendix|annex) +(?:\d+|[IVXLC]+|[A-Z])\b|第.{1,4}([章節节])", re.I
)
_NOT_A_HEADING = re.compile(
    r"[.,;:。，、；：!！…]\W?$|://|\S@|\t|\S {3,}\S|[=|{}<>]|^[\w -]{1,24}: |^(?:dear|hi|hello|fig(?:ure|\.)|table)\b",
    re.IGNORECASE,
)
_DATELINE = re.compile(r"(?:last )?(?:updated|revised|published|posted|accessed)\b.*\d", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?。！？:]")


class Headings:
    """Judges each block, a run of lines between blank ones, in the light of the blocks after it."""

    def __init__(self, blocks: Sequence[Sequence[str]]) -> None:
        self.blocks = blocks
        self.uses = Counter(lines[0] for lines in blocks if len(lines) == 1)
        self.styles: list[str] = []
        """Of the open sections, outermost first."""

    def split(self, index: int) -> Iterator[Element | Sequence[str]]:
        """The block's headings, and the runs of lines between them. Call it for each block in order."""
        lines = self.blocks[index]
        start = position = 0
        while position < len(lines):
            found = self.marked(lines, position) or self.unmarked(index, position)
            if not found:
                position += 1
                continue
            text, style, height = found
            yield lines[start:position]
            yield Element(Label.SECTION_HEADER, " ".join(text.split()), self.rank(style))
            start = position = position + height
        yield lines[start:]

    def rank(self, style: str) -> int:
        """A style that is open closes the sections under it; any other opens a deeper one."""
        if style in self.styles:
            del self.styles[self.styles.index(style) :]
        self.styles.append(style)
        return len(self.styles)

    def marked(self, lines: Sequence[str], position: int) -> tuple[str, str, int] | None:
        """The text, style and number of lines of a heading that is underlined, or written as in Markdown."""
        line = lines[position].strip()
        if position == 0 and len(lines) == 1 and (hashes := _HASHES.fullmatch(line)):
            return hashes[2], hashes[1], 1
        rule = RULE.fullmatch(lines[position + 1]) if position + 1 < len(lines) else None
        opens = position == 0 or RULE.fullmatch(lines[position - 1]) or _SENTENCE_END.match(lines[position - 1][-1])
        if rule and opens and len(line) <= LONGEST_TITLE and re.search(r"\w", line) and not re.search(r" {3}|\t", line):
            overlined = position > 0 and RULE.fullmatch(lines[position - 1])
            return line, f"underlined {rule[1]} {bool(overlined)}", 2
        return None

    def unmarked(self, index: int, position: int) -> tuple[str, str, int] | None:
        lines = self.blocks[index]
        line = lines[position].strip()
        alone = len(lines) == 1
        if index == position == 0 and alone and len(self.blocks) > 1 and _is_title(line):
            return line, "title", 1
        style = _style(line)
        if style is None or (position and not _SENTENCE_END.match(lines[position - 1][-1])):
            return None
        if alone:
            return (line, style, 1) if self.leads_to_prose(index, style) else None
        # With text directly below, the line must be too short to have been wrapped.
        below = lines[position + 1].strip() if position + 1 < len(lines) else ""
        starts_prose = len(below) >= max(_SHORTEST_PROSE, 1.5 * len(line)) and not below[0].islower()
        siblings = style.startswith("number") and _NUMBER.match(below)
        unwrapped = len(below) > 2 * _LONGEST_HEADING
        return (line, style, 1) if starts_prose and not siblings and (style != "bare" or unwrapped) else None

    def leads_to_prose(self, index: int, style: str) -> bool:
        """Whether text follows, at once or under a subheading. Short lines in a row are a list or a table."""
        recurs = self.uses[self.blocks[index][0]] > _MOST_USES
        for lines in self.blocks[index + 1 : index + 3]:
            inner = _style(lines[0].strip())
            if inner and (recurs or (inner == style != "bare" and len(lines) == 1)):
                return False
            if inner is None or len(lines) > 1:
                return _can_head(style, lines)
        return False


def _can_head(style: str, lines: Sequence[str]) -> bool:
    if style.startswith("number"):
        return not (_NUMBER.match(lines[0]) and len(lines) == 1)  # The next item of a list.
    is_prose = sum(map(len, lines)) >= _SHORTEST_PROSE or _SENTENCE_END.match(lines[-1][-1])
    return style != "bare" or bool(is_prose and not lines[0][0].islower())


def _is_title(line: str) -> bool:
    """Whether a text's first line can be its title."""
    plain = not re.search(r"[.,;:。]$|://|^\W|^(?:title|subject|date|dear|hi|hello)\b", line, re.IGNORECASE)
    return plain and len(line) <= LONGEST_TITLE and any(map(str.isalpha, line)) and not iso_date(line)


def _style(line: str) -> str | None:
    """What kind of heading the line would be, or None if it cannot be one."""
    if len(line) > _LONGEST_HEADING or len(line.split()) > _MOST_WORDS:
        return None
    if (division := _DIVISION.match(line)) and not re.search(r"[,;]$| [a-z]+\.$", line):
        return (division[1] or division[2]).lower()
    number = _NUMBER.match(line)
    words = line[number.end() :] if number else line
    capitals = words.isupper() and sum(map(str.isalpha, words)) > len(words) / 2 > 1
    if not words[0].isalpha() or words[0].islower() or iso_date(line) or _DATELINE.match(line):
        return None
    if _NOT_A_HEADING.search(words.removesuffix(":") if capitals else words):
        return None
    if number:
        return f"number {number[1].count('.')}"
    return "capitals" if capitals else "bare"

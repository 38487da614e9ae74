"""A PDF's title, from its properties and its first page.

The title heads every chunk, so it should say whose document this is and what it is. A report's
cover says both, but in separate lines, and its properties often hold only a file's working name.
"""

import re
from collections.abc import Sequence

from groundkit_core.parsing.document import HEADINGS, Label
from groundkit_core.parsing.metadata import clean_title
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.lines import Line
from groundkit_core.parsing.pdf.layout.markers import DIVISION, SECTION_NUMBER

LONGEST_LINE = 110
"""Characters in a line that names an organisation, a kind of document or a period."""
LONGEST_HEADLINE = 200

_ORGANISATION = re.compile(
    r"[A-Z0-9][\w&.,'’ -]{1,60}?[ ,]"
    r"(?i:inc|incorporated|corp|corporation|co|company|plc|p\.l\.c|ltd|limited|llc|l\.?l?\.?p|gmbh|ag|se|s\.?a"
    r"|n\.?v|b\.?v|s\.p\.a|ab|asa|oyj|group|holdings|bancorp|trust|foundation)\.?"
)
_KIND = re.compile(
    r"form [a-z]{0,2}-?\d[\w/-]{0,8}"
    r"|(?:\d{4} )?(?:(?:annual|quarterly|interim|half[- ]year(?:ly)?|sustainability|integrated) report"
    r"|(?:consolidated )?financial statements|proxy statement|prospectus)(?: and accounts)?(?: \d{4})?",
    re.IGNORECASE,
)
_DATE = r"(?:\d{1,2} )?[a-z]{3,9}\.? (?:\d{1,2} ?, ?)?(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:(?:fiscal|financial|quarterly) )?(?:year|quarter|period|\w+ months) end(?:ed|ing):? {_DATE}", re.IGNORECASE
)
_DATED = re.compile(rf"\bdated?\b[^:.]{{0,60}}:? ({_DATE})", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def find_title(declared: str, first_page: Sequence[Block]) -> str | None:
    """`declared` is the title in the file's properties."""
    blocks = [block for block in first_page if block.lines]
    lines = [line for block in blocks for line in block.lines]
    text = " ".join(" ".join(line.text for line in lines).split())
    return _report_title(lines, text) or _credible(clean_title(declared), text) or _headline(blocks)


def _report_title(lines: Sequence[Line], text: str) -> str | None:
    """Whose, what and when, if the cover gives the first two a line each."""
    by_size = sorted((line for line in lines if len(line.text) <= LONGEST_LINE), key=lambda line: -line.style.size)
    kind = next((line.text for line in by_size if _KIND.fullmatch(line.text)), None)
    owner = next((line.text for line in by_size if _ORGANISATION.fullmatch(line.text)), None)
    if not (kind and owner):
        return None
    if period := _PERIOD.search(text):
        return f"{owner} {kind}, {period[0][0].lower()}{period[0][1:]}"
    dated = _DATED.search(text)
    return f"{owner} {kind}, {dated[1]}" if dated else f"{owner} {kind}"


def _credible(declared: str | None, text: str) -> str | None:
    """A declared title is believed if the first page bears it out or it reads as words, and not as a working name."""
    if declared is None:
        return None
    words = _WORD.findall(declared.casefold())
    if " ".join(words) in " ".join(_WORD.findall(text.casefold())) and any(map(str.isalpha, words)):
        return declared
    coded = [token for token in declared.split() if "_" in token or not _reads_as_word(token)]
    return None if coded or sum(map(str.isalpha, words)) < 2 else declared


def _reads_as_word(token: str) -> bool:
    core = token.strip(".,:;()[]\"'")
    return not any(map(str.isdigit, core)) or bool(
        re.fullmatch(r"\d{1,4}(?:st|nd|rd|th|s|[-–/.]\d{1,4})?|[QH]\d", core)
    )


def _headline(blocks: Sequence[Block]) -> str | None:
    """The largest heading, unless it is that of a numbered section."""
    largest = max((block.style.size for block in blocks), default=0.0)
    candidates = [
        block
        for block in blocks
        if (block.label in HEADINGS or (block.label is Label.TEXT and block.style.size == largest > _usual(blocks)))
        and len(block.text) <= LONGEST_HEADLINE
        and sum(map(str.isalpha, block.text)) > 2
    ]
    named = [b for b in candidates if not (DIVISION.fullmatch(b.text) or SECTION_NUMBER.match(b.text))] or candidates
    return clean_title(max(named, key=lambda block: block.style.size).text) if named else None


def _usual(blocks: Sequence[Block]) -> float:
    return sorted(block.style.size for block in blocks)[(len(blocks) - 1) // 2]

"""A PDF's title, from its properties and its first page.

The title heads every chunk, so it should say whose document this is and what it is. A report's
cover says both, but in separate lines, and its properties often hold only a file's working name.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile
from statistics import median_low

from groundkit_core.parsing.document import HEADINGS, Label
from groundkit_core.parsing.metadata import clean_title
from groundkit_core.parsing.pdf.layout.blocks import Block
from groundkit_core.parsing.pdf.layout.lines import Line, build_lines
from groundkit_core.parsing.pdf.layout.markers import DIVISION
from groundkit_core.parsing.pdf.layout.page import PageLayout

LONGEST_LINE = 110
"""Characters in a line that names an organisation, a kind of document or a period."""
LONGEST_HEADLINE = 200
OPENING_PAGES = 6

_LEGAL_FORMS = (
    "Inc Incorporated Corp Corporation Co Company Ltd Limited LLC LLP L.P GmbH AG SE S.A SA N.V NV B.V S.p.A AB ASA Oyj"
    " Group Holdings Bancorp Trust Foundation"
)
_FORM = "|".join(re.escape(form) for form in f"{_LEGAL_FORMS} {_LEGAL_FORMS.upper()} plc Plc PLC p.l.c".split())
_ORGANISATION = re.compile(rf"\b(?:e?[A-Z0-9][\w&.'-]*,? (?:(?:&|and|of|de) )?){{1,7}}(?:{_FORM})\b\.?")
_KIND = re.compile(
    r"form [a-z]{0,2}-?\d[\w/-]{0,8}"
    r"|(?:\d{4} )?(?:(?:annual|quarterly|interim|half[- ]year(?:ly)?|sustainability|integrated) report"
    r"|(?:consolidated )?financial statements|proxy statement|prospectus)(?: and accounts)?(?: \d{4})?",
    re.IGNORECASE,
)
_DATE = r"(?:\d{1,2} )?[a-z]{3,9}\.? (?:\d{1,2} ?, ?)?(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"((?:(?:fiscal|financial|quarterly) )?(?:year|quarter|period|\w+ months) end(?:ed|ing))\D{{0,30}}? ({_DATE})",
    re.IGNORECASE,
)
_ARTICLE = re.compile(r"(?:The|Our|This|Your|Each|A) ")
_DATED = re.compile(rf"\bdated?\b[^:.]{{0,60}}:? ({_DATE})", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")


def find_title(declared: str, pages: Sequence[PageLayout]) -> str | None:
    """`declared` is the title in the file's properties. The cover is the first page with text."""
    written = list(islice((page for page in pages if page.sheet.spans), OPENING_PAGES))
    if not written:
        return clean_title(declared)
    lines = build_lines(written[0].sheet.spans)
    text = " ".join(line.text for line in lines)
    return (
        _report_title(lines, written)
        or _credible(clean_title(declared), text)
        or _headline([block for block in written[0].blocks if block.lines])
    )


def _report_title(lines: Sequence[Line], pages: Sequence[PageLayout]) -> str | None:
    """Whose, what and when, if the cover gives the kind of document a line of its own."""
    by_size = [line.text for line in sorted(lines, key=lambda line: -line.style.size) if len(line.text) <= LONGEST_LINE]
    kind = next(filter(_KIND.fullmatch, by_size), None)
    owner = kind and (next(filter(_names_owner, by_size), None) or _most_named(pages))
    if not owner:
        return None
    text = " ".join(line.text for line in lines)
    if period := _PERIOD.search(text):
        return f"{owner} {kind}, {period[1].lower()} {period[2]}"
    dated = _DATED.search(text)
    return f"{owner} {kind}, {dated[1]}" if dated else f"{owner} {kind}"


def _names_owner(text: str) -> bool:
    """`The Company` names nobody."""
    return _ORGANISATION.fullmatch(text) is not None and not (
        text.count(" ") == 1 and text.istitle() and _ARTICLE.match(text)
    )


def _most_named(pages: Sequence[PageLayout]) -> str | None:
    """The organisation that the opening pages name most, for a cover that shows only a logo."""
    texts = (block.text for page in pages for block in page.blocks)
    names = Counter(filter(_names_owner, (name.rstrip(".") for text in texts for name in _ORGANISATION.findall(text))))
    return next((name for name, count in names.most_common(1) if count > 1), None)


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
    """The most prominent words above the running text. A single large word is more often a logo than a title."""
    opening = list(takewhile(lambda block: len(block.text) <= LONGEST_HEADLINE, blocks))
    usual = median_low(block.style.size for block in blocks) if blocks else 0.0
    candidates = [
        block
        for block in opening
        if (block.label in HEADINGS or (block.label is Label.TEXT and block.style.size > 1.2 * usual))
        and sum(map(str.isalpha, block.text)) > 2
        and not DIVISION.fullmatch(block.text.rstrip("."))
    ]
    if not candidates:
        return None
    return clean_title(max(candidates, key=lambda b: b.style.size * (1 if len(b.text.split()) > 1 else 0.5)).text)

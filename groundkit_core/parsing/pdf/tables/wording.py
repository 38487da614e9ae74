"""What the text of a cell gives away: figures, markers, captions, and lines that break off mid-phrase."""

import re
from collections.abc import Iterable
from functools import lru_cache

from groundkit_core.parsing.direction import reads_leftwards

CURRENCIES = "$€£¥₹₩"
_NUMBER = rf"[(\[]?[-+−–±<>≤≥~]? ?(?:[A-Z]{{0,2}}[{CURRENCIES}])? ?\(?[-−–]?[.,]?\d[\d.,'’ ]*(?:[eE][-+−]?\d+)?"
_UNIT = rf"(?: ?(?:[%‰*†‡§¶)\]x×{CURRENCIES}]|bps|pts?|pp|[mb]illion|[kKMB]\b|\([a-z\d]{{1,2}}\)))*"
_BLANK = rf"[{CURRENCIES}]? ?\(?(?:[-–—−‒*†‡#]{{1,3}}|\.{{2,3}}|…|[nN][./]?[aAmM]\.?)\)? ?%?"
_FIGURE = re.compile(rf"(?>{_NUMBER}){_UNIT}(?: ?(?:[-–—±/]|to)? ?(?>{_NUMBER}){_UNIT}){{0,3}}|{_BLANK}")
_LONGEST_FIGURE = 40

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·➢➤►▶❖◆\ue000-\uf8ff]")
ENUMERATOR = re.compile(r"\(?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\[\d{1,3}\]|\d{1,2}(?:\.\d{1,2})+\.|[-–—*†‡§¶o]")
CAPTION = re.compile(
    r"(?:table|tab\.|tabelle|tableau|tabla|tabella|tabela|exhibit|example|listing|figure|fig\.|chart|表|표)"
    r" ?[A-Z]{0,3}[-.]?[\dIVX]+\b",
    re.IGNORECASE,
)
NOTE = re.compile(r"(?:sources?|notes?|abbreviations?) ?[:.]|[*†‡] ?\w", re.IGNORECASE)
_DATE = re.compile(r"(?:19|20)\d\d\b(?![.,]\d)|\d\d?/\d\d?/\d{2,4}|\d\d?, \d{4}")
_OPEN_END = re.compile(r"(?:[,/(]|[a-z] &|\w[-–]|\b(?:and|or|of|to|for|in|on|by|from|with|the|at|per|before|under))$")


@lru_cache(maxsize=2048)
def is_figure(text: str) -> bool:
    """A number with its signs and units, a range, or a mark that stands in for a missing number."""
    return len(text) <= _LONGEST_FIGURE and _FIGURE.fullmatch(text) is not None


def is_amount(figure: str) -> bool:
    """Whether a figure is data. Years and dates are not counted as such, since they head columns."""
    return not figure.endswith(",") and not _DATE.match(figure)


def runs_on(upper: str, lower: str) -> bool:
    """Whether the wording alone shows that `lower` goes on from `upper`."""
    if upper.endswith(":"):
        return False
    if lower[0].islower() and not upper[0].islower():
        return True
    return upper.count("(") > upper.count(")") or _OPEN_END.search(upper) is not None


def is_running_text(words: Iterable[str]) -> bool:
    """Whether some of these words are the small ones, or carry the commas, that sentences have and headings lack."""
    return any(_OPEN_END.search(word) for word in words)


def join_across(left: str, right: str, space: str = " ") -> str:
    """Two neighbours on a line, in the order in which their script is read."""
    return right + space + left if reads_leftwards(left + right) else left + space + right


def join_down(lines: Iterable[str]) -> str:
    """A cell's lines as one text. A word broken at a hyphen closes up, and keeps the hyphen."""
    text = ""
    for line in lines:
        closed = not text or (text.endswith(("-", "\xad")) and text[-2:-1].isalnum())
        text += line if closed else " " + line
    return text

"""Pieces: the smallest parts that a block has to be cut into, each knowing how firmly it holds to the one before."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from groundkit_core.chunking.budget import Budget
from groundkit_core.parsing.document import Element


class Seam(IntEnum):
    """The boundary before a piece, from the worst place to end a chunk to the best."""

    AFTER_HEADING = auto()
    CHARACTER = auto()
    WORD = auto()
    CLAUSE = auto()
    AFTER_LEAD_IN = auto()
    SENTENCE = auto()
    LINE = auto()
    ITEM = auto()
    PARAGRAPH = auto()
    SECTION = auto()


FORCED = frozenset({Seam.CHARACTER, Seam.WORD, Seam.CLAUSE})
"""A chunk that starts at one of these was split inside a sentence."""


@dataclass(slots=True)
class Piece:
    text: str
    size: int
    seam: Seam
    joint: str
    """The white space before it, which is dropped where a chunk starts."""
    elements: Sequence[Element] = ()
    section: tuple[str, ...] = ()
    lead: str = ""
    """What has to be repeated first if a chunk starts here."""
    lead_size: int = 0


_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Jr No Nos Fig Figs Eq Ref Vol Sec Inc Corp Co Ltd vs al cf ca approx"
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split()) + r"(?<![\s.(][A-Za-z]\.)"
_SENTENCE = re.compile(
    rf"""(?:[.!?…।؟۔]{_NOT_ABBREVIATED}["'”’»)\]]*(?=\s+[^\sa-z])|[。！？]+[」』”）]*)(?P<gap>\s*)""",
)
_CLAUSE = re.compile(r"(?:[;:,](?=\s)|[；：，、])(?P<gap>\s*)")
_WORD = re.compile(r"\S(?P<gap>\s+)")
_STANZA = re.compile(r"\S(?P<gap>[^\S\n]*\n(?:[^\S\n]*\n)+)")
_LINE = re.compile(r"\S(?P<gap>[^\S\n]*\n)")

Cuts = tuple[tuple[Seam, re.Pattern[str]], ...]
_LAST_RESORTS: Cuts = ((Seam.CLAUSE, _CLAUSE), (Seam.WORD, _WORD))
PROSE: Cuts = ((Seam.ITEM, _STANZA), (Seam.SENTENCE, _SENTENCE), (Seam.SENTENCE, _LINE), *_LAST_RESORTS)
CODE: Cuts = ((Seam.ITEM, _STANZA), (Seam.LINE, _LINE), *_LAST_RESORTS)

_MOST_TOKENS_A_CHARACTER = 4
_LONGEST_JOINT = 8


def cut(text: str, seam: Seam, joint: str, cuts: Cuts, room: int, budget: Budget) -> Iterator[Piece]:
    """`text` whole if it fits `room`, or else cut at the best kind of boundary, and again where a part is too long."""
    size = budget.size(text) + ("\n" in joint)
    if size <= room or len(text) == 1:
        yield Piece(text, size, seam, joint)
    elif cuts:
        (inner_seam, pattern), finer = cuts[0], cuts[1:]
        for part, gap in _parts(text, pattern):
            yield from cut(part, seam, joint, finer, room, budget)
            seam, joint = inner_seam, gap if len(gap) <= _LONGEST_JOINT else "\n" if "\n" in gap else " "
    else:
        for part in _slices(text.strip(), max(1, room // _MOST_TOKENS_A_CHARACTER)):
            yield Piece(part, budget.size(part), seam, joint)
            seam, joint = Seam.CHARACTER, ""


def _slices(text: str, length: int) -> Iterator[str]:
    """Up to `length` characters at a time, keeping accents and vowel signs with their letters."""
    start = 0
    while start < len(text):
        ends = range(min(start + length, len(text)), start, -1)
        end = next((at for at in ends if at == len(text) or unicodedata.category(text[at])[0] != "M"), ends[0])
        yield text[start:end]
        start = end


def _parts(text: str, boundary: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    start = 0
    for match in boundary.finditer(text):
        yield text[start : match.start("gap")], match["gap"]
        start = match.end()
    if text[start:].strip():
        yield text[start:], ""

"""Tells tables from what only looks like one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from groundkit_core.parsing.pdf.sheet import Sheet
from groundkit_core.parsing.pdf.tables.aligned import Draft
from groundkit_core.parsing.pdf.tables.charts import is_chart
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.lattice import Lattice
from groundkit_core.parsing.pdf.tables.panes import is_prose
from groundkit_core.parsing.pdf.tables.wording import ENUMERATOR

FRAMED_LINES = 8

_CLAUSE = re.compile(r"(?:Section |Article )?\d+(?:\.\d+)+\.?")
_DIGIT = re.compile(r"\d")
_OPERATORS = frozenset("=∑∫√∂≈∈")
_CODE_ENDS = (";", "{", "}", "*/")
_PAGE = re.compile(r"pages?\b|[ivxl]+$", re.IGNORECASE)
_EQUATION_NUMBER = re.compile(r"\(\d+(?:\.\d+)*[a-z]?\)")


def is_drawn_table(lattice: Lattice) -> bool:
    """Whether a grid of rules is a table, and not a chart, a diagram or a frame around prose."""
    slots = lattice.slots
    filled = [slot for slot in slots if slot.phrases]
    if len({slot.column for slot in filled}) < 2 or len({slot.row for slot in slots}) < 2:
        return False
    if lattice.irregular > 0.15 * len(slots):
        return False
    if _is_framed_prose(filled):
        return False
    top = min(slot.row for slot in filled)
    head = [slot for slot in slots if slot.row == top]
    worded = sum(bool(slot.phrases) and not slot.figure for slot in head)
    return len(filled) >= max(3, 0.5 * len(slots)) or (worded >= max(2, len(head) - 1) and not lattice.irregular)


def _is_framed_prose(filled: Sequence[Slot]) -> bool:
    """A border and a column rule around running text: only one row has several cells, and they are long."""
    rows = Counter(slot.row for slot in filled)
    beside = [slot for slot in filled if rows[slot.row] > 1]
    return len({slot.row for slot in beside}) < 2 and any(len(slot.phrases) > FRAMED_LINES for slot in beside)


def is_aligned_table(draft: Draft, sheet: Sheet) -> bool:
    """Whether aligned text is a table, and not prose, a list, a contents page, equations or a chart's labels."""
    split = draft.split_rows
    if not split or len(split) + bool(draft.head) < 2 or draft.disorder > 0.3:
        return False
    if _is_contents(draft) or (len(split) < 3 and draft.density < 0.7):
        return False
    if not _has_clear_header(draft) and (_is_list(draft) or _is_justified(draft) or _is_notation(draft)):
        return False
    records = sum(any(slot.figure and _DIGIT.search(slot.phrases[0].text) for slot in row[1:]) for row in split)
    if 2 * records >= len(split):
        evident = records > 2 or draft.dividers > 0 or (len(draft.columns) > 2 and len(draft.head) > 1)
    else:
        evident = _is_table_of_words(draft) and (_has_clear_header(draft) or _regularity(draft) > 0.5)
    return evident and not is_chart(draft, sheet)


def _has_clear_header(draft: Draft) -> bool:
    """Words over every column, in bold or above a rule."""
    firsts = [slot.phrases[0] for slot in draft.head]
    if len(firsts) < max(2, len(draft.columns) - 1) or any(is_marker(phrase.text) for phrase in firsts):
        return False
    return draft.full_dividers > 1 or all(phrase.bold for phrase in firsts)


def _is_table_of_words(draft: Draft) -> bool:
    """Without figures it takes more to tell a table: rules, a header, or three columns of short entries."""
    split, headed = draft.split_rows, len(draft.head) > 1
    prose = sum(is_prose(slot.phrases[0]) for row in split for slot in row) / sum(map(len, split))
    if draft.full_dividers > 2 or (draft.full_dividers == 2 and (headed or (len(split) > 2 and prose < 0.3))):
        return True
    if len(draft.head) > 2 and len(split) > 3 and draft.dividers:
        return True
    if draft.density < 0.7 or len(split) < 2:
        return False
    if headed:
        return _has_clear_header(draft) or (len(split) > 2 and (draft.dividers > 0 or prose < 0.7))
    return sum(len(row) > 2 for row in split) > 2 and prose < 0.4 and draft.density > 0.8


def _regularity(draft: Draft) -> float:
    """How plainly the text keeps to rows and columns, from 0 to 1."""
    split = draft.split_rows
    wrapped = sum(any(len(slot.phrases) > 1 for slot in row[1:]) for row in split) / len(split)
    guessed_rows = wrapped if draft.dividers < len(split) else 0.0
    sparse = max(0.0, 0.7 - draft.density)
    doubt = 2 * draft.disorder + 0.4 * guessed_rows + sparse + 0.05 * (not draft.head) + 0.05 * (not draft.dividers)
    return max(0.0, 0.95 - doubt)


def _is_justified(draft: Draft) -> bool:
    """Prose whose stretched spaces happen to fall in line: unruled, and mostly words that start in lower case."""
    split = draft.split_rows
    slots = [*draft.head, *(slot for row in split for slot in row)]
    lower = sum(slot.phrases[0].text[:1].islower() for slot in slots)
    return draft.dividers < 2 and len(split) < 6 and lower > 0.3 * len(slots) > sum(slot.figure for slot in slots)


def _is_list(draft: Draft) -> bool:
    split = draft.split_rows
    marked = sum(len(row) == 2 and not row[1].figure and is_marker(row[0].phrases[0].text) for row in split)
    return marked > 0.6 * len(split) and draft.full_dividers < 3


def is_marker(text: str) -> bool:
    return len(text) < 3 or bool(ENUMERATOR.fullmatch(text) or _CLAUSE.fullmatch(text))


def _is_contents(draft: Draft) -> bool:
    """Titles with page numbers that rise."""
    split = draft.split_rows
    named = len(draft.head) > 1 and not any(_PAGE.match(slot.phrases[0].text) for slot in draft.head)
    if len(draft.columns) > 3 or named or any(row[-2].figure and len(row) > 2 for row in split):
        return False
    ends = [row[-1].phrases[-1].text for row in split]
    pages = [int(text) for text in ends if text.isdecimal() and len(text) < 5]
    numbered = len(pages) + sum(set(text) <= set("ivxl") for text in ends)
    return numbered >= 0.7 * len(split) and sum(a > b for a, b in pairwise(pages)) <= len(pages) // 10


def _is_notation(draft: Draft) -> bool:
    """Equations or code."""
    phrases = [phrase for slot in draft.slots for phrase in slot.phrases]
    figures = [phrase for phrase in phrases if phrase.figure]
    if figures and all(_EQUATION_NUMBER.fullmatch(p.text) and p.right >= draft.box[2] for p in figures):
        return len(draft.split_rows) < 4
    signs = sum(not _OPERATORS.isdisjoint(phrase.text) or phrase.text.endswith(_CODE_ENDS) for phrase in phrases)
    return signs > 0.15 * len(phrases) and draft.dividers < 3

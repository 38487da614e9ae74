"""Where the header ends in a table that has no full grid."""

from collections.abc import Sequence
from itertools import pairwise

from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.tables.lines import Line, abreast
from groundkit_core.parsing.pdf.tables.ruling import FULL_WIDTH, RULED, Ruling

TALLEST = 10
"""In lines."""


def header_length(lines: Sequence[Line], ruling: Ruling) -> int:
    """How many of a table's lines name its columns."""
    left, _, right, _ = around(lines)
    top = abreast(lines[: TALLEST + 2])
    ruled, full = [], []
    for index, (upper, lower) in enumerate(pairwise(top), 1):
        if any(len(line.phrases) > 1 or line.left > (left + right) / 2 for line in top[:index]):
            if ruling.dividers.cover(upper.middle, lower.middle, _data_start(top[:index], left), right) > RULED:
                ruled.append(index)
            if ruling.dividers.cover(upper.middle, lower.middle, left, right) > FULL_WIDTH:
                full.append(index)
    bold = next((index for index, line in enumerate(top) if not all(p.bold for p in line.phrases)), 0)
    record = next((index for index, line in enumerate(top) if line.record), None)
    if record is None:
        return min(full[:1] + [bold] * _starts_body(top, bold, left), default=0) or next(iter(ruled), bold)
    if full[:1] == [record + 1] and _names_columns(top, record):
        return record + 1
    if ruled and _wraps_onto_words(top[record : ruled[0]]):
        return ruled[0]
    length = record
    while length and _is_label(top[length - 1], top[record]):
        length -= 1
    if length:
        length = next((index for index in ruled if length <= index <= record), length)
    mostly_words = 2 * sum(phrase.figure for phrase in top[record].phrases) <= len(top[record].phrases)
    drawn = [i for i in full if ruling.across.cover(top[i - 1].middle, top[i].middle, left, right) > FULL_WIDTH]
    earlier = [*full, bold] if mostly_words else drawn
    return min((index for index in earlier if index < length and _starts_body(top, index, left)), default=length)


def _data_start(lines: Sequence[Line], left: float) -> float:
    starts = [p.left for line in lines for p in line.phrases if p.left > left + 3 * p.size]
    return min(starts, default=left)


def _names_columns(lines: Sequence[Line], index: int) -> bool:
    """Whether a ruled line of figures is the header's last: sizes, ages or column numbers, say."""
    phrases = lines[index].phrases
    if len(phrases) < 3 or any(len(line.phrases) >= len(phrases) - 1 for line in lines[:index]):
        return False
    return all(phrase.text.replace(".", "").isdigit() or not phrase.figure for phrase in phrases)


def _wraps_onto_words(lines: Sequence[Line]) -> bool:
    """Whether a line's figures only start headings that end above the first rule, as "1-3" does over "years"."""
    return len(lines) > 1 and len(lines[-1].phrases) > len(lines[0].phrases) and not any(n.record for n in lines[1:])


def _is_label(line: Line, record: Line) -> bool:
    """Whether a line has only a label, to the left of a record's data."""
    label, datum = record.phrases[:2]
    if len(line.phrases) > 1 or (label.figure and line.left > label.left - line.size):
        return False
    return line.right < datum.left and line.left < (label.right + datum.left) / 2


def _starts_body(lines: Sequence[Line], index: int, left: float) -> bool:
    """Whether a line is a row of words under headings, and not more of the header with its units or years."""
    first = lines[index].phrases[0]
    if not any(len(line.phrases) > 1 for line in lines[:index]) or first.text.startswith("("):
        return False
    phrases = lines[index].phrases
    heading = all(phrase.bold for phrase in phrases) or any(
        phrase.figure and not phrase.amount for phrase in phrases[1:]
    )
    return not heading and (first.left < left + 2 * first.size or first.text.count(" ") > 5)

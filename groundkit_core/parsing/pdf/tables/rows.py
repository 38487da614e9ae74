"""Which lines of a table's body make up each row, where cells wrap."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from statistics import median

from groundkit_core.parsing.pdf.tables.columns import Columns
from groundkit_core.parsing.pdf.tables.lines import STAGGER, Line
from groundkit_core.parsing.pdf.tables.phrases import Phrase
from groundkit_core.parsing.pdf.tables.wording import runs_on

# Distances are from the middle of one line to that of the next, in ems.

WIDEST_LEADING = 1.85
PADDED = 1.15
"""Rows that are padded lie at least this many times as far apart as the lines of a cell."""


@dataclass(slots=True, eq=False)
class Placed:
    """A line with its phrases by column."""

    line: Line
    cells: dict[int, list[Phrase]]
    figures: set[int]
    """The columns after the first in which it has a figure."""


def place(line: Line, columns: Columns) -> Placed:
    cells: dict[int, list[Phrase]] = {}
    for phrase in line.phrases:
        cells.setdefault(columns.reach(phrase)[0], []).append(phrase)
    return Placed(line, cells, {column for column, phrases in cells.items() if column and phrases[0].figure})


def group_rows(bands: Sequence[Sequence[Placed]], columns: Columns) -> list[list[Placed]]:
    """The rows of a body, which its rules and shading have cut into `bands`."""
    several = [holds_records(band) for band in bands]
    ruled = len(bands) > 2 and sum(several) <= len(bands) / 3
    rows = []
    for band, has_several in zip(bands, several, strict=True):
        if ruled and not has_several and not _is_section(band):
            rows.append(list(band))
        else:
            rows += unruled_rows(band, columns)
    return rows


def holds_records(band: Sequence[Placed]) -> bool:
    """Whether some lines are several rows, and not one row of wrapped cells."""
    if len(band) < 2:
        return False
    figures: dict[int, Phrase] = {}
    for placed in band:
        for column in placed.figures if len(placed.cells) > 1 else ():
            if column in figures and not _completes(figures[column], placed.cells[column][0]):
                return True
            figures[column] = placed.cells[column][-1]
    starts = _starts(band)
    if len(starts) == len(band) > 3:
        return True
    after_blanks = [b for a, b in pairwise(band) if b in starts and b.line.top - a.line.bottom > 0.7 * b.line.size]
    return len(starts) > 1 and len(after_blanks) >= len(starts) - 1


def padded_rows(lines: Sequence[Placed]) -> list[list[Placed]] | None:
    """The rows, if they are set further apart than the lines of a cell."""
    leading = _leading(lines)
    if leading > WIDEST_LEADING * lines[0].line.size:
        return None
    rows = [[lines[0]]]
    for upper, lower in pairwise(lines):
        label = next((placed.line for placed in reversed(rows[-1]) if 0 in placed.cells), lower.line)
        another_label = 0 in lower.cells and lower.line.middle - label.middle > 1.7 * leading
        if another_label or lower.line.middle - upper.line.middle > PADDED * leading:
            rows.append([])
        rows[-1].append(lower)
    tall = [row for row in rows if len(row) > 1]
    listed = sum(len(_starts(row)) == len(row) or all(len(placed.cells) > 3 for placed in row) for row in tall)
    if len(rows) < 2 or 2 * listed > len(tall) or any(holds_records(row) for row in tall):
        return None
    joined: list[list[Placed]] = []
    for row in rows:
        if joined and not any(0 in placed.cells or placed.figures for placed in row) and len(row[0].cells) == 1:
            joined[-1] += row  # A cell's second paragraph.
        else:
            joined += [row[:1], row[1:]] if _is_section(row) else [row]
    return joined


def _leading(lines: Sequence[Placed]) -> float:
    """The distance between the lines of a cell: that of the text that plainly wraps, or else the least."""
    above: dict[int, Phrase] = {}
    steps, wraps = [], []
    for placed in lines:
        for column, (phrase, *_) in placed.cells.items():
            if column in above and (step := phrase.middle - above[column].middle) > STAGGER * phrase.size:
                steps.append(step)
                if above[column].text.count(" ") > 2 and phrase.text[:1].islower():
                    wraps.append(step)
            above[column] = phrase
    return median(wraps) if wraps else min(steps, default=inf)


def _starts(lines: Sequence[Placed]) -> list[Placed]:
    """The lines that read like the start of a row in every cell."""
    return [p for p in lines if len(p.cells) > 1 and 0 in p.cells and all(_opens(c[0]) for c in p.cells.values())]


def unruled_rows(lines: Sequence[Placed], columns: Columns) -> list[list[Placed]]:
    """Rows told from spacing and wording alone."""
    if len(lines) > 2 and (padded := padded_rows(lines)):
        return padded
    rows: list[list[Placed]] = []
    ends: dict[int, Phrase] = {}
    for placed in lines:
        if rows and _continues(ends, rows[-1][-1].line, placed, columns):
            rows[-1].append(placed)
        else:
            rows.append([placed])
            ends = {}
        ends |= {column: phrases[-1] for column, phrases in placed.cells.items()}
    return rows


def _continues(ends: dict[int, Phrase], previous: Line, placed: Placed, columns: Columns) -> bool:
    """Whether a line belongs to the row above it, whose columns so far end in `ends`."""
    step, size = placed.line.middle - previous.middle, placed.line.size
    shared = {column: (ends[column], phrases[0]) for column, phrases in placed.cells.items() if column in ends}
    if any(upper.figure and lower.figure and not _completes(upper, lower) for upper, lower in shared.values()):
        return False
    if step < STAGGER * size:
        return True
    if step > WIDEST_LEADING * size:
        return False
    if not shared:
        return 0 not in placed.cells and not ends.get(0, placed.line.phrases[0]).text.endswith(":")
    if 0 not in shared:
        return 0 not in placed.cells and not placed.figures and not any(upper.figure for upper, _ in shared.values())
    upper, lower = shared[0]
    if upper.led or upper.text.endswith(":"):
        return False
    if len(shared) > 1:
        return not placed.figures and all(runs_on(a.text, b.text) for a, b in shared.values())
    if runs_on(upper.text, lower.text):
        return True
    if len(ends) > 1:
        hangs = lower.left > upper.left + 1 and _is_full(upper, lower, columns.extents[0][1])
        return len(placed.cells) == 1 and (hangs or (lower.text[0] == "(" and lower.left >= upper.left))
    return _is_full(upper, lower, columns.extents[0][1])


def _is_full(upper: Phrase, lower: Phrase, margin: float) -> bool:
    """Whether a label ends where it does only because its next word would not have fitted."""
    first_word = (lower.right - lower.left) * (len(lower.text.split(" ")[0]) + 1) / max(len(lower.text), 1)
    alike = upper.bold == lower.bold and lower.left > upper.left - 1
    return alike and " " in upper.text and upper.right + first_word > margin


def _completes(upper: Phrase, lower: Phrase) -> bool:
    """Whether two figures, one under the other, are one cell: a range or a date that wraps."""
    return (upper.text[0].isdigit() and upper.text[-1] in "-–/") or (upper.text[-1] == "," and not lower.amount)


def _opens(phrase: Phrase) -> bool:
    return not phrase.text[:1].islower() and not phrase.text.startswith("(")


def _is_section(band: Sequence[Placed]) -> bool:
    """Whether a band starts with a heading for the rows below."""
    if len(band) < 2 or set(band[0].cells) != {0} or 0 not in band[1].cells:
        return False
    upper, lower = band[0].cells[0][-1], band[1].cells[0][0]
    return upper.text.endswith(":") or (upper.bold and not lower.bold)

"""Lines stacked into blocks, and blocks cut into paragraphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from groundkit_core.parsing.document import Box, Cell, Label
from groundkit_core.parsing.pdf.boxes import around
from groundkit_core.parsing.pdf.layout.lines import Line, Style
from groundkit_core.parsing.pdf.layout.markers import (
    BULLET,
    CAPTION,
    CONTENTS_ENTRY,
    FOOTNOTE,
    ORDINAL,
    SECTION_NUMBER,
    SURE_BULLET,
    ends_sentence,
)

# Distances are in ems, that is in multiples of the font size.
USUAL_PITCH = 1.25
WIDEST_PITCH = 2.7
"""From line to line in double-spaced text."""
PITCH_SLACK = 0.25
INDENT = 0.6
SAME_SIZE = 0.09
"""The share by which two sizes may differ and be one."""
SAME_MEASURED_SIZE = 0.22
"""The same for OCR, which measures the ink: a line without descenders seems smaller."""
MOST_OPEN = 60
"""Blocks that a line is tried against, which keeps a map of ten thousand labels linear."""


@dataclass(slots=True, eq=False)
class Block:
    """An element in the making. A table or a picture has no lines."""

    label: Label
    left: float
    top: float
    right: float
    bottom: float
    lines: Sequence[Line] = ()
    text: str = ""
    cells: tuple[Cell, ...] = ()
    level: int = 0
    marker: str = ""
    continues: bool = False
    page: int = 0
    score: float | None = None
    """How sure a table's structure is."""

    @classmethod
    def of(cls, lines: Sequence[Line], label: Label = Label.TEXT) -> "Block":
        if len(lines) == 1:
            line = lines[0]
            return cls(label, line.left, line.top, line.right, line.bottom, lines, line.text)
        return cls(label, *around(lines), lines, "\n".join([line.text for line in lines]))

    @property
    def box(self) -> Box:
        return self.left, self.top, self.right, self.bottom

    @property
    def style(self) -> Style:
        """That of the last line, since a paragraph may open with words that stand out."""
        return self.lines[-1].style


def stack_lines(lines: Sequence[Line]) -> list[Block]:
    """Group lines, given from the top down, that follow each other in one column at the page's usual pitch."""
    above = _lines_above(lines)
    pitch = _usual_pitch(above)
    stacks: dict[Line, list[Line]] = {}
    for line in lines:
        upper = above.get(line)
        if upper in stacks and _follows(upper, line, pitch):
            stacks[line] = stacks.pop(upper)
            stacks[line].append(line)
        else:
            stacks[line] = [line]
    return [Block.of(stack) for stack in stacks.values()]


def _lines_above(lines: Sequence[Line]) -> dict[Line, Line]:
    """For each line the one over it, if they are close and of one size, and neither borders on two columns."""
    above: dict[Line, Line] = {}
    lowest: list[Line] = []
    for line in lines:
        size, left, right = line.main.size, line.left, line.right
        reach = line.top - (WIDEST_PITCH - 0.7) * size
        over, beside = [], []
        for other in lowest[-MOST_OPEN:]:
            if other.left < right and left < other.right:
                if other.bottom > reach:
                    over.append(other)
            elif other.bottom > reach - 3 * size:
                beside.append(other)
        lowest = [*beside, line]
        if len(over) > 1:
            nearest = max(other.bottom for other in over)
            over = [other for other in over if other.bottom > nearest - 0.5 * size]
        if len(over) == 1 and same_size(over[0], line):
            above[line] = over[0]
    return above


def same_size(a: Line, b: Line) -> bool:
    tolerance = SAME_SIZE if a.main.font else SAME_MEASURED_SIZE * (1.5 if b.text[0].islower() else 1)
    return abs(a.main.size - b.main.size) <= tolerance * max(a.main.size, b.main.size)


def _pitch(upper: Line, lower: Line) -> float:
    """The lesser of the steps of the top and bottom edges, since a raised or lowered sign moves one of them."""
    return min(lower.top - upper.top, lower.bottom - upper.bottom) / max(upper.main.size, lower.main.size)


def _usual_pitch(above: dict[Line, Line]) -> float:
    """The pitch of lines that are seen to run on, which is wide on a double-spaced page."""
    pitches = [
        _pitch(upper, line) for line, upper in above.items() if line.text[0].islower() and len(upper.text) > 20
    ] or [_pitch(upper, line) for line, upper in above.items() if len(upper.text) > 30 and not upper.text.isascii()]
    return max(median_low(pitches), 1.1) if pitches else USUAL_PITCH


def _follows(upper: Line, line: Line, usual: float) -> bool:
    pitch = _pitch(upper, line)
    if pitch <= usual + PITCH_SLACK:
        return True
    runs_on = line.text[0].islower() and not ends_sentence(upper.text) and not ORDINAL.match(line.text)
    return runs_on and pitch <= min(WIDEST_PITCH, usual + 0.8) and upper.right > line.right - 4 * line.main.size


def paragraphs(block: Block) -> list[Block]:
    """Cut a block of text wherever a paragraph, a list item or a heading begins."""
    if len(block.lines) < 2:
        return [block]
    runs = [[block.lines[0]]]
    for upper, line in pairwise(block.lines):
        if _begins(runs[-1], upper, line, block):
            runs.append([line])
        else:
            runs[-1].append(line)
    return [block] if len(runs) == 1 else [Block.of(run) for run in runs]


def _begins(run: list[Line], upper: Line, line: Line, block: Block) -> bool:
    """Whether `line` begins a paragraph, where `run` is the one so far and ends with `upper`."""
    text, em = line.text, line.main.size
    if upper.refers or SURE_BULLET.match(text) or (upper.text[-1].isdigit() and CONTENTS_ENTRY.search(upper.text)):
        return True
    short = _left_room(upper, line, block)
    closed = ends_sentence(upper.text)
    if ORDINAL.match(text) or BULLET.match(text) or SECTION_NUMBER.match(text) or _opens_note(line) or text[0] == "*":
        outdented = line.left < upper.left - INDENT * em
        sibling = len(run) == 1 and _marked(upper) and abs(line.left - upper.left) < INDENT * em
        if short or closed or outdented or sibling or _stands_out(upper, line):
            return True
    if text[0].islower():
        return False
    if _stands_out(upper, line) and (short or closed or len(run) < 3):
        return short or closed or not _is_run_in(upper, block)
    if _centred(upper, line):
        return closed and short
    if short:
        return closed or not _wraps_early(run, line, block)
    if not closed:
        return False
    hanging = len(run) == 1 and (_marked(upper) or upper.left < block.left + INDENT * em < line.left - em)
    return (abs(line.left - upper.left) > INDENT * em and not hanging and _shifts(run, line)) or bool(
        CAPTION.match(text)
    )


def _shifts(run: list[Line], line: Line) -> bool:
    """A move to the left after one line is the end of an indent, and any other move begins something."""
    return len(run) > 1 or line.left > run[0].left


def _left_room(upper: Line, line: Line, block: Block) -> bool:
    """Whether the first word of `line` would have fitted on the line above, which therefore ended on purpose."""
    word = line.text.find(" ") + 1 or min(len(line.text), 12)
    needed = (line.right - line.left) * (word + 1) / len(line.text) + line.main.size
    return block.right - upper.right > needed


def _wraps_early(run: list[Line], line: Line, block: Block) -> bool:
    """Whether the paragraph is narrower than its block here, as beside a picture, or the line is plainly unfinished."""
    upper = run[-1]
    if upper.text[-1] in ",-" or (len(run) > 1 and abs(run[-2].right - upper.right) < 2 * line.main.size):
        return len(upper.text) > 25
    return upper.right - block.left > 0.8 * (block.right - block.left)


def _centred(upper: Line, line: Line) -> bool:
    em = line.main.size
    return abs(upper.left + upper.right - line.left - line.right) < em < abs(upper.left - line.left) * 2


def _marked(line: Line) -> bool:
    return bool(BULLET.match(line.text) or ORDINAL.match(line.text) or _opens_note(line))


def _opens_note(line: Line) -> bool:
    return len(line.spans) > 1 and FOOTNOTE.fullmatch(line.spans[0].text) is not None


def _stands_out(upper: Line, line: Line) -> bool:
    a, b = upper.main, line.main
    if a.bold != b.bold or a.rank != b.rank or (a.size > 1.04 * b.size and a.font != ""):
        return True
    return a.font != b.font and len(upper.text) < 0.7 * len(line.text) and not ends_sentence(upper.text)


def _is_run_in(upper: Line, block: Block) -> bool:
    """A full line in another style than the next is running text with emphasis: a span has its first word's font."""
    return len(upper.text) > 25 and upper.right > block.right - 0.2 * (block.right - block.left)

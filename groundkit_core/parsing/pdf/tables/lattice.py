"""Tables whose cells are drawn: the rules give the grid, and a missing rule a merged cell."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from statistics import fmean

from groundkit_core.parsing.document import Box
from groundkit_core.parsing.pdf.sheet import Span
from groundkit_core.parsing.pdf.tables.columns import Columns, find_columns
from groundkit_core.parsing.pdf.tables.grid import Slot
from groundkit_core.parsing.pdf.tables.lines import Line, level, text_of
from groundkit_core.parsing.pdf.tables.phrases import Phrase, joined, pieces
from groundkit_core.parsing.pdf.tables.rows import Placed, holds_records, padded_rows, place, unruled_rows
from groundkit_core.parsing.pdf.tables.ruling import Stroke, Strokes, clusters
from groundkit_core.parsing.pdf.tables.wording import CAPTION, NOTE

DOUBLE_RULE = 4.0
"""In points. No text fits between rules that are closer, so they are one border."""
PROSE_WORDS = 16
"""A first or last row of one cell with this many words is a caption or a note."""


class Lattice:
    """The grid that a connected drawing of rules makes, with the text that lies in it."""

    def __init__(self, across: list[Stroke], down: list[Stroke]) -> None:
        self.across, self.down = Strokes(across), Strokes(down)
        self.xs, self.ys = _borders(down, across), _borders(across, down)
        self.box: Box = (self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])
        self.slots: list[Slot] = []
        self.irregular = 0
        """How many squares of the grid belong to an area that is no rectangle."""

    def take_header(self, lines: Sequence[Line]) -> list[Span]:
        """Adds a row for the headings that stand over the columns just above the frame, and returns their spans."""
        phrases: list[Phrase] = []
        top = self.ys[0]
        for line in reversed(lines):
            columns = [self._column(x) for phrase in line.phrases for x in (phrase.left + 1, phrase.right - 1)]
            apart = columns[::2] == columns[1::2] and len(set(columns)) == len(line.phrases)
            enough = len(line.phrases) >= max(2, 0 if phrases else len(self.xs) - 2)
            if not apart or not enough or top - line.bottom > line.size or CAPTION.match(line.phrases[0].text):
                break
            phrases += line.phrases
            top = line.top
        if phrases:
            self.down = Strokes([*self.down.all, *(Stroke(x, top, self.ys[0]) for x in self.xs)])
            self.across = Strokes([*self.across.all, Stroke(self.ys[0], self.xs[0], self.xs[-1])])
            self.ys.insert(0, top)
            self.box = (self.xs[0], top, self.xs[-1], self.ys[-1])
        return list(dict.fromkeys(span for phrase in phrases for span in phrase.spans))

    def fill(self, spans: Sequence[Span]) -> None:
        """Works out the cells, and puts the text of the spans in them."""
        self.slots = list(self._areas())
        owners = {square: slot for slot in self.slots for square in _squares(slot)}
        for group in level(spans):
            held: dict[Slot, list[Phrase]] = {}
            for piece in (part for span in group for whole in pieces(span) for part in self._cut_at_walls(whole)):
                held.setdefault(owners[self._row(piece), self._column(piece.centre)], []).append(piece)
            for slot, parts in held.items():
                slot.phrases += joined(parts)

    def unmerge(self) -> None:
        """Parts the areas that hold the text of several cells."""
        self.slots = [
            part for slot in self.slots for wide in self._unmerge_across(slot) for part in self._unmerge_down(wide)
        ]

    def _row(self, phrase: Phrase) -> int:
        return bisect_right(self.ys, phrase.middle, 1, len(self.ys) - 1) - 1

    def _column(self, x: float) -> int:
        return bisect_right(self.xs, x, 1, len(self.xs) - 1) - 1

    def _areas(self) -> Iterator[Slot]:
        """Rectangles of squares with no rule between them, each as large as it can be."""
        height, width = len(self.ys) - 1, len(self.xs) - 1
        taken: set[tuple[int, int]] = set()
        for row, column in product(range(height), range(width)):
            if (row, column) in taken:
                continue
            slot = Slot([], row, row, column, column)
            while slot.last_column + 1 < width and (row, slot.last_column + 1) not in taken:
                if self._has_wall(row, slot.last_column + 1):
                    break
                slot.last_column += 1
            inside = range(column, slot.last_column + 1)
            while slot.last_row + 1 < height:
                floors = [self._has_floor(slot.last_row + 1, c) for c in inside]
                if any(floors) or any(self._has_wall(slot.last_row + 1, c) for c in inside[1:]):
                    self.irregular += floors.count(False)
                    break
                slot.last_row += 1
            taken.update(_squares(slot))
            yield slot

    def _has_wall(self, row: int, border: int) -> bool:
        x = self.xs[border]
        return self.down.cover(x - DOUBLE_RULE, x + DOUBLE_RULE, self.ys[row], self.ys[row + 1]) > 0.5

    def _has_floor(self, border: int, column: int) -> bool:
        y = self.ys[border]
        return self.across.cover(y - DOUBLE_RULE, y + DOUBLE_RULE, self.xs[column], self.xs[column + 1]) > 0.5

    def _cut_at_walls(self, phrase: Phrase) -> Iterator[Phrase]:
        for wall in self.down.crossing(phrase.left + 2, phrase.right - 2, phrase.middle):
            if halves := phrase.cut(wall.at, 1.5 * phrase.size):
                yield halves[0]
                phrase = halves[1]
        yield phrase

    def _unmerge_across(self, slot: Slot) -> list[Slot]:
        """Text that keeps to the columns of a row drawn without walls is in cells of its own."""
        if slot.column == slot.last_column:
            return [slot]
        parts: list[Slot] = []
        for phrase in sorted(slot.phrases, key=lambda phrase: phrase.left):
            first, last = (
                max(slot.column, min(self._column(x), slot.last_column)) for x in (phrase.left + 1, phrase.right - 1)
            )
            if not parts or first > parts[-1].last_column:
                parts.append(Slot([], slot.row, slot.last_row, first, last))
            parts[-1].phrases.append(phrase)
            parts[-1].last_column = max(last, parts[-1].last_column)
        for part in parts:
            part.phrases.sort(key=lambda phrase: phrase.middle)
        return parts if len(parts) > 1 else [slot]

    def _unmerge_down(self, slot: Slot) -> list[Slot]:
        """Likewise down a column drawn without floors, where its lines do not read as one text."""
        if slot.row == slot.last_row or len(slot.phrases) < 2:
            return [slot]
        parts = [Slot(slot.phrases[:1], slot.row, slot.last_row, slot.column, slot.last_column)]
        for upper, lower in pairwise(slot.phrases):
            row = self._row(lower)
            apart = lower.top - upper.bottom > 0.6 * lower.size and not lower.text[:1].islower()
            if parts[-1].row <= self._row(upper) < row <= slot.last_row and (apart or (upper.figure and lower.figure)):
                parts[-1].last_row = row - 1
                parts.append(Slot([], row, slot.last_row, slot.column, slot.last_column))
            parts[-1].phrases.append(lower)
        return parts

    def drop_captions(self) -> None:
        """Leaves out a caption above and notes below, where the frame takes them in."""
        for at_top, opening in ((True, CAPTION), (False, NOTE)):
            while filled := [slot for slot in self.slots if slot.phrases]:
                row = min(slot.row for slot in filled) if at_top else max(slot.last_row for slot in filled)
                first, *others = [slot for slot in filled if slot.row <= row <= slot.last_row]
                text = text_of(first.phrases)
                wide = first.last_column - first.column == len(self.xs) - 2
                if others or not wide or not (opening.match(text) or text.count(" ") >= PROSE_WORDS):
                    break
                self.slots.remove(first)
                left, top, right, bottom = self.box
                top, bottom = (self.ys[first.last_row + 1], bottom) if at_top else (top, self.ys[first.row])
                self.box = (left, top, right, bottom)

    def hides_columns(self) -> bool:
        """Whether the walls stand only between groups of columns."""
        by_column: dict[tuple[int, int], list[Phrase]] = {}
        for slot in self.slots:
            by_column.setdefault((slot.column, slot.last_column), []).extend(slot.phrases)
        for phrases in by_column.values():
            lines = [Line(group) for group in level(phrases)]
            split = [line for line in lines if len(line.phrases) > 1]
            if len(split) < 2 or len(columns := find_columns(split)) < 2:
                continue
            if sum(line.phrases[-1].figure for line in split) >= max(2, len(lines) / 2):
                return True
            if split[0] is lines[0] and not any(p.left < x < p.right for p in phrases for x in columns.borders):
                return True
        return False

    def split_rows(self) -> None:
        """Divides the bands that hold several rows with no rules between them."""
        columns = Columns(pairwise(self.xs))
        labelled = self.xs[1] - self.xs[0] < 0.4 * (self.xs[-1] - self.xs[0])
        by_row: dict[int, list[Slot]] = {}
        for slot in self.slots:
            if slot.row == slot.last_row:
                by_row.setdefault(slot.row, []).append(slot)
        for row in sorted(by_row, reverse=True):
            lines = [place(Line(g), columns) for g in level(p for slot in by_row[row] for p in slot.phrases)]
            several = holds_records(lines) or (row == 1 == len(self.ys) - 2 and labelled and _is_padded_body(lines))
            if several and len(rows := unruled_rows(lines, columns)) > 1:
                offsets = {p: i for i, group in enumerate(rows) for placed in group for p in placed.line.phrases}
                self._divide(row, by_row[row], offsets, len(rows))

    def _divide(self, row: int, band: list[Slot], offsets: dict[Phrase, int], count: int) -> None:
        """A cell that is alone in the middle of the band spans all of its new rows."""
        middle = (self.ys[row] + self.ys[row + 1]) / 2
        self.slots = [slot for slot in self.slots if slot not in band]
        for slot in self.slots:
            slot.row += (count - 1) * (slot.row > row)
            slot.last_row += (count - 1) * (slot.last_row >= row)
        for slot in band:
            parts: dict[int, list[Phrase]] = {}
            for phrase in slot.phrases:
                parts.setdefault(row + offsets[phrase], []).append(phrase)
            if len(parts) == 1 and abs(fmean(p.middle for p in slot.phrases) - middle) < slot.phrases[0].size / 3:
                self.slots.append(Slot(slot.phrases, row, row + count - 1, slot.column, slot.last_column))
            else:
                self.slots += [Slot(phrases, at, at, slot.column, slot.last_column) for at, phrases in parts.items()]

    def header_rows(self) -> int:
        """The row below the header, which reaches as far as its merged cells do."""
        filled = [slot for slot in self.slots if slot.phrases]
        end = first = min(slot.row for slot in filled)
        last = max(slot.row for slot in filled)
        styles = [[slot.phrases[0].bold for slot in filled if slot.row == row] for row in (first, first + 1)]
        if styles[0] == styles[1] and len(set(styles[0])) == len(styles[0]) == 2:
            return 0  # Names beside their values.
        while end < last:
            row = [slot for slot in filled if slot.row == end]
            amounts = [s for s in row[1:] if s.amount and not s.phrases[0].bold]
            if 2 * len(amounts) >= max(len(row) - 1, 1):
                break
            end += 1
            started = [slot for slot in filled if slot.row < end]
            below = [slot for slot in filled if slot.row == end]
            groups = any(sum(s.column <= b.column <= s.last_column for b in below) > 1 for s in row)
            if row and not groups and not any(slot.last_row >= end for slot in started):
                break
        return end if end > first else 0


def _is_padded_body(lines: Sequence[Placed]) -> bool:
    """Whether the one band under a header falls, by its white space, into rows that each have a label and more."""
    rows = (padded_rows(lines) if lines else None) or []
    filled = [{column for placed in row for column in placed.cells} for row in rows]
    return len(rows) > 2 and all(0 in columns and len(columns) > 1 for columns in filled)


def _borders(strokes: list[Stroke], crossing: list[Stroke]) -> list[float]:
    """Where the rules of one direction lie. An open side ends where the crossing rules do."""
    ends = [Stroke(min(s.start for s in crossing), 0, 0), Stroke(max(s.end for s in crossing), 0, 0)]
    return [(group[0][0] + group[-1][0]) / 2 for group in clusters(sorted([*strokes, *ends]), DOUBLE_RULE)]


def _squares(slot: Slot) -> Iterator[tuple[int, int]]:
    return product(range(slot.row, slot.last_row + 1), range(slot.column, slot.last_column + 1))

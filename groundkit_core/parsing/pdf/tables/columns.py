"""Columns found from the white space that runs down between phrases."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from groundkit_core.parsing.pdf.tables.lines import Line
from groundkit_core.parsing.pdf.tables.phrases import Phrase

VALLEY = 0.34
"""A gutter may be crossed, by spanning cells, in this share of the lines that fill its emptier side."""

Extent = tuple[float, float]


class Columns:
    """Where the ink of each column lies, from left to right."""

    def __init__(self, extents: Iterable[Extent]) -> None:
        self.extents = sorted(extents)
        self.borders = [(left[1] + right[0]) / 2 for left, right in pairwise(self.extents)]

    def __len__(self) -> int:
        return len(self.extents)

    def reach(self, phrase: Phrase) -> tuple[int, int]:
        """The first and last column that a phrase stands in."""
        first, last = bisect_right(self.borders, phrase.left), bisect_right(self.borders, phrase.right)
        if first >= last:
            return first, first
        shares = [
            (min(right, phrase.right) - max(left, phrase.left), right - left)
            for left, right in self.extents[first : last + 1]
        ]
        inked = [first + i for i, (share, width) in enumerate(shares) if share > min(phrase.size, 0.3 * width)]
        nearest = first + shares.index(max(shares))
        return (inked[0], inked[-1]) if inked else (nearest, nearest)

    def under(self, left: float, right: float) -> list[int]:
        """The columns whose centres lie between `left` and `right`."""
        return [i for i, (start, end) in enumerate(self.extents) if left <= (start + end) / 2 <= right]

    def parted(self, line: Line) -> Line:
        """The line with its figures cut apart where they were run together across a gutter."""
        phrases = []
        for phrase in line.phrases:
            first, last = self.reach(phrase) if " " in phrase.text else (0, 0)
            tail: list[Phrase] = []
            for column in range(last, first, -1):
                left, right = self.extents[column]
                halves = phrase.cut(self.borders[column - 1], left - self.borders[column - 1] + phrase.size)
                if halves and halves[1].figure and (halves[0].figure or abs(phrase.right - right) < phrase.size / 2):
                    phrase = halves[0]
                    tail.insert(0, halves[1])
            phrases += [phrase, *tail]
        return line if len(phrases) == len(line.phrases) else Line(phrases)


def find_columns(body: Sequence[Line], heads: Sequence[Phrase] = ()) -> Columns:
    """The columns of some lines. `heads`, the lowest phrases of the header, tell of sparse and empty columns."""
    lines = [line for line in body if len(line.phrases) > 1] or body
    gutters = _gutters([phrase for line in lines for phrase in line.phrases])
    members: list[list[tuple[int, Phrase]]] = [[] for _ in range(len(gutters) + 1)]
    for number, line in enumerate(lines):
        for phrase in line.phrases:
            if (column := bisect_right(gutters, phrase.left)) == bisect_right(gutters, phrase.right):
                members[column].append((number, phrase))
    extents: list[Extent] = []
    previous: set[int] = set()
    for column_members in filter(None, members):
        rows = {number for number, _ in column_members}
        left, right = min(p.left for _, p in column_members), max(p.right for _, p in column_members)
        if extents and rows.isdisjoint(previous) and _one_column(extents[-1], (left, right), heads, lines[0].size):
            left, rows = extents.pop()[0], rows | previous
        extents.append((left, right))
        previous = rows
    return Columns(_with_unfilled(extents, body, heads))


def _gutters(phrases: Sequence[Phrase]) -> list[float]:
    """The valleys in the count of phrases over each point of the width."""
    events = sorted([(p.left, 1) for p in phrases] + [(p.right, -1) for p in phrases])
    gutters = []
    depth = peak = 0
    floor, floor_at = len(phrases), 0.0
    for (x, step), (following, _) in pairwise(events):
        depth += step
        if floor <= VALLEY * min(peak, depth):
            gutters.append(floor_at)
            peak, floor = depth, depth
        elif depth >= peak:
            peak, floor = depth, depth
        elif depth < floor:
            floor, floor_at = depth, (x + following) / 2
    return gutters


def _one_column(left: Extent, right: Extent, heads: Sequence[Phrase], size: float) -> bool:
    """Whether two stretches that no line fills together are one column, set with two alignments."""
    over = [[head for head in heads if head.left < end and start < head.right] for start, end in (left, right)]
    if over[0] and over[1]:
        return over[0] == over[1]
    return right[0] - left[1] < 3 * size


def _with_unfilled(extents: list[Extent], body: Sequence[Line], heads: Sequence[Phrase]) -> list[Extent]:
    """Adds the columns that only the header or labels on lines of their own stand in."""
    if not extents:
        return [(body[0].left, body[0].right)]
    if outside := [line for line in body if line.right < extents[0][0]]:
        label = (min(line.left for line in outside), max(line.right for line in outside))
        if extents[0][0] - label[1] > median(line.size for line in outside):
            extents = [label, *extents]
    claimed = {extent for extent in extents for head in heads if head.left < extent[1] and extent[0] < head.right}
    for head in heads:
        distance, nearest = min((max(start - head.right, head.left - end), (start, end)) for start, end in extents)
        if distance > 0 and (nearest in claimed or distance > 4 * head.size):
            extents = [*extents, (head.left, head.right)]
            claimed.add(extents[-1])
    return extents

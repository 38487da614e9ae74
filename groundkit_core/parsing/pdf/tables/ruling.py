"""A sheet's rules and shading, mended into whole strokes that can be looked up by position."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from groundkit_core.parsing.document import Box

# Distances are in points.
SAME_STROKE = 1.2
"""Pieces of one rule lie this close across it."""
JOINT = 1.6
"""The widest break that is mended. The underlines of neighbouring columns are further apart."""
TOUCH = 3.0
"""Rules that come this close meet."""
RULED = 0.55
"""The share of a table's width that rules must run along to divide it; underlines leave out the gutters."""
FULL_WIDTH = 0.9

_AT, _EXTENT = itemgetter(0), itemgetter(1, 2)


class Stroke(NamedTuple):
    """A straight line at `at` on one axis, which runs from `start` to `end` on the other."""

    at: float
    start: float
    end: float


Piece = tuple[float, float, float]
"""The same as a plain tuple, which is made five times as fast."""


class Strokes:
    """Parallel strokes, in order of position."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.all = [stroke for group in clusters(sorted(pieces), SAME_STROKE) for stroke in _mended(group)]
        self._positions = [stroke.at for stroke in self.all]

    def between(self, low: float, high: float) -> list[Stroke]:
        return self.all[bisect_left(self._positions, low) : bisect_right(self._positions, high)]

    def crossing(self, low: float, high: float, point: float) -> list[Stroke]:
        """Those between `low` and `high` that pass `point` on the other axis."""
        return [stroke for stroke in self.between(low, high) if stroke.start <= point <= stroke.end]

    def cover(self, low: float, high: float, start: float, end: float) -> float:
        """The share of `start` to `end` along which some stroke between `low` and `high` runs."""
        covered, reached = 0.0, start
        for _, first, last in sorted(self.between(low, high), key=_EXTENT):
            if (last := min(last, end)) > reached and first < end:
                covered += last - max(first, reached)
                reached = last
        return covered / (end - start) if covered else 0.0


def clusters(pieces: Sequence[Piece], reach: float) -> Iterator[Sequence[Piece]]:
    """Runs of sorted pieces that lie within `reach` of the first of their run."""
    first = 0
    while first < len(pieces):
        end = bisect_right(pieces, pieces[first][0] + reach, first + 1, key=_AT)
        yield pieces[first:end]
        first = end


def _mended(pieces: Sequence[Piece]) -> Iterator[Stroke]:
    at = (pieces[0][0] + pieces[-1][0]) / 2
    (_, start, end), *others = sorted(pieces, key=_EXTENT)
    for _, first, last in others:
        if first > end + JOINT:
            if end - start > TOUCH:
                yield Stroke(at, start, end)
            start, end = first, last
        elif last > end:
            end = last
    if end - start > TOUCH:
        yield Stroke(at, start, end)


class Ruling:
    """What is drawn on a sheet. Each view is worked out on first use, since most pages need none."""

    def __init__(self, rules: Sequence[Box], fills: Sequence[Box]) -> None:
        self.rules = rules
        self.fills = fills

    @cached_property
    def across(self) -> Strokes:
        """Horizontal rules."""
        return Strokes([((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in self.rules if x1 - x0 >= y1 - y0])

    @cached_property
    def down(self) -> Strokes:
        """Vertical rules."""
        return Strokes([((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in self.rules if x1 - x0 < y1 - y0])

    @cached_property
    def dividers(self) -> Strokes:
        """Horizontal rules, and the upper and lower edges of shading."""
        if not self.fills:
            return self.across
        edges = [(y, x0, x1) for x0, y0, x1, y1 in self._outer_fills() for y in (y0, y1)]
        return Strokes([*self.across.all, *edges])

    def _outer_fills(self) -> Iterator[Box]:
        """Word processors shade each line of a shaded cell again, and those edges divide nothing."""
        reaching: list[Box] = []
        for fill in sorted(self.fills, key=lambda box: (round(box[1]), box[0] - box[2] + box[1] - box[3])):
            left, top, right, bottom = fill
            reaching = [other for other in reaching if other[3] > top + 1]
            if not any(
                x0 - 1 < left and right < x1 + 1 and bottom < y1 + 1 < bottom + 80 for x0, _, x1, y1 in reaching
            ):
                reaching.append(fill)
                yield fill

    def frames(self) -> list[tuple[list[Stroke], list[Stroke]]]:
        """The horizontal and the vertical rules of each connected drawing that has both."""
        groups: dict[Stroke, tuple[list[Stroke], list[Stroke]]] = {}
        for upright in self.down.all:
            frame: tuple[list[Stroke], list[Stroke]] = ([], [upright])
            for rule in self.across.between(upright.start - TOUCH, upright.end + TOUCH):
                if not rule.start - TOUCH <= upright.at <= rule.end + TOUCH:
                    continue
                other = groups.get(rule) or ([rule], [])
                if other is not frame:
                    frame, other = (frame, other) if len(frame[0]) >= len(other[0]) else (other, frame)
                    frame[0].extend(other[0])
                    frame[1].extend(other[1])
                    groups |= dict.fromkeys([rule, *other[0]], frame)
        return list({id(frame): frame for frame in groups.values()}.values())

"""The geometry of boxes on a page."""

from collections.abc import Iterable
from typing import Protocol

from groundkit_core.parsing.document import Box


class Placed(Protocol):
    """Anything that has a place on a sheet."""

    left: float
    top: float
    right: float
    bottom: float


def around(things: Iterable[Placed]) -> Box:
    things = list(things)
    return (
        min([thing.left for thing in things]),
        min([thing.top for thing in things]),
        max([thing.right for thing in things]),
        max([thing.bottom for thing in things]),
    )


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def intersection(a: Box, b: Box) -> Box | None:
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (left, top, right, bottom) if left < right and top < bottom else None


def shared_area(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    return area(shared) if shared else 0.0


def near(a: Box, b: Box, reach: float) -> bool:
    return a[0] - reach <= b[2] and b[0] - reach <= a[2] and a[1] - reach <= b[3] and b[1] - reach <= a[3]


def holds(box: Box, thing: Placed) -> bool:
    """Whether the thing's centre is in the box."""
    return box[1] <= (thing.top + thing.bottom) / 2 <= box[3] and box[0] <= (thing.left + thing.right) / 2 <= box[2]


def side_by_side(a: Placed, b: Placed) -> bool:
    """Whether the two share no stretch of the horizontal axis."""
    return a.right <= b.left or b.right <= a.left


def gaps(stretches: Iterable[tuple[float, float]], least: float) -> list[tuple[float, float]]:
    """The openings of at least `least` between stretches of one axis, in order."""
    found = []
    reached = None
    for start, end in sorted(stretches):
        if reached is not None and start - reached >= least:
            found.append((reached, start))
        if reached is None or end > reached:
            reached = end
    return found

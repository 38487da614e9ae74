"""Finding documents that say nearly the same, without comparing every pair."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from groundkit_core.chunking.sketch import resemblance

THRESHOLD = 0.8
_FEWEST_PHRASES = 8
"""Below this a sketch says too little."""
_BUCKETS = 4
"""Two sketches that resemble each other almost surely share one of their few smallest values."""
_RIVALS = 16


def groups(sketches: Sequence[Sequence[int]]) -> list[list[int]]:
    """Groups of two or more positions in `sketches`. Each member resembles its group's first."""
    leaders: dict[int, list[int]] = defaultdict(list)
    members: dict[int, list[int]] = {}
    for position, sketch in enumerate(sketches):
        if len(sketch) < _FEWEST_PHRASES:
            continue
        rivals = dict.fromkeys(itertools.chain(*(leaders[value][-_RIVALS:] for value in sketch[:_BUCKETS])))
        leader = next((rival for rival in rivals if resemblance(sketch, sketches[rival]) >= THRESHOLD), position)
        members.setdefault(leader, []).append(position)
        if leader == position:
            for value in sketch[:_BUCKETS]:
                leaders[value].append(position)
    return [group for group in members.values() if len(group) > 1]

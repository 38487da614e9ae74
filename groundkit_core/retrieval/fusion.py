"""Combining keyword and dense scores.

Rank fusion throws away how far ahead a result is, and so lets a list with no good answer outvote one that has found
it. Scores keep that, once each is put on the scale of its own list.
"""

from collections.abc import Mapping

KEYWORD_WEIGHT = 0.6


def fuse(keyword: Mapping[int, float], dense: Mapping[int, float]) -> dict[int, float]:
    """A weighted mean of the two, each scaled so that its best candidate has 1 and its last, or an absent one, 0."""
    words, meaning = _scaled(keyword), _scaled(dense)
    return {
        row: KEYWORD_WEIGHT * words.get(row, 0) + (1 - KEYWORD_WEIGHT) * meaning.get(row, 0) for row in words | meaning
    }


def _scaled(scores: Mapping[int, float]) -> dict[int, float]:
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {row: (score - low) / (high - low) if high > low else 1 for row, score in scores.items()}

"""A few numbers that stand for a document's wording, so that near-duplicates can be found without reading it."""

import zlib
from collections.abc import Iterable, Sequence

from groundkit_core.grouping import bounded

SIZE = 64
_WORDS = 4
_GROUP_CHARACTERS = 100_000
"""A text's words take ten times its memory, so they are never all held."""


def sketch(texts: Iterable[str]) -> list[int]:
    """The smallest hashes of the phrases that start at about every fourth word, chosen by the word itself."""
    smallest: list[int] = []
    words: list[bytes] = []
    for group in bounded(texts, len, _GROUP_CHARACTERS):
        words = words[1 - _WORDS :] + " ".join(group).casefold().encode().split()
        smallest = sorted({*smallest, *_hashes(words, len(words) - _WORDS + 1)})[:SIZE]
    return sorted({*smallest, *_hashes(words[1 - _WORDS :], _WORDS)})[:SIZE]


def _hashes(words: list[bytes], starts: int) -> list[int]:
    return [
        zlib.crc32(b" ".join(words[at : at + _WORDS]))
        for at, length in zip(range(starts), map(len, words), strict=False)
        if not length % _WORDS
    ]


def resemblance(first: Sequence[int], second: Sequence[int]) -> float:
    """An estimate of the share of their phrases that two documents have in common."""
    sample, shared = sorted({*first, *second})[:SIZE], set(first) & set(second)
    return sum(value in shared for value in sample) / len(sample) if sample else 0

"""A few numbers that stand for a document's wording, so that near-duplicates can be found without reading it."""

import zlib
from collections.abc import Iterable, Sequence

SIZE = 64
_WORDS = 4


def sketch(texts: Iterable[str]) -> list[int]:
    """The smallest hashes of the phrases that start at about every fourth word, chosen by the word itself."""
    words = " ".join(texts).casefold().encode().split()
    starts = [at for at, length in enumerate(map(len, words)) if not length % _WORDS]
    phrases = set(map(zlib.crc32, map(b" ".join, [words[at : at + _WORDS] for at in starts])))
    return sorted(phrases)[:SIZE]


def resemblance(first: Sequence[int], second: Sequence[int]) -> float:
    """An estimate of the share of their phrases that two documents have in common."""
    sample, shared = sorted({*first, *second})[:SIZE], set(first) & set(second)
    return sum(value in shared for value in sample) / len(sample) if sample else 0

"""How closely passages word a query. BM25 sees a chunk as a bag of words; this sees sentences and word order."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from groundkit_core.sinks.keywords import Analyser

_SENTENCE_END = re.compile(r"[.!?](?=\s+[^\sa-z0-9])|[\n。！？]")
_NEXT_SENTENCE, _NEXT_TEXT = "0sentence0", "0text0"
"""Words that no stemmer alters. They let one call to the tokenizer serve all the texts."""


class Wording(NamedTuple):
    """Each runs from 0 to 1."""

    sentence: float
    """The share of the query's words in the best sentence or table row, those rare among the texts counting more."""
    phrases: float
    """The share of the query's pairs of adjacent words that are adjacent here too."""


def compare_wording(query: str, passages: Sequence[str], analyser: Analyser) -> list[Wording]:
    wanted = set(analyser.stems(" ".join(analyser.without_stop_words(analyser.words(query)))))
    pairs = set(itertools.pairwise(analyser.stems(query)))
    texts = _stems(passages, analyser)
    present = [wanted.intersection(text) for text in texts]
    weights = {stem: _rarity(sum(stem in held for held in present), len(texts)) for stem in set().union(*present)}
    total = math.fsum(weights.values()) or 1

    def wording(text: list[str]) -> Wording:
        sentences = (wanted.intersection(sentence) for sentence in _split(text, _NEXT_SENTENCE))
        return Wording(
            sentence=max(math.fsum(weights[stem] for stem in held) for held in sentences) / total,
            phrases=len(pairs.intersection(itertools.pairwise(text))) / (len(pairs) or 1),
        )

    return list(map(wording, texts))


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def _stems(texts: Sequence[str], analyser: Analyser) -> list[list[str]]:
    marked = "".join(f"{_SENTENCE_END.sub(f' {_NEXT_SENTENCE} ', text)} {_NEXT_TEXT} " for text in texts)
    passages = list(_split(analyser.stems(marked), _NEXT_TEXT))[:-1]
    if len(passages) == len(texts):
        return passages
    return [analyser.stems(_SENTENCE_END.sub(f" {_NEXT_SENTENCE} ", text)) for text in texts]  # One holds the marker.


def _split(stems: list[str], marker: str) -> Iterator[list[str]]:
    start = 0
    for _ in range(stems.count(marker)):
        end = stems.index(marker, start)
        yield stems[start:end]
        start = end + 1
    yield stems[start:]

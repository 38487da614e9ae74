"""A user's words as queries on the two keyword fields."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from lancedb.query import MatchQuery

from groundkit_core.sinks.keywords import NAME, TEXT, Analyser, parts

NAME_WEIGHT_A_WORD = 0.2
"""A long question matches much text in any document, so its few words that name a document have to count for more."""
_MOST_WORDS_WEIGHED = 20
_SHORTEST_PART = 3


class KeywordQuery(NamedTuple):
    """Kept apart, because LanceDB takes twenty times as long over a Boolean query as over its parts."""

    text: MatchQuery
    name: MatchQuery
    name_weight: float


def keyword_query(query: str, analyser: Analyser) -> KeywordQuery | None:
    """None if the query holds no word."""
    words = analyser.without_stop_words(analyser.words(query))
    if not words:
        return None
    pieces = [part for word in words for part in parts(word)]
    run_together = map("".join, itertools.pairwise(words))
    return KeywordQuery(
        _match(TEXT, [*words, *(part for part in pieces if len(part) >= _SHORTEST_PART)]),
        _match(NAME, [*words, *pieces, *run_together]),
        NAME_WEIGHT_A_WORD * min(len(set(words)), _MOST_WORDS_WEIGHED),
    )


def _match(field: str, words: Iterable[str]) -> MatchQuery:
    """A repeated word would count twice."""
    distinct = " ".join(dict.fromkeys(word.lower() for word in words))
    return MatchQuery(distinct, field)  # type: ignore[call-arg]  # Its defaults are invisible to mypy.

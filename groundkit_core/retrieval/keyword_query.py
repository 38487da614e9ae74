"""A user's words as a query on the three keyword fields."""

import itertools
from collections.abc import Iterable

from lancedb.query import BooleanQuery, FullTextQuery, MatchQuery, Occur

from groundkit_core.sinks.keywords import HEADING, NAME, TEXT, Analyser, parts

HEADING_WEIGHT = 0.3
NAME_WEIGHT_A_WORD = 0.15
MOST_NAME_WEIGHT = 2.5
"""A long question matches much text in any document, so its few words that name a document have to count for more."""
_SHORTEST_PART = 3


def keyword_query(query: str, analyser: Analyser) -> FullTextQuery | None:
    """BM25 on the text, plus BM25 on the path and on the nearest heading. None if the query holds no word."""
    words = analyser.without_stop_words(analyser.words(query))
    if not words:
        return None
    pieces = [part for word in words for part in parts(word)]
    in_text = [*words, *(part for part in pieces if len(part) >= _SHORTEST_PART)]
    # File names often run two words together.
    in_name = [*words, *pieces, *map("".join, itertools.pairwise(words))]
    fields = (
        (TEXT, in_text, 1),
        (NAME, in_name, min(MOST_NAME_WEIGHT, NAME_WEIGHT_A_WORD * len(set(words)))),
        (HEADING, in_text, HEADING_WEIGHT),
    )
    return BooleanQuery([(Occur.SHOULD, _match(*field)) for field in fields if field[2]])


def _match(field: str, words: Iterable[str], weight: float) -> FullTextQuery:
    """A repeated word would count twice."""
    distinct = " ".join(dict.fromkeys(word.lower() for word in words))
    return MatchQuery(distinct, field, boost=weight)  # type: ignore[call-arg]  # Its defaults are invisible to mypy.

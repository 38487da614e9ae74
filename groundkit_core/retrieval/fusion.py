"""Ordering the candidates that the keyword and vector indices found.

Rank fusion throws away how far ahead a result is, and so lets a list with no good answer outvote one that has found
it. Here every candidate is scored on both sides, and the scores are added up. `benchmarks/retrieval.py` shows what
each term is worth.
"""

from collections import Counter
from collections.abc import Sequence

from groundkit_core.retrieval.candidates import Candidate
from groundkit_core.retrieval.wording import Wording, compare_wording
from groundkit_core.sinks.keywords import Analyser

DENSE_WEIGHT = 1.0
KEYWORD_WEIGHT = 1.25
_STRONG_MATCH = 60
"""The BM25 that earns the whole keyword weight. A few matched words are weaker evidence than many, and earn less."""
SENTENCE_WEIGHT = 0.4
PHRASE_WEIGHT = 0.35
OPENING_WEIGHT = 0.15
"""A document tends to state its main points first."""
SAME_PAGE_PENALTY = 0.05
"""For each better result on a candidate's page: another page is more likely to add something."""
_OPENING_CHUNKS = 5


Ranking = list[tuple[int, float]]
"""Rows with their scores, best first."""
_Scored = list[tuple[float, Candidate]]


def rank(candidates: Sequence[Candidate], words: str | None, analyser: Analyser) -> Ranking:
    """Of candidates with the same text, only the best stays. Without `words`, the cosine alone decides."""
    if words is None:
        return [(each.row, score) for score, each in _distinct([(each.dense, each) for each in candidates])]
    strong = max([_STRONG_MATCH, *(each.keyword for each in candidates)])
    found = _distinct(
        [(KEYWORD_WEIGHT * each.keyword / strong + DENSE_WEIGHT * each.dense, each) for each in candidates]
    )
    wordings = compare_wording(words, [each.text for _, each in found], analyser)
    scored = [(score + _bonus(each, wording), each) for (score, each), wording in zip(found, wordings, strict=True)]
    return [(each.row, score) for score, each in _spread(scored)]


def _bonus(candidate: Candidate, wording: Wording) -> float:
    return (
        SENTENCE_WEIGHT * wording.sentence
        + PHRASE_WEIGHT * wording.phrases
        + OPENING_WEIGHT * _OPENING_CHUNKS / (_OPENING_CHUNKS + candidate.ordinal)
    )


def _best_first(scored: _Scored) -> _Scored:
    """Ties are broken by what a rebuilt index would keep."""
    return sorted(scored, key=lambda entry: (-entry[0], entry[1].document, entry[1].ordinal))


def _distinct(scored: _Scored) -> _Scored:
    best: dict[str, tuple[float, Candidate]] = {}
    for score, candidate in _best_first(scored):
        best.setdefault(candidate.text, (score, candidate))
    return list(best.values())


def _spread(scored: _Scored) -> _Scored:
    above: Counter[tuple[str, int | None]] = Counter()
    spread = []
    for score, candidate in _best_first(scored):
        place = candidate.document, candidate.page
        spread.append((score - SAME_PAGE_PENALTY * above[place], candidate))
        above[place] += candidate.page is not None
    return _best_first(spread)

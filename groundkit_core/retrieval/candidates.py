"""Gathering the chunks that are worth ranking, each with its score from both indices."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow.compute as pc

from groundkit_core.retrieval.keyword_query import KeywordQuery
from groundkit_core.retrieval.scope import Scope
from groundkit_core.sinks.index import PARTITIONS, one_of

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

NAMED_DOCUMENTS = 3
"""The documents whose paths match a query best are also searched by themselves, or the rest would crowd them out."""
_PROBES = PARTITIONS // 2
"""A question's neighbours are scattered, and quantized vectors are quick to scan. A filtered search scans them all."""
_OVERSHOOT = 8
"""A broad filter is first tried on this many times the results wanted. If enough pass, no other chunk is matched."""
_COLUMNS = ["text", "document", "ordinal", "pages"]


class Candidate(NamedTuple):
    row: int
    keyword: float
    """BM25 of the chunk, plus that of its document's path."""
    dense: float
    """The cosine, or 0 in a keyword search."""
    text: str
    document: str
    ordinal: int
    page: int | None


class Candidates:
    """The `depth` best chunks of each index, within the scope."""

    def __init__(
        self, table: Any, scope: Scope, query: KeywordQuery | None, vector: "Vectors | None", depth: int
    ) -> None:
        self._table, self._scope, self._depth = table, scope, depth
        self._names = self._named(query) if query else {}
        self._favoured = list(self._names)[:NAMED_DOCUMENTS]
        self._anywhere = self._matches(query) if query else {}
        self._in_favoured = self._matches(query, one_of("document", self._favoured)) if query and self._favoured else {}
        nearest = [] if vector is None else self._nearest(vector)
        self.is_complete = max(len(self._anywhere), len(nearest)) < depth
        """Whether a deeper search would find no more."""
        rows = {*self._anywhere, *self._in_favoured, *nearest}
        self.found = self._read(rows, vector) if rows else []

    def _named(self, query: KeywordQuery) -> dict[str, float]:
        found = self._top(self._table.search(query.name), ["document", "_score"])
        scores = sorted(zip(found["document"], found["_score"], strict=True), key=lambda pair: (-pair[1], pair[0]))
        return {document: query.name_weight * score for document, score in scores}

    def _matches(self, query: KeywordQuery, among: str | None = None) -> dict[int, float]:
        found = self._top(self._table.search(query.text), ["_score"], among)
        return dict(zip(found["_rowid"], found["_score"], strict=True))

    def _nearest(self, vector: "Vectors") -> list[int]:
        search = self._table.search(vector, vector_column_name="vector").distance_type("dot")
        return self._top(search.nprobes(PARTITIONS if self._scope.condition else _PROBES), ["_distance"])["_rowid"]

    def _top(self, search: Any, columns: list[str], among: str | None = None) -> dict[str, list[Any]]:
        search = search.select(columns).with_row_id(True)
        best = self._filtered_afterwards(search) if self._scope.is_broad and not among else None
        if best is None:
            if condition := " AND ".join(filter(None, (among, self._scope.condition))):
                search = search.where(condition, prefilter=True)
            best = search.limit(self._depth).to_arrow()
        found: dict[str, list[Any]] = best.to_pydict()
        return found

    def _filtered_afterwards(self, search: Any) -> Any:
        """None if so few pass that others, further down, would count."""
        found = search.limit(most := _OVERSHOOT * self._depth).to_arrow()
        if not (rows := found["_rowid"].to_pylist()):
            return found
        passing = self._table.search().where(f"_rowid IN ({', '.join(map(str, rows))}) AND {self._scope.condition}")
        passed = passing.select(["ordinal"]).with_row_id(True).limit(most).to_arrow()
        best = found.filter(pc.is_in(found["_rowid"], passed["_rowid"]))
        return best[: self._depth] if len(best) >= self._depth or len(found) < most else None

    def _read(self, rows: Iterable[int], vector: "Vectors | None") -> list[Candidate]:
        """Cosines come from the stored vectors, so the index's quantization never reaches a score."""
        found = take(self._table, rows, _COLUMNS if vector is None else [*_COLUMNS, "vector"])
        cosines = [0.0] * len(found)
        if vector is not None:
            cosines = (found["vector"].combine_chunks().flatten().to_numpy().reshape(len(found), -1) @ vector).tolist()
        columns = (found[column].to_pylist() for column in ("_rowid", *_COLUMNS))
        return [
            Candidate(row, self._keyword(row, document), cosine, text, document, ordinal, page)
            for cosine, row, text, document, ordinal, pages in zip(cosines, *columns, strict=True)
            for page in pages[:1] or [None]
        ]

    def _keyword(self, row: int, document: str) -> float:
        """A chunk that its list left out can score no more than the list's last, and is given that."""
        listed = self._in_favoured if document in self._favoured else self._anywhere
        score = self._anywhere.get(row) or listed.get(row)
        if score is None:
            score = min(listed.values()) if len(listed) == self._depth else 0
        return score + self._names.get(document, 0)


def take(table: Any, rows: Iterable[int], columns: list[str]) -> Any:
    return table.take_row_ids(sorted(rows)).select(columns).with_row_id().to_arrow()

"""One version of the index, as far as some filters allow. All queries of a search go to the same one."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from groundkit_core.retrieval.candidates import Candidates, take
from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.fusion import rank
from groundkit_core.retrieval.keyword_query import keyword_query
from groundkit_core.retrieval.passage import COLUMNS, Copy, Hit, Passage, hit_of, passage_of
from groundkit_core.retrieval.scope import scope_of
from groundkit_core.sinks.index import one_of
from groundkit_core.sinks.keywords import Analyser

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_CANDIDATES = 50
"""From each index."""
_MOST_CANDIDATES = 50_000
_MOST_COPIES = 10_000

Row = dict[str, Any]


class Snapshot:
    def __init__(self, table: Any, filters: Filters, language: str) -> None:
        self._table, self._filters, self._analyser = table, filters, Analyser(language)

    def search(self, words: str | None, vector: "Vectors | None", k: int, neighbours: int) -> list[Hit]:
        query = keyword_query(words, self._analyser) if words else None
        depth, scope = max(_CANDIDATES, k), scope_of(self._filters, self._table)
        while True:
            candidates = Candidates(self._table, scope, query, vector, depth)
            if (
                len({each.text for each in candidates.found}) >= k
                or candidates.is_complete
                or depth >= _MOST_CANDIDATES
            ):
                break
            depth *= 4  # Copies crowded the rest out.
        scores = dict(rank(candidates.found, words, self._analyser)[:k])
        if not scores:
            return []
        rows = {row["_rowid"]: row for row in take(self._table, scores, [*COLUMNS, "document", "body"]).to_pylist()}
        return self._hits([rows[row] | {"score": round(score, 6)} for row, score in scores.items()], neighbours)

    def fetch(self, id: str, neighbours: int) -> Hit | None:
        rows = self._where(one_of("id", [id]), [*COLUMNS, "document", "body"], 1)
        return self._hits([rows[0] | {"score": 1.0}], neighbours)[0] if rows else None

    def _where(self, condition: str, columns: list[str], limit: int) -> list[Row]:
        condition = f"({condition}) AND {allowed}" if (allowed := self._filters.sql) else condition
        rows: list[Row] = self._table.search().where(condition).select(columns).limit(limit).to_list()
        return rows

    def _hits(self, rows: list[Row], neighbours: int) -> list[Hit]:
        copies = defaultdict(list)
        columns = ["body", "source_name", "source", "id", "pages"]
        same = self._where(one_of("body", {row["body"] for row in rows}), columns, _MOST_COPIES)
        for copy in sorted(same, key=lambda copy: list(copy.values())):
            copies[copy["body"]].append(Copy(copy["id"], copy["source"], copy["source_name"], tuple(copy["pages"])))
        near = self._around(rows, neighbours) if neighbours else {}

        def span(row: Row, start: int, stop: int) -> list[Passage]:
            places = ((row["document"], row["ordinal"] + step) for step in range(start, stop))
            return [near[place] for place in places if place in near]

        return [
            hit_of(
                row,
                copies=[copy for copy in copies[row["body"]] if copy.id != row["id"]],
                before=span(row, -neighbours, 0),
                after=span(row, 1, neighbours + 1),
            )
            for row in rows
        ]

    def _around(self, rows: list[Row], reach: int) -> dict[tuple[str, int], Passage]:
        ordinals = {row["ordinal"] + step for row in rows for step in range(-reach, reach + 1)}
        documents = {row["document"] for row in rows}
        condition = f"{one_of('document', documents)} AND ordinal IN ({', '.join(map(str, ordinals))})"
        found = self._where(condition, [*COLUMNS, "document"], len(documents) * len(ordinals))
        return {(row["document"], row["ordinal"]): passage_of(row) for row in found}

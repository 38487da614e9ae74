"""One version of the index, as far as some filters allow. All queries of a search go to the same one."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.fusion import Candidate, rank
from groundkit_core.retrieval.keyword_query import keyword_query
from groundkit_core.retrieval.passage import COLUMNS, Copy, Hit, Passage, hit_of, passage_of
from groundkit_core.sinks.keywords import Analyser
from groundkit_core.sinks.lance import PARTITIONS, TABLE, one_of

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_CANDIDATES = 50
"""From each index."""
_MOST_CANDIDATES = 50_000
_MOST_COPIES = 10_000
_PROBES = PARTITIONS // 2
"""A question's neighbours are scattered, and quantized vectors are quick to scan. A filtered search scans them all."""

Row = dict[str, Any]


class Snapshot:
    def __init__(self, table: Any, filters: Filters, language: str) -> None:
        self._table, self._allowed, self._analyser = table, filters.sql, Analyser(language)

    @classmethod
    def latest(cls, database: Any, filters: Filters, language: str) -> "Snapshot | None":
        try:
            return cls(database.open_table(TABLE), filters, language)
        except ValueError:  # Nothing has been indexed.
            return None

    def search(self, words: str | None, vector: "Vectors | None", k: int, neighbours: int) -> list[Hit]:
        depth = max(_CANDIDATES, k)
        while True:
            candidates, is_complete = self._candidates(words, vector, depth)
            if len({candidate.text for candidate in candidates}) >= k or is_complete or depth >= _MOST_CANDIDATES:
                break
            depth *= 4  # Copies crowded the rest out.
        scores = dict(rank(candidates, words, self._analyser)[:k])
        if not scores:
            return []
        rows = {row["_rowid"]: row for row in self._take(scores, [*COLUMNS, "document", "body"]).to_pylist()}
        return self._hits([rows[row] | {"score": round(score, 6)} for row, score in scores.items()], neighbours)

    def fetch(self, id: str, neighbours: int) -> Hit | None:
        rows = self._where(one_of("id", [id]), [*COLUMNS, "document", "body"], 1)
        return self._hits([rows[0] | {"score": 1.0}], neighbours)[0] if rows else None

    def _candidates(self, words: str | None, vector: "Vectors | None", depth: int) -> tuple[list[Candidate], bool]:
        """What either index finds, scored on both sides, and whether a deeper search would find no more."""
        keyword: dict[int, float] = {}
        nearest: dict[int, float] = {}
        if words is not None and (query := keyword_query(words, self._analyser)):
            keyword = self._top(self._table.search(query), "_score", depth)
        if vector is not None:
            near = self._table.search(vector, vector_column_name="vector").distance_type("dot")
            nearest = self._top(near.nprobes(PARTITIONS if self._allowed else _PROBES), "_distance", depth)
        if not (keyword or nearest):
            return [], True
        columns = ["text", "document", "ordinal", "pages"]
        found = self._take(keyword | nearest, columns if vector is None else [*columns, "vector"])
        cosines = [0.0] * len(found)
        if vector is not None:
            cosines = (found["vector"].combine_chunks().flatten().to_numpy().reshape(len(found), -1) @ vector).tolist()
        # A chunk beyond the end of a full list scores at most what the last one did.
        unlisted = min(keyword.values()) if len(keyword) == depth else 0
        rows = zip(cosines, *(found[column].to_pylist() for column in ("_rowid", *columns)), strict=True)
        candidates = [
            Candidate(row, keyword.get(row, unlisted), cosine, text, document, ordinal, min(pages, default=None))
            for cosine, row, text, document, ordinal, pages in rows
        ]
        return candidates, max(len(keyword), len(nearest)) < depth

    def _top(self, query: Any, measure: str, depth: int) -> dict[int, float]:
        if self._allowed:
            query = query.where(self._allowed, prefilter=True)
        found = query.select([measure]).with_row_id(True).limit(depth).to_arrow()
        return dict(zip(found["_rowid"].to_pylist(), found[measure].to_pylist(), strict=True))

    def _take(self, rows: Iterable[int], columns: list[str]) -> Any:
        return self._table.take_row_ids(sorted(rows)).select(columns).with_row_id().to_arrow()

    def _where(self, condition: str, columns: list[str], limit: int) -> list[Row]:
        condition = f"({condition}) AND {self._allowed}" if self._allowed else condition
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

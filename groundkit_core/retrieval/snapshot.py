"""One version of the index, as far as some filters allow. All queries of a search go to the same one."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from lancedb.query import MatchQuery

from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.fusion import fuse
from groundkit_core.retrieval.passage import COLUMNS, Copy, Hit, Passage, hit_of, passage_of
from groundkit_core.sinks.lance import TABLE, one_of

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_CANDIDATES = 100
_MOST_CANDIDATES = 50_000
_MOST_COPIES = 10_000
_PROBES = 20

Row = dict[str, Any]


class Snapshot:
    def __init__(self, table: Any, filters: Filters) -> None:
        self._table, self._allowed = table, filters.sql

    @classmethod
    def latest(cls, database: Any, filters: Filters) -> "Snapshot | None":
        try:
            return cls(database.open_table(TABLE), filters)
        except ValueError:  # Nothing has been indexed.
            return None

    def search(self, words: str | None, vector: "Vectors | None", k: int, neighbours: int) -> list[Hit]:
        depth = max(_CANDIDATES, 2 * k)
        while True:
            best, is_complete = self._best(words, vector, depth)
            if len(best) >= k or is_complete or depth >= _MOST_CANDIDATES:
                break
            depth *= 8  # Copies crowded the rest out.
        scores = dict(best[:k])
        if not scores:
            return []
        taken = self._table.take_row_ids(list(scores)).select([*COLUMNS, "document", "body"]).with_row_id()
        rows = [row | {"score": round(scores[row["_rowid"]], 6)} for row in taken.to_list()]
        return self._hits(sorted(rows, key=lambda row: (-row["score"], row["source"], row["ordinal"])), neighbours)

    def fetch(self, id: str, neighbours: int) -> Hit | None:
        rows = self._where(one_of("id", [id]), [*COLUMNS, "document", "body"], 1)
        return self._hits([rows[0] | {"score": 1.0}], neighbours)[0] if rows else None

    def _best(self, words: str | None, vector: "Vectors | None", depth: int) -> tuple[list[tuple[int, float]], bool]:
        """The best row of each distinct text with its score, best first, and whether no deeper search has more."""
        by_words = by_meaning = []
        if words is not None:
            match = MatchQuery(words, "keywords")  # type: ignore[call-arg]  # Its defaults are invisible to mypy.
            by_words = self._candidates(self._table.search(match), "_score", depth)
        if vector is not None:
            nearest = self._table.search(vector, vector_column_name="vector").distance_type("dot").nprobes(_PROBES)
            by_meaning = self._candidates(nearest, "_distance", depth)
        keyword = {row["_rowid"]: row["_score"] for row in by_words}
        dense = {row["_rowid"]: 1 - row["_distance"] for row in by_meaning}
        scores = fuse(keyword, dense) if words is not None and vector is not None else keyword or dense
        best: dict[str, tuple[int, float]] = {}
        for row in sorted(by_words + by_meaning, key=lambda row: (-scores[row["_rowid"]], row["_rowid"])):
            best.setdefault(row["body"], (row["_rowid"], scores[row["_rowid"]]))
        return list(best.values()), max(len(by_words), len(by_meaning)) < depth

    def _candidates(self, query: Any, measure: str, depth: int) -> list[Row]:
        if self._allowed:
            query = query.where(self._allowed, prefilter=True)
        rows: list[Row] = query.select(["body", measure]).with_row_id(True).limit(depth).to_list()
        return rows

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

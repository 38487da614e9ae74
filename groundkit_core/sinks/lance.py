"""Writing the embedded LanceDB index: one table with the vectors and the full text."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import lancedb
import polars as pl
import pyarrow as pa
from lancedb.index import BTree, IvfRq, LabelList

from groundkit_core.collection.folder import Folder
from groundkit_core.fingerprint import fingerprint
from groundkit_core.sinks.keywords import FIELDS, Analyser, keyword_columns
from groundkit_core.sinks.state import index_folder, tag

TABLE = "chunks"
APPROXIMATE_FROM = 100_000
"""Chunks. Below this, comparing a query with every vector is quick enough."""
PARTITIONS = 256
_RETRAIN_AT_GROWTH = 3
_VECTOR_INDEX = "vectors_of_"
"""Its name ends in the number of chunks that it was trained on."""
_UNINDEXED_ROWS = 500
_FRAGMENTS = 32
_READERS_FINISH_WITHIN = timedelta(minutes=2)


def connect(folder: Folder) -> Any:
    return lancedb.connect(index_folder(folder))


def one_of(column: str, hashes: Iterable[str]) -> str:
    """A filter on a column of hexadecimal ids."""
    return f"{column} IN ({', '.join(map(repr, hashes))})"


class LanceSink:
    """The caller holds the collection's index lock."""

    def __init__(self, folder: Folder, language: str) -> None:
        self._database, self._language = connect(folder), language
        self._table = self._database.open_table(TABLE) if TABLE in self._database.list_tables().tables else None

    def replace(self, documents: Iterable[str], rows: pl.DataFrame | None) -> None:
        """In one commit, make `rows` all that these documents have. Doing it twice changes nothing."""
        among = one_of("document", documents)
        if rows is None:
            if self._table is not None:
                self._table.delete(among)
            return
        data = _as_arrow(rows)
        if self._table is None:
            self._table = self._database.create_table(TABLE, schema=data.schema)
        if len(self._table.list_indices()) < len(FIELDS):
            self.index_keywords()
        if self._table.count_rows(among):
            merge = self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
            merge.when_not_matched_by_source_delete(among).execute(data)
        else:
            self._table.add(data)

    def clear(self) -> None:
        if self._table is not None:
            self._database.drop_table(TABLE)
            self._table = None

    def index_keywords(self) -> None:
        if self._table is not None:
            for field in FIELDS:
                self._table.create_index(field, config=Analyser(self._language).index, replace=True)

    def maintain(self) -> None:
        """Bring the indices up to date once that is worth it. Rows outside them are still found, more slowly."""
        if self._table is None:
            return
        rows, indices = self._table.count_rows(), self._table.list_indices()
        fragments = self._table.stats()["fragment_stats"]["num_small_fragments"]
        if max((index.num_unindexed_rows for index in indices), default=0) > _UNINDEXED_ROWS or fragments > _FRAGMENTS:
            self._table.optimize(cleanup_older_than=_READERS_FINISH_WITHIN)
        trained = {i.name: int(i.name.removeprefix(_VECTOR_INDEX)) for i in indices if "vector" in i.columns}
        if rows >= max([APPROXIMATE_FROM, *(_RETRAIN_AT_GROWTH * size for size in trained.values())]):
            _index_for_size(self._table, rows, outgrown=trained)


def _index_for_size(table: Any, rows: int, outgrown: Iterable[str]) -> None:
    for column in ("id", "document", "body"):
        table.create_index(column, config=BTree())
    table.create_index("tags", config=LabelList())
    config = IvfRq(distance_type="dot", num_partitions=PARTITIONS)
    table.create_index("vector", config=config, name=f"{_VECTOR_INDEX}{rows}")
    for name in outgrown:
        table.drop_index(name)


def _as_arrow(rows: pl.DataFrame) -> pa.Table:
    documents = rows.unique("document").select("document", "source_name", "metadata", "labels")
    tags = {document: _tags(*attributes) for document, *attributes in documents.iter_rows()}
    rows = rows.drop("vector_key").with_columns(
        **keyword_columns(rows),
        tags=pl.col("document").replace_strict(tags, return_dtype=pl.List(pl.String)),
        body=pl.Series([fingerprint(text) for text in rows["text"]]),
    )
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest())


def _tags(source: str, metadata: str, labels: list[str]) -> list[str]:
    pairs = json.loads(metadata).items()
    return [tag("source", source), *(tag("metadata", *pair) for pair in pairs), *(tag("label", x) for x in labels)]

"""Writing the embedded LanceDB index: one table with the vectors and the full text. The state names that table."""

import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import lancedb
import polars as pl
import pyarrow as pa
from lancedb.index import BTree, IvfRq, LabelList

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.served import no_rows
from groundkit_core.embedding.binding import Binding
from groundkit_core.errors import SetupError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.sinks.index import PARTITIONS, connect, one_of
from groundkit_core.sinks.keywords import FIELDS, Analyser, keyword_columns
from groundkit_core.sinks.records import COMPARED, Record, records
from groundkit_core.sinks.sink import Cursor, Slot
from groundkit_core.sinks.state import IndexState, index_folder, read_state, state_file, tag, write_json

APPROXIMATE_FROM = 100_000
"""Chunks. Below this, comparing a query with every vector is quick enough."""
_SAMPLES_A_PARTITION = 64
"""Training holds them all in memory."""
_RETRAIN_AT_GROWTH = 3
_VECTOR_INDEX = "vectors_of_"
"""Its name ends in the number of chunks that it was trained on."""
_UNINDEXED_ROWS = 500
_VERSIONS = 16
_FRAGMENT_BYTES, _FRAGMENTS = 6 << 20, 64
"""A fragment is not merged again once it has this much of vectors and this share of the table. Merging everything
would cost memory and time with each compaction."""
_A_MOMENT = timedelta(milliseconds=1)
"""LanceDB warns of zero."""
_WRITERS_CACHE_BYTES = 16 << 20


class LanceSink:
    """The caller holds the collection's index lock. A cursor moves just after its rows have been committed."""

    def __init__(self, folder: Folder, binding: Binding, language: str) -> None:
        """`binding` and `language` are those of the edition that is written."""
        self._folder, self._binding, self._language = folder, binding, language
        self._database = connect(folder, session=lancedb.Session(_WRITERS_CACHE_BYTES, _WRITERS_CACHE_BYTES))

    def cursor(self, slot: Slot) -> Cursor | None:
        state = read_state(self._folder, slot)
        if not (state and (index_folder(self._folder) / f"{state.table}.lance").exists()):
            return None
        return Cursor(state.revision, state.edition, state.binding.model, state.binding.dimensions)

    def stage(self, cursor: Cursor) -> None:
        self._drop_all_but_live()
        name = f"chunks_{uuid.uuid4().hex[:12]}"
        self._database.create_table(name, schema=_as_arrow(no_rows(cursor.dimensions)).schema)
        state = IndexState(name, cursor.edition, cursor.revision, self._binding, self._language, tidy=False)
        write_json(state_file(self._folder, "staged"), state)

    def replace(self, slot: Slot, documents: Sequence[str], rows: pl.DataFrame | None, cursor: Cursor) -> None:
        state, table = self._open(slot)
        among = one_of("document", documents)
        # A merge would be one commit, but it reads every vector of the table into memory.
        if table.count_rows(among):
            write_json(state_file(self._folder, slot), replace(state, pinned=table.version))
            table.delete(among)
        if rows is not None:
            table.add(_as_arrow(rows))
        moved = replace(state, revision=cursor.revision, binding=self._binding, tidy=False)
        write_json(state_file(self._folder, slot), moved)

    def switch(self) -> None:
        _, table = self._open("staged")
        self._optimize(table)
        for field in FIELDS:
            table.create_index(field, config=Analyser(self._language).index, replace=True)
        _index_for_size(table)
        state_file(self._folder, "staged").replace(state_file(self._folder))
        self._drop_all_but_live()

    def maintain(self, thorough: bool) -> None:
        """Brings the indices up to date once that is worth it. Rows outside them are still found, more slowly."""
        self._drop_all_but_live()
        state, table = self._open("live")
        unindexed = max((index.num_unindexed_rows for index in table.list_indices()), default=0)
        if thorough or unindexed > _UNINDEXED_ROWS or len(table.list_versions()) > _VERSIONS:
            self._optimize(table, materialize_deletions_threshold=0.0 if thorough else 0.1)
        _index_for_size(table)
        write_json(state_file(self._folder), replace(state, tidy=True))

    def scan(self) -> Iterator[Record]:
        """In parts, because a stream would read ahead of a slow caller without bound."""
        _, table = self._open("live")
        total, step = table.count_rows(), self._fragment_rows
        for start in range(0, total, step):
            part = table.take_offsets(list(range(start, min(start + step, total)))).select([*COMPARED, "vector"])
            yield from records(pl.DataFrame(part.to_arrow()))

    @property
    def _fragment_rows(self) -> int:
        return _FRAGMENT_BYTES // (4 * max(self._binding.dimensions, 256))

    def _open(self, slot: Slot) -> tuple[IndexState, Any]:
        if not (state := read_state(self._folder, slot)):
            raise SetupError(f"{index_folder(self._folder)} was deleted while it was being written. Run again.")
        table = self._database.open_table(state.table)
        if state.pinned:  # A writer died between its two commits.
            table.restore(state.pinned)
            write_json(state_file(self._folder, slot), state := replace(state, pinned=None))
        return state, table

    def _optimize(self, table: Any, **options: float) -> None:
        """No old version is kept: a search that loses its version under it starts again."""
        rows = max(self._fragment_rows, table.count_rows() // _FRAGMENTS)
        options |= {"target_rows_per_fragment": rows, "num_threads": 1, "batch_size": 1024, "io_buffer_size": 16 << 20}
        for _ in ("merge", "prune what the merge replaced"):
            table.optimize(cleanup_older_than=_A_MOMENT, delete_unverified=True, compaction_options=options)

    def _drop_all_but_live(self) -> None:
        state_file(self._folder, "staged").unlink(missing_ok=True)
        state = read_state(self._folder)
        for table in index_folder(self._folder).glob("*.lance"):
            if not (state and table.stem == state.table):
                shutil.rmtree(table)


def _index_for_size(table: Any) -> None:
    rows = table.count_rows()
    trained = {i.name: int(i.name.removeprefix(_VECTOR_INDEX)) for i in table.list_indices() if "vector" in i.columns}
    if rows < max([APPROXIMATE_FROM, *(_RETRAIN_AT_GROWTH * size for size in trained.values())]):
        return
    for column in ("id", "document", "body"):
        table.create_index(column, config=BTree())
    table.create_index("tags", config=LabelList())
    config = IvfRq(distance_type="dot", num_partitions=PARTITIONS, sample_rate=_SAMPLES_A_PARTITION)
    table.create_index("vector", config=config, name=f"{_VECTOR_INDEX}{rows}")
    for name in trained:
        table.drop_index(name)


def _as_arrow(rows: pl.DataFrame) -> pa.Table:
    documents = rows.unique("document").select("document", "source_name", "metadata", "labels")
    tags = {document: _tags(*attributes) for document, *attributes in documents.iter_rows()}
    rows = rows.drop("vector_key").with_columns(
        **keyword_columns(rows),
        tags=pl.Series([tags[document] for document in rows["document"]], dtype=pl.List(pl.String)),
        body=pl.Series([fingerprint(text) for text in rows["text"]], dtype=pl.String),
    )
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest())


def _tags(source: str, metadata: str, labels: list[str]) -> list[str]:
    pairs = json.loads(metadata).items()
    return [tag("source", source), *(tag("metadata", *pair) for pair in pairs), *(tag("label", x) for x in labels)]

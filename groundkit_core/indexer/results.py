"""Storing what the workers return: the Parquet files first, then one transaction that makes them current."""

from typing import TYPE_CHECKING

from groundkit_core.collection import quarantine
from groundkit_core.collection.documents import Work
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.errors import DocumentError
from groundkit_core.indexer.run import Run
from groundkit_core.workers.jobs import Result

if TYPE_CHECKING:
    import polars as pl

_Stage = dict[str, tuple[Work, Result]]


class Results:
    """Gathers outcomes, to be stored together."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._parsed: _Stage = {}
        self._chunked: _Stage = {}
        self._failures: list[quarantine.Failure] = []

    def add(self, work: Work, parsed: Result | None, chunked: Result | None) -> None:
        for stage, key, result in ((self._parsed, work.parse_key, parsed), (self._chunked, work.chunk_key, chunked)):
            if result:
                stage[key] = work, result
                for name, amount in result.counts.items():
                    self._run.count(work.document, name, amount)

    def fail(self, work: Work, error: DocumentError) -> None:
        self._run.count(work.document, "failed")
        key, stage = (work.chunk_key, "chunk") if work.parsed_file else (work.parse_key, "parse")
        self._failures.append(self._run.keys.failure(key, stage, error))

    def store(self) -> "pl.DataFrame | None":
        """Returns the new chunks."""
        if not (self._parsed or self._chunked or self._failures):
            return None
        files, documents = self._run.files, {key: result.data for key, (_, result) in self._parsed.items()}
        parsed_file = files.write_parsed(documents) if documents else None
        lines = [result.data for _, result in self._chunked.values() if result.data]
        chunks_file, chunks = files.write_chunks(lines) if lines else (None, None)
        with self._run.manifest.transaction() as manifest:
            self._insert(manifest, "parses", self._parsed, parsed_file)
            self._insert(manifest, "chunkings", self._chunked, chunks_file)
            quarantine.add(manifest, self._failures)
        return chunks

    def _insert(self, manifest: Transaction, table: str, stage: _Stage, file: str | None) -> None:
        if not stage:
            return
        known = set(manifest.column(f"SELECT key FROM {table} WHERE key IN {AMONG}", list(stage)))
        new = [(key, work, result) for key, (work, result) in stage.items() if key not in known]
        rows = [{"key": key, "digest": w.digest, "file": file if r.data else None, **r.row} for key, w, r in new]
        manifest.insert(table, rows, run=self._run.id)
        for detail in {name for *_, result in new for name in result.details}:
            manifest.insert(detail, [{"key": key, **row} for key, _, result in new for row in result.details[detail]])

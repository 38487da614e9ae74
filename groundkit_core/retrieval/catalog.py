"""What a collection holds, read from its manifest."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from groundkit_core.collection import publication
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.documents import in_batch
from groundkit_core.collection.folder import FORMAT_VERSION, write_whole
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.retrieval import near_duplicates
from groundkit_core.retrieval.passage import COLUMNS, Passage, passage_of
from groundkit_core.retrieval.reading import CollectionReader
from groundkit_core.settings import absolute
from groundkit_core.sinks.currency import index_is_current
from groundkit_core.sources.listing import as_text

if TYPE_CHECKING:
    import polars as pl

STATUSES = ("indexed", "partial", "stale", "held", "quarantined", "unsupported", "empty", "pending")
RECORDS = "SELECT * EXCLUDE (source, path), source AS source_name, path AS source FROM document_status"
HAS_LABEL = """(? OR list_has_any(labels, from_json(?, '["TEXT"]')))"""


@dataclass(frozen=True, slots=True)
class DocumentRecord:
    source: str
    """The path within its source."""
    status: str
    reason: str | None
    chunks: int
    """Those being served."""
    source_name: str
    parent: str | None
    format: str | None
    size: int
    title: str | None
    date: str | None
    grade: str | None
    score: float | None
    pages: int | None
    held_pages: tuple[int, ...]
    notes: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Status:
    format_version: int
    model: str | None
    dimensions: int | None
    sources: dict[str, dict[str, int]]
    """For each source, its documents by status."""
    chunks: int
    index_is_current: bool
    near_duplicates: list[list[str]]
    """Groups of documents, each named as `source name:path`."""
    last_run: dict[str, Any] | None


class Catalog(CollectionReader):
    """Where a method takes `labels`, they limit it to the documents that carry one of them."""

    def documents(
        self,
        statuses: Sequence[str] = (),
        *,
        batch: str | None = None,
        labels: Sequence[str] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[DocumentRecord]:
        """Every document that was found, whatever became of it, in the order of source and path."""
        if not set(statuses) <= set(STATUSES):
            raise SettingsError(f"A status is one of {', '.join(STATUSES)}.")
        member, parameters = in_batch(batch)
        with self._manifest.transaction() as manifest:
            rows = manifest.records(
                f"""{RECORDS} WHERE status IN {AMONG} AND {member} AND {HAS_LABEL}
                    ORDER BY source_name, path LIMIT ? OFFSET ?""",
                list(statuses or STATUSES),
                *parameters,
                *label_parameters(labels),
                limit,
                offset,
            )
        return msgspec.convert(rows, list[DocumentRecord])

    def document(self, source: str, path: str) -> DocumentRecord | None:
        with self._manifest.transaction() as manifest:
            rows = manifest.records(f"{RECORDS} WHERE source_name = ? AND path = ?", source, path)
        return msgspec.convert(rows[0], DocumentRecord) if rows else None

    def identify(self, name: str) -> tuple[str, str]:
        """The source and path of a document, present or past, given `SOURCE:PATH`, a path or its end, or its file."""
        file, places = absolute(name), []
        name = name if name.isprintable() else as_text(name)
        for source, place in self._folder.settings({}).sources.items():
            if isinstance(place.path, Path) and file.is_relative_to(place.path):
                places.append(
                    f"{source}:{file.name if file == place.path else file.relative_to(place.path).as_posix()}"
                )
        with self._manifest.transaction() as manifest:
            rows = manifest.rows(
                f"""SELECT DISTINCT source, path,
                        CASE WHEN source || ':' || path IN {AMONG} THEN 1 WHEN path = ? THEN 2 ELSE 3 END AS distance
                    FROM changes WHERE distance < 3 OR ends_with(path, '/' || ?)
                    QUALIFY distance = min(distance) OVER () ORDER BY ALL""",
                [name, *map(as_text, places)],
                name,
                name,
            )
        if not rows:
            raise SetupError(f"The collection knows no document or chunk `{name}`. `groundkit documents` lists them.")
        if len(rows) > 1:
            choices = ", ".join(f"{source}:{path}" for source, path, _ in rows[:5])
            raise SettingsError(f"`{name}` fits {len(rows)} documents. Name one of them, such as {choices}.")
        return rows[0][0], rows[0][1]

    def status(self, labels: Sequence[str] | None = None) -> Status:
        language, allowed = self._folder.settings({}).language, label_parameters(labels)
        with self._manifest.transaction() as manifest:
            counts = manifest.rows(
                f"SELECT source, status, count(*), sum(chunks) FROM document_status WHERE {HAS_LABEL} GROUP BY ALL",
                *allowed,
            )
            binding = stored_binding(manifest)
            runs = manifest.records("SELECT * EXCLUDE id FROM runs ORDER BY started DESC LIMIT 1")
            is_current = index_is_current(self._folder, manifest, language)
            similar = _near_duplicates(manifest, allowed)
        sources: dict[str, dict[str, int]] = {}
        for source, status, count, _ in sorted(counts, key=lambda row: (row[0], STATUSES.index(row[1]))):
            sources.setdefault(source, {})[status] = count
        return Status(
            format_version=FORMAT_VERSION,
            model=binding.model if binding else None,
            dimensions=binding.dimensions if binding else None,
            sources=sources,
            chunks=sum(row[3] for row in counts),
            index_is_current=is_current,
            near_duplicates=similar,
            last_run=runs[0] if runs else None,
        )

    def quarantine(self) -> list[dict[str, Any]]:
        """The quarantined documents, with the stage that failed and when."""
        with self._manifest.transaction() as manifest:
            return manifest.records(
                """SELECT path AS source, s.source AS source_name, coalesce(quarantine_stage, 'discover') AS stage,
                        s.reason, s.format, s.size, s.digest, quarantined_since AS since
                   FROM document_status s JOIN document_state USING (source, path)
                   WHERE status = 'quarantined' ORDER BY source_name, path"""
            )

    def parsed(self, source: str, path: str) -> ParsedDocument | None:
        """A document's current content as it was parsed, held pages included."""
        with self._manifest.transaction() as manifest:
            rows = manifest.rows(
                """SELECT parse_key, parsed_file FROM document_state
                   WHERE source = ? AND path = ? AND parsed_file IS NOT NULL""",
                source,
                path,
            )
        return self._files.read_parsed(*rows[0]) if rows else None

    def export(self) -> Iterator[Passage]:
        """Every served chunk, copies too, in the order of source, path and position."""
        return (passage_of(row) for frame in self.frames() for row in frame.iter_rows(named=True))

    def export_parquet(self, path: Path) -> int:
        """The same with each chunk's vector, as one file. Returns the number of chunks."""
        from pyarrow.parquet import ParquetWriter

        tables = (frame.to_arrow() for frame in self.frames(vectors=True))
        if (first := next(tables, None)) is None:
            raise SetupError("The collection has no chunks to export.")
        counts = []

        def write(file: BinaryIO) -> None:
            with ParquetWriter(file, first.schema) as writer:
                for table in itertools.chain([first], tables):
                    writer.write_table(table)
                    counts.append(len(table))

        write_whole(path, write)
        return sum(counts)

    def frames(self, vectors: bool = False) -> Iterator["pl.DataFrame"]:
        """The served chunks as tables of bounded size. With `vectors`, each has a `vector` column."""
        from groundkit_core.collection import served

        with self._reading():
            with self._manifest.transaction() as manifest:
                versions = sorted(publication.versions(manifest), key=lambda version: (version.source, version.path))
            for group in served.in_groups(versions):
                if (rows := served.served_chunks(self._files, group)) is None:
                    continue
                if vectors:
                    rows = served.with_vectors(rows, self._files, self._manifest)
                yield rows.select(*COLUMNS, *["vector"] * vectors)


def label_parameters(labels: Sequence[str] | None) -> tuple[bool, list[str]]:
    return labels is None, list(labels or ())


def _near_duplicates(manifest: Transaction, allowed: tuple[bool, list[str]]) -> list[list[str]]:
    rows = manifest.rows(
        f"""SELECT source || ':' || path, sketch FROM document_status s JOIN document_state USING (source, path)
            WHERE status IN ('indexed', 'partial') AND {HAS_LABEL} ORDER BY source, path""",
        *allowed,
    )
    return [[rows[at][0] for at in group] for group in near_duplicates.groups([row[1] for row in rows])]

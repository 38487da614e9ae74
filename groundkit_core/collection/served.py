"""The chunks of published versions, joined to their paths and vectors. Sinks and `export` both read these."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from groundkit_core.chunking.chunk import chunk_ids
from groundkit_core.collection import claims
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.parquet import CHUNK_COLUMNS, ParquetFiles
from groundkit_core.collection.publication import Version
from groundkit_core.errors import SetupError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.grouping import bounded

_CHUNKS_AT_ONCE = 4000
_VECTOR_BYTES_AT_ONCE = 12 << 20
_DOCUMENTS_AT_ONCE = 2000
_DOCUMENT_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("key", "document", "source_name", "source", "title", "date", "metadata"), pl.String),
    "labels": pl.List(pl.String),
}


class MissingVectorsError(SetupError):
    """The files are damaged, or these versions have been replaced and collected since they were listed."""


def document_id(source: str, path: str) -> str:
    return fingerprint(source, path)


def in_groups(versions: Iterable[Version], dimensions: int = 1536) -> Iterator[list[Version]]:
    """Groups whose chunks and vectors fit in memory together. A document is never divided."""
    most = min(_CHUNKS_AT_ONCE, _VECTOR_BYTES_AT_ONCE // (4 * dimensions))
    return bounded(versions, lambda version: version.chunks, most, _DOCUMENTS_AT_ONCE)


def served_chunks(files: ParquetFiles, versions: Sequence[Version]) -> pl.DataFrame | None:
    """A row for each chunk of each version, in order. None if all of them are withdrawn."""
    served = [(version.chunk_key, version) for version in versions if version.chunk_key]
    if not served:
        return None
    documents = pl.DataFrame([_describe(version) for _, version in served], _DOCUMENT_COLUMNS, orient="row")
    chunks = files.read((key, version.chunks_file) for key, version in served)
    rows = documents.join(chunks, on="key", maintain_order="left_right")
    texts = rows.group_by("source_name", "source", maintain_order=True).agg("text")
    ids = [id for source, path, document_texts in texts.iter_rows() for id in chunk_ids(source, path, document_texts)]
    return rows.with_columns(id=pl.Series(ids)).drop("key")


def with_vectors(rows: pl.DataFrame, files: ParquetFiles, manifest: Manifest) -> pl.DataFrame:
    keys = rows["vector_key"].unique().to_list()
    with manifest.transaction() as transaction:
        located = claims.vector_files(transaction, keys)
    if len(located) < len(keys) or len(vectors := files.read(located.items())) < len(keys):
        raise MissingVectorsError("Some chunks that are served have no vector; run `groundkit verify --repair`.")
    return rows.join(vectors, how="left", left_on="vector_key", right_on="key", maintain_order="left")


def no_rows(dimensions: int) -> pl.DataFrame:
    """With the columns of served chunks and their vectors."""
    added: dict[str, Any] = {"id": pl.String, "vector": pl.Array(pl.Float32, dimensions)}
    return pl.DataFrame(schema=_DOCUMENT_COLUMNS | CHUNK_COLUMNS | added).drop("key")


def _describe(version: Version) -> tuple[object, ...]:
    attributes = json.loads(version.attributes or "{}")
    return (
        version.chunk_key,
        document_id(version.source, version.path),
        version.source,
        version.path,
        version.title,
        version.date,
        json.dumps(attributes.get("metadata", {})),
        attributes.get("labels", []),
    )

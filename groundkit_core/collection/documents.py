"""The manifest's map from paths to content, and the work that content still needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from groundkit_core.collection.manifest import AMONG, Transaction


class Obstacle(StrEnum):
    """Why a document has no content to parse."""

    UNSUPPORTED = "unsupported"
    UNREADABLE = "unreadable"
    """It may not have changed, so the version being served stays."""
    REFUSED = "refused"


class Document(NamedTuple):
    """A row of `documents`. A tuple, because a run with nothing to do compares every one of them."""

    source: str
    path: str
    file: str
    member: str | None = None
    size: int = 0
    signature: str | None = None
    digest: str | None = None
    format: str | None = None
    obstacle: str | None = None
    reason: str | None = None
    parse_key: str | None = None
    chunk_key: str | None = None
    attributes: str | None = None
    amendments: str | None = None

    @property
    def file_digest(self) -> str:
        """Of the real file: its own, or a part's outermost container's, which is that part's signature."""
        return str(self.digest if self.member is None else self.signature)


@dataclass(frozen=True, slots=True)
class Work:
    """Content that is not embedded yet, with one document that holds it and the results that it has."""

    document: Document
    digest: str
    format: str
    parse_key: str
    chunk_key: str
    parsed_file: str | None
    chunked: bool
    chunks_file: str | None


_COLUMNS = ", ".join(Document._fields)


def of_source(manifest: Transaction, source: str) -> dict[str, Document]:
    rows = manifest.rows(f"SELECT {_COLUMNS} FROM documents WHERE source = ?", source)
    return {row[1]: Document._make(row) for row in rows}


def at(manifest: Transaction, source: str, path: str) -> Document | None:
    rows = manifest.rows(f"SELECT {_COLUMNS} FROM documents WHERE source = ? AND path = ?", source, path)
    return Document._make(rows[0]) if rows else None


def in_batch(batch: str | None) -> tuple[str, list[str]]:
    """A condition on rows with a digest and a format, and its parameters. Without a batch, every row meets it."""
    if batch is None:
        return "true", []
    return "(digest, format) IN (SELECT digest, format FROM batches WHERE key = ?)", [batch]


def of_batch(manifest: Transaction, batch: str | None) -> list[Document]:
    """Those that hold a member's content now. A member that has been superseded has none."""
    member, parameters = in_batch(batch)
    return list(map(Document._make, manifest.rows(f"SELECT {_COLUMNS} FROM documents WHERE {member}", *parameters)))


def replace(manifest: Transaction, documents: Sequence[Document]) -> None:
    for source in {document.source for document in documents}:
        manifest.delete_paths("documents", source, (d.path for d in documents if d.source == source))
    manifest.insert("documents", (document._asdict() for document in documents))


def waiting(manifest: Transaction, sources: Collection[str], batch: str | None = None) -> list[Work]:
    """The skip gate's comparison: each content of these sources, once, whose fingerprints lack a stored result."""
    member, parameters = in_batch(batch)
    rows = manifest.rows(
        f"""SELECT DISTINCT ON (chunk_key) {_COLUMNS}, digest, format, parse_key, chunk_key,
                parsed_file, verdict IS NOT NULL AND parsed_file IS NOT NULL, chunks_file
            FROM document_state WHERE has_work AND source IN {AMONG} AND {member} ORDER BY source, path""",
        list(sources),
        *parameters,
    )
    split = len(Document._fields)
    return [Work(Document._make(row[:split]), *row[split:]) for row in rows]

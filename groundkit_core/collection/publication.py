"""Which version of each document is served. It is derived from the manifest's state alone, never from what a run has
in hand, so a slow run cannot put an older version back."""

from dataclasses import dataclass

from groundkit_core.collection.manifest import Transaction

_DIFFERENCES = """
    WITH wanted AS (
        SELECT source, path,
            quarantine_key IS NULL AND coalesce(embedded AND chunks > 0, false) AS is_ready,
            coalesce(has_work AND coalesce(chunks, 1) > 0 OR obstacle = 'unreadable', false) AS is_waiting,
            CASE WHEN is_ready THEN chunk_key WHEN is_waiting THEN served_key END AS next_chunk_key,
            CASE WHEN is_ready THEN parse_key WHEN is_waiting THEN served_parse_key END AS next_parse_key,
            CASE WHEN next_chunk_key IS NOT NULL THEN attributes END AS next_attributes
        FROM document_state
    )
    SELECT source, path, next_chunk_key AS chunk_key, next_parse_key AS parse_key, next_attributes AS attributes
    FROM wanted FULL JOIN published p USING (source, path)
    WHERE next_chunk_key IS DISTINCT FROM p.chunk_key OR next_attributes IS DISTINCT FROM p.attributes
"""


@dataclass(frozen=True, slots=True)
class Version:
    """A document as it is served. One that has been withdrawn has no chunk key."""

    source: str
    path: str
    revision: int
    chunk_key: str | None
    attributes: str | None
    chunks_file: str
    chunks: int
    title: str | None
    date: str | None


def publish(manifest: Transaction) -> None:
    """Serve each version that is whole, keep the old one while the new one waits, and withdraw the rest."""
    (count,) = manifest.column(
        f"""CREATE OR REPLACE TEMP TABLE revised AS
            SELECT *, ? + row_number() OVER (ORDER BY chunk_key IS NULL, source, path) FROM ({_DIFFERENCES})""",
        revision(manifest),
    )
    if count:
        manifest.rows("DELETE FROM published WHERE (source, path) IN (SELECT source, path FROM revised)")
        manifest.rows("INSERT INTO published FROM revised")


def is_due(manifest: Transaction, withdrawals: bool = False) -> bool:
    """Whether `publish` would change anything or, with `withdrawals`, take anything out."""
    return bool(manifest.rows(f"FROM ({_DIFFERENCES}) WHERE chunk_key IS NULL OR NOT ? LIMIT 1", withdrawals))


def revision(manifest: Transaction) -> int:
    """Rises with every change to what is served. A sink's cursor is the last revision that it has applied."""
    return int(manifest.column("SELECT coalesce(max(revision), 0) FROM published")[0])


def versions(manifest: Transaction, after: int = 0, document: tuple[str, str] | None = None) -> list[Version]:
    """In the order of their revisions. `document` narrows them to one source's name and path."""
    condition = "source = ? AND path = ?" if document else "true"
    rows = manifest.rows(
        f"""SELECT source, path, revision, chunk_key, attributes, coalesce(c.file, ''), coalesce(chunks, 0),
               c.title, date
           FROM published p LEFT JOIN chunkings c ON c.key = chunk_key LEFT JOIN parses r ON r.key = parse_key
           WHERE revision > ? AND {condition} ORDER BY revision""",
        after,
        *(document or ()),
    )
    return [Version(*row) for row in rows]

"""Batches: the groups of content that Dagster's partitions stand for."""

from collections.abc import Collection
from datetime import datetime

from groundkit_core.collection import publication
from groundkit_core.collection.documents import in_batch
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.collection.publication import Version
from groundkit_core.fingerprint import fingerprint
from groundkit_core.grouping import bounded

MAX_DOCUMENTS = 500
MAX_BYTES = 32 << 20
_KEY_LENGTH = 16


def assign(manifest: Transaction) -> None:
    """Put content into new batches unless it has one. Content keeps its batch until that is retired."""
    contents = manifest.rows(
        """SELECT digest, format, max(size) FROM documents ANTI JOIN batches USING (digest, format)
           WHERE digest IS NOT NULL GROUP BY ALL ORDER BY min(source || '/' || path)"""
    )
    rows = []
    for group in bounded(contents, lambda content: content[2], MAX_BYTES, MAX_DOCUMENTS):
        members = [(digest, format) for digest, format, _ in group]
        key = fingerprint(sorted(members))[:_KEY_LENGTH]
        rows += [{"key": key, "digest": digest, "format": format} for digest, format in members]
    manifest.insert("batches", rows)


def keys(manifest: Transaction) -> set[str]:
    return set(manifest.column("SELECT DISTINCT key FROM batches"))


def waiting(manifest: Transaction, sources: Collection[str], doubted: Collection[str] = ()) -> list[str]:
    """Those with work left, or with a parse key that is among `doubted`."""
    return manifest.column(
        f"""SELECT b.key FROM batches b JOIN document_state USING (digest, format)
            WHERE (has_work OR parse_key IN {AMONG}) AND source IN {AMONG}
            GROUP BY ALL ORDER BY min(source || '/' || path)""",
        list(doubted),
        list(sources),
    )


def finished(manifest: Transaction) -> dict[str, tuple[int, int]]:
    """The documents and chunks of each batch that has living members, and no work left for any."""
    rows = manifest.rows(
        """SELECT b.key, count(*), coalesce(sum(chunks), 0) FROM batches b JOIN document_state USING (digest, format)
           GROUP BY ALL HAVING NOT bool_or(has_work) ORDER BY min(source || '/' || path)"""
    )
    return {key: (count, chunks) for key, count, chunks in rows}


def versions(manifest: Transaction, batch: str) -> list[Version]:
    """What is served for the paths that hold a batch's content now."""
    member, parameters = in_batch(batch)
    revisions = set(
        manifest.column(
            f"SELECT revision FROM published JOIN documents USING (source, path) WHERE {member}", *parameters
        )
    )
    later = publication.versions(manifest, after=min(revisions) - 1) if revisions else []
    return [version for version in later if version.revision in revisions]


def regroup(manifest: Transaction, busy: Collection[str]) -> None:
    """Retire the batches without a living member, and pack those that are under half full into new ones.

    One that is `busy` or has work left stays as it is.
    """
    small = manifest.rows(
        f"""SELECT key, count(size) > 0 FROM batches LEFT JOIN (
                SELECT digest, format, max(size) AS size, bool_or(has_work) AS has_work FROM document_state GROUP BY ALL
            ) USING (digest, format)
            WHERE key NOT IN {AMONG} GROUP BY ALL
            HAVING count(size) * 2 < ? AND coalesce(sum(size), 0) * 2 < ? AND NOT coalesce(bool_or(has_work), false)""",
        list(busy),
        MAX_DOCUMENTS,
        MAX_BYTES,
    )
    are_several = sum(is_alive for _, is_alive in small) > 1
    retired = [key for key, is_alive in small if are_several or not is_alive]
    manifest.rows(
        f"INSERT INTO past_batches SELECT key, digest FROM batches WHERE key IN {AMONG} EXCEPT FROM past_batches",
        retired,
    )
    manifest.rows(f"DELETE FROM batches WHERE key IN {AMONG}", retired)
    assign(manifest)


def forgotten(manifest: Transaction, after: datetime | None) -> dict[str, datetime]:
    """The batches, past ones too, of content that was erased after that moment, and when it last was."""
    rows = manifest.rows(
        """SELECT key, max(since) FROM (SELECT key, digest FROM batches UNION ALL FROM past_batches)
           JOIN forgotten USING (digest) WHERE coalesce(since > ?, true) GROUP BY ALL""",
        after,
    )
    return dict(rows)

"""Batches: the groups of content that Dagster's partitions stand for."""

from collections.abc import Collection

from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.fingerprint import fingerprint
from groundkit_core.grouping import bounded

MAX_DOCUMENTS = 500
MAX_BYTES = 32 << 20
_KEY_LENGTH = 16


def assign(manifest: Transaction) -> None:
    """Put waiting content into new batches unless it has one. Content keeps its batch for good."""
    contents = manifest.rows(
        """SELECT digest, format, max(size) FROM document_state ANTI JOIN batches USING (digest, format)
           WHERE has_work GROUP BY ALL ORDER BY min(source || '/' || path)"""
    )
    rows = []
    for group in bounded(contents, lambda content: content[2], MAX_BYTES, MAX_DOCUMENTS):
        members = [(digest, format) for digest, format, _ in group]
        key = fingerprint(sorted(members))[:_KEY_LENGTH]
        rows += [{"key": key, "digest": digest, "format": format} for digest, format in members]
    manifest.insert("batches", rows)


def waiting(manifest: Transaction, sources: Collection[str], doubted: Collection[str] = ()) -> list[str]:
    """Those with work left, or with a parse key that is among `doubted`."""
    return manifest.column(
        f"""SELECT b.key FROM batches b JOIN document_state USING (digest, format)
            WHERE (has_work OR parse_key IN {AMONG}) AND source IN {AMONG}
            GROUP BY ALL ORDER BY min(source || '/' || path)""",
        list(doubted),
        list(sources),
    )

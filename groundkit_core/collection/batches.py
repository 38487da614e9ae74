"""Batches: the groups of content that Dagster's partitions stand for."""

from collections.abc import Collection, Iterator

from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.fingerprint import fingerprint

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
    for members in _groups(contents):
        key = fingerprint(sorted(members))[:_KEY_LENGTH]
        rows += [{"key": key, "digest": digest, "format": format} for digest, format in members]
    manifest.insert("batches", rows)


def waiting(manifest: Transaction, sources: Collection[str]) -> list[str]:
    return manifest.column(
        f"""SELECT b.key FROM batches b JOIN document_state USING (digest, format)
            WHERE has_work AND source IN {AMONG} GROUP BY ALL ORDER BY min(source || '/' || path)""",
        list(sources),
    )


def _groups(contents: list[tuple[str, str, int]]) -> Iterator[list[tuple[str, str]]]:
    members: list[tuple[str, str]] = []
    total = 0
    for digest, format, size in contents:
        if members and (len(members) == MAX_DOCUMENTS or total + size > MAX_BYTES):
            yield members
            members, total = [], 0
        members.append((digest, format))
        total += size
    if members:
        yield members

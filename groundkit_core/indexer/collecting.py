"""Freeing what nothing needs, and merging small files, while other runs go on.

Rows go first, in one transaction. A file is deleted only once every run that could have heard of it has ended.
The caller takes the `garbage` lock before its run begins, since the holder may be waiting for all runs to end.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import polars as pl

from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.collection.originals import prune_spool
from groundkit_core.grouping import bounded
from groundkit_core.indexer import publishing
from groundkit_core.indexer.leftovers import adopt_leftovers
from groundkit_core.indexer.run import Run

FOLDERS = {"parses": "parsed", "chunkings": "chunks", "vectors": "vectors"}
"""Of each table's files."""
_DETAILS = {"parses": ("pages", "doubts", "readings"), "chunkings": ("findings",)}
_MOST_WASTE = 0.3
_SMALL_BYTES = 1 << 20
_MERGED_BYTES = {"parses": 4 << 20, "chunkings": 4 << 20, "vectors": 16 << 20}
"""A file is read whole to get at one document in it."""
_FEW_FILES = 8
_REPLIES_KEPT_DAYS = 7
"""A vision reply is stored before anything refers to it, and its run may be stopped in between."""


@dataclass(frozen=True, slots=True)
class Collected:
    results: int
    """Parsed documents, chunkings and vectors that were dropped."""
    bytes_before: int
    bytes_after: int
    files_waiting: int
    """Those that a run under way may still read. The next collection deletes them."""
    faults: tuple[str, ...]


def collect_garbage(run: Run, keep_days: float) -> Collected:
    """Keeps what is current, what runs under way and a migration have made, and what was current within `keep_days`."""
    before = _size(run.folder.path)
    with run.manifest.transaction() as manifest:
        adopt_leftovers(run, manifest)
        dropped = _drop_unneeded(run, manifest, keep_days)
        dropped += drop_orphans(run, manifest, timedelta(days=max(keep_days, _REPLIES_KEPT_DAYS)))
        prune_spool(run.folder, manifest, run.settings, patient=run.folder.runs_under_way() != {run.id})
    merge_files(run, _MOST_WASTE)
    waiting = delete_files(run)
    publishing.compact(run)
    run.manifest.rewrite()
    return Collected(dropped, before, _size(run.folder.path), waiting, tuple(run.faults))


def _drop_unneeded(run: Run, manifest: Transaction, keep_days: float) -> int:
    cutoff, dropped = utc_now() - timedelta(days=keep_days), 0
    for table, key in (("parses", "parse_key"), ("chunkings", "chunk_key")):
        migrating = "model IN (SELECT model FROM bindings WHERE role = 'next')" if table == "chunkings" else "false"
        dropped += manifest.column(
            f"""DELETE FROM {table} WHERE NOT (
                    run IN {AMONG} OR run IN (SELECT id FROM runs WHERE started > ?)
                    OR ({migrating} AND digest IN (SELECT digest FROM documents WHERE digest IS NOT NULL))
                    OR key IN (SELECT coalesce({key}, '') FROM (
                        SELECT {key} FROM documents UNION ALL SELECT {key} FROM published UNION ALL
                        SELECT {key} FROM changes
                        QUALIFY lead(seen) OVER (PARTITION BY source, path ORDER BY seen) > ?)))""",
            run.folder.runs_under_way(),
            cutoff,
            cutoff,
        )[0]
    abandoned = "jobs WHERE model IN (SELECT model FROM bindings WHERE role = 'past')"
    manifest.rows(f"DELETE FROM claims WHERE run IN (SELECT id FROM {abandoned}); DELETE FROM {abandoned}")
    current = "SELECT coalesce(unnest([parse_key, chunk_key, digest]), '') FROM documents"
    manifest.rows(f"DELETE FROM quarantine WHERE key NOT IN ({current})")
    if run.folder.runs_under_way() == {run.id}:  # A listing stores an archive's parts before it stores the archive.
        manifest.rows(f"DELETE FROM parts WHERE split_part(key, ':', 1) NOT IN ({current})")
    return int(dropped)


def drop_orphans(run: Run, manifest: Transaction, grace: timedelta) -> int:
    """Drop the rows that belong to no stored parse or chunking. Returns how many were vectors."""
    for table, details in _DETAILS.items():
        for detail in details:
            manifest.rows(f"DELETE FROM {detail} WHERE key NOT IN (SELECT key FROM {table})")
    manifest.rows(
        "DELETE FROM replies WHERE paid <= ? AND key NOT IN (SELECT reply FROM readings WHERE reply IS NOT NULL)",
        utc_now() - grace,
    )
    manifest.rows("CREATE OR REPLACE TEMP TABLE wanted (key TEXT)")
    for file, keys in manifest.rows("SELECT file, list(key) FROM chunkings WHERE file IS NOT NULL GROUP BY ALL"):
        wanted = run.files.read(((key, file) for key in keys), ("key", "vector_key"))["vector_key"]
        manifest.rows(f"INSERT INTO wanted {AMONG}", wanted.to_list())
    return int(manifest.column("DELETE FROM vectors WHERE key NOT IN (FROM wanted)")[0])


def merge_files(run: Run, most_waste: float) -> None:
    """Write the living rows of wasteful and small files into new ones."""
    for table, folder in FOLDERS.items():
        with run.manifest.transaction() as manifest:
            living = dict(
                manifest.rows(
                    f"SELECT file, list(key) FROM {table} WHERE file IS NOT NULL GROUP BY ALL ORDER BY min(rowid)"
                )
            )
        sizes = {file: (run.folder.path / file).stat().st_size for file in living}
        small = {file for file in living if sizes[file] < _SMALL_BYTES}
        chosen = [
            file
            for file, keys in living.items()
            if (file in small and len(small) > _FEW_FILES) or _waste(run, file, keys) > most_waste
        ]
        for group in bounded(chosen, sizes.__getitem__, _MERGED_BYTES[table]):
            keys = [(key, file) for file in group for key in living[file]]
            merged = run.files.rewrite(folder, run.files.read(keys).rechunk())
            with run.manifest.transaction() as manifest:
                update = f"UPDATE {table} SET file = ? WHERE file IN {AMONG} AND key IN {AMONG}"
                manifest.rows(update, merged, group, [key for key, _ in keys])


def _waste(run: Run, file: str, living: Collection[str]) -> float:
    rows = run.files.read_file(file, ["key"])
    return len(rows.filter(~pl.col("key").is_in(living))) / len(rows)


def delete_files(run: Run) -> int:
    """Delete the files that the manifest does not name. Returns how many have to wait for other runs to end."""
    root = run.folder.path
    present = [f"{folder}/{file.name}" for folder in FOLDERS.values() for file in root.glob(f"{folder}/*")]
    with run.manifest.transaction() as manifest:
        others = run.folder.runs_under_way() - {run.id}
        adopt_leftovers(run, manifest)
        named = {file for table in FOLDERS for file in manifest.column(f"SELECT DISTINCT file FROM {table}")}
        retired = dict(manifest.rows("FROM retired"))
        readers = {file: others.intersection(retired.get(file, others)) for file in present if file not in named}
        manifest.rows("DELETE FROM retired")
        manifest.insert("retired", [{"file": file, "readers": sorted(runs)} for file, runs in readers.items() if runs])
    for file, runs in readers.items():
        if not runs:
            (root / file).unlink(missing_ok=True)
    for lock in root.glob("locks/run-*"):
        if lock.name.removeprefix("run-") not in others | {run.id} and run.folder.is_abandoned(lock.name):
            lock.unlink(missing_ok=True)
    return sum(map(bool, readers.values()))


def _size(root: Path) -> int:
    files = (file for name in (*FOLDERS.values(), "index") for file in (root / name).rglob("*"))
    return sum(file.stat().st_size for file in (*files, root / "manifest.duckdb") if file.is_file())

"""Checking the manifest, the files and the sinks against each other, and rebuilding what can be derived."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from groundkit_core.collection import publication
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.errors import SetupError
from groundkit_core.fingerprint import vector_key
from groundkit_core.indexer import collecting, publishing
from groundkit_core.indexer.advancing import advance
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage
from groundkit_core.progress import Progress

_UNIT_TOLERANCE = 1e-3


@dataclass(frozen=True, slots=True)
class Verification:
    files: int
    chunks: int
    """Those being served."""
    problems: tuple[str, ...]
    repaired: tuple[str, ...] = ()
    pending: int = 0
    """Documents that a repair left for the next sync, because their vectors have to be paid for again."""


@dataclass(slots=True)
class _Damage:
    lost: dict[str, set[str]] = field(default_factory=lambda: {table: set() for table in collecting.FOLDERS})
    """The keys whose stored results are gone or wrong, by table."""
    unembedded: set[str] = field(default_factory=set)
    """Chunkings that are marked as embedded and lack a vector."""
    problems: list[str] = field(default_factory=list)
    files: int = 0


def verify(run: Run, repair: bool) -> Verification:
    """Reads every stored row. Other runs may go on meanwhile."""
    damage = _examine(run)
    problems = damage.problems or publishing.differences(run)
    if problems and repair:
        _repair(run, damage)
        after = verify(run, repair=False)
        with run.manifest.transaction() as manifest:
            (pending,) = manifest.column("SELECT count(*) FROM document_state WHERE has_work")
        return Verification(after.files, after.chunks, after.problems, tuple(problems), pending)
    with run.manifest.transaction() as manifest:
        (chunks,) = manifest.column("SELECT coalesce(sum(chunks), 0) FROM published JOIN chunkings ON key = chunk_key")
    return Verification(damage.files, chunks, tuple(problems))


def _examine(run: Run) -> _Damage:
    damage = _Damage()
    with run.manifest.transaction() as manifest:
        stored = {
            table: manifest.rows(f"SELECT file, list(key) FROM {table} WHERE file IS NOT NULL GROUP BY ALL")
            for table in collecting.FOLDERS
        }
        chunkings = {key: rest for key, *rest in manifest.rows("SELECT key, chunks, model, embedded FROM chunkings")}
        damage.problems += _in_the_manifest(manifest)
    vectors: set[str] = set()
    total = sum(map(len, stored.values()))
    for table in ("vectors", "parses", "chunkings"):
        for file, keys in stored[table]:
            try:
                rows = run.files.read((key, file) for key in keys)
                sound = (
                    _sound_chunkings(rows, chunkings, vectors, damage) if table == "chunkings" else _sound_keys(rows)
                )
            except SetupError:
                sound = set()
            vectors |= sound if table == "vectors" else set()
            if lost := set(keys) - sound:
                damage.lost[table] |= lost
                damage.problems.append(
                    f"{file} is missing or damaged: {len(lost):,} of its {len(keys):,} results are lost."
                )
            damage.files += 1
            run.watcher(Progress("verify", damage.files, total, damage.files / total))
    if damage.unembedded:
        damage.problems.append(f"{len(damage.unembedded):,} documents are marked as embedded and lack vectors.")
    return damage


def _in_the_manifest(manifest: Transaction) -> Iterator[str]:
    for table, key in (
        *((table, "key") for table in collecting.FOLDERS),
        ("documents", "(source, path)"),
        ("published", "(source, path)"),
    ):
        if repeated := manifest.column(f"SELECT count(*) - count(DISTINCT {key}) FROM {table}")[0]:
            yield f"The table `{table}` repeats {repeated:,} keys."
    if unsound := manifest.column(f"SELECT count(*) FROM published WHERE {_UNSOUND}")[0]:
        yield f"{unsound:,} documents are served from results that are missing, unembedded or of another model."


_UNSOUND = """chunk_key IS NOT NULL AND chunk_key NOT IN (
    SELECT key FROM chunkings JOIN bindings USING (model) WHERE embedded AND role = 'current')"""


def _sound_keys(rows: pl.DataFrame) -> set[str]:
    if "vector" in rows.columns:
        lengths = np.linalg.norm(rows["vector"].to_numpy(), axis=1) if len(rows) else np.empty(0)
        return set(rows["key"].filter(abs(lengths - 1) < _UNIT_TOLERANCE))
    return set(rows.filter(pl.col("document").str.json_path_match("$.format").is_not_null())["key"])


def _sound_chunkings(
    rows: pl.DataFrame, chunkings: dict[str, list[object]], vectors: set[str], damage: _Damage
) -> set[str]:
    """A chunk's vector key is a hash of its text, so it shows any change to that."""
    sound = set()
    enriched = pl.concat_str("header", "text", separator="\n")
    for key, keys, texts in rows.group_by("key").agg("vector_key", enriched).iter_rows():
        count, model, is_embedded = chunkings[key]
        if len(keys) == count and keys == [vector_key(str(model), text) for text in texts]:
            sound.add(key)
            if is_embedded and not vectors.issuperset(keys):
                damage.unembedded.add(key)
    return sound


def _repair(run: Run, damage: _Damage) -> None:
    """Parsing, chunking, indexing and a local model cost nothing but time. No paid API is called."""
    with run.folder.lock("index"), run.manifest.transaction() as manifest:
        for table, keys in damage.lost.items():
            manifest.rows(f"DELETE FROM {table} WHERE key IN {AMONG}", keys)
            manifest.rows(f"DELETE FROM {table} WHERE rowid NOT IN (SELECT min(rowid) FROM {table} GROUP BY key)")
        for detail, table in (("pages", "parses"), ("doubts", "parses"), ("findings", "chunkings")):
            manifest.rows(f"DELETE FROM {detail} WHERE key IN {AMONG}", damage.lost[table])
        manifest.rows(f"UPDATE chunkings SET embedded = false WHERE key IN {AMONG}", damage.unembedded)
        manifest.rows(
            f"""UPDATE published SET chunk_key = NULL, parse_key = NULL, attributes = NULL, revision = ? + rowid
                WHERE {_UNSOUND}""",
            publication.revision(manifest) + 1,
        )
    run.may_embed = run.keys.model.provider == "local"
    advance(run, list(run.settings.sources), Stage.PARSE | Stage.CHUNK | Stage.EMBED)
    publishing.rebuild(run)

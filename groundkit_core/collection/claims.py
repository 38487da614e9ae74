"""Claims on texts that are about to be embedded, so that concurrent runs never pay for the same one."""

from collections.abc import Collection
from dataclasses import dataclass

from groundkit_core.collection.manifest import AMONG, Transaction


@dataclass(frozen=True, slots=True)
class Claim:
    """Keys in neither set already have vectors."""

    granted: set[str]
    taken: set[str]
    """Another run is paying for these."""


def claim(manifest: Transaction, run: str, keys: Collection[str]) -> Claim:
    missing = set(keys) - set(vector_files(manifest, keys))
    taken = set(manifest.column(f"SELECT key FROM claims WHERE run != ? AND key IN {AMONG}", run, missing))
    manifest.insert("claims", [{"key": key, "run": run} for key in missing - taken], skip_known_keys=True)
    return Claim(missing - taken, taken)


def store(manifest: Transaction, files: dict[str, str]) -> None:
    """Make vectors current, given the file of each key, and end the claims on them."""
    manifest.insert("vectors", [{"key": key, "file": file} for key, file in files.items()], skip_known_keys=True)
    release(manifest, files)


def release(manifest: Transaction, keys: Collection[str]) -> None:
    if keys:
        manifest.rows(f"DELETE FROM claims WHERE key IN {AMONG}", list(keys))


def release_all(manifest: Transaction, run: str) -> None:
    manifest.rows("DELETE FROM claims WHERE run = ?", run)


def claimants(manifest: Transaction) -> list[str]:
    return manifest.column("SELECT DISTINCT run FROM claims")


def vector_files(manifest: Transaction, keys: Collection[str]) -> dict[str, str]:
    return dict(manifest.rows(f"SELECT key, file FROM vectors WHERE key IN {AMONG}", list(keys)))

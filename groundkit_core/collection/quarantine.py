"""The quarantine: failures that belong to a document's content, kept under the fingerprint that failed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.errors import Lack


@dataclass(frozen=True, slots=True)
class Failure:
    key: str
    stage: str
    reason: str
    lacks: Lack | None = None
    had: str | None = None
    since: datetime = field(default_factory=utc_now)


def add(manifest: Transaction, failures: Sequence[Failure]) -> None:
    manifest.insert("quarantine", list({failure.key: failure for failure in failures}.values()), skip_known_keys=True)


def release_supplied(manifest: Transaction, state_of: Callable[[Lack], str | None]) -> None:
    """Let documents be tried again where what they lacked is there and is not what they were tried with."""
    for lack in manifest.column("SELECT DISTINCT lacks FROM quarantine WHERE lacks IS NOT NULL"):
        if state := state_of(lack):
            manifest.rows("DELETE FROM quarantine WHERE lacks = ? AND had IS DISTINCT FROM ?", lack, state)


def release(manifest: Transaction, source: str, paths: Collection[str]) -> None:
    """Forget these documents' failures, and that their files were ever unpacked."""
    chosen = f"FROM document_state WHERE source = ? AND path IN {AMONG}"
    manifest.rows(f"DELETE FROM quarantine WHERE key IN (SELECT quarantine_key {chosen})", source, list(paths))
    manifest.rows(
        f"""DELETE FROM parts WHERE split_part(key, ':', 1) IN (
                SELECT digest FROM documents WHERE source = ? AND member IS NULL AND file IN (SELECT file {chosen}))""",
        source,
        source,
        list(paths),
    )

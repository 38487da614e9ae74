"""Claims on what is about to be paid for, so that concurrent runs never pay for the same thing or past a budget."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from groundkit_core.collection.manifest import AMONG, Transaction, utc_now

_RESULTS = {"embed": "vectors", "vision": "replies"}
_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Cost:
    """What one input is expected to cost, and what that is booked to."""

    key: str
    source: str
    format: str
    tokens: int
    dollars: float


@dataclass(frozen=True, slots=True)
class Claim:
    """Keys in none of these sets already have results."""

    granted: set[str]
    taken: set[str]
    """Another run is paying for these."""
    deferred: set[str]
    """These are in a job at the Batch API."""
    unaffordable: set[str]


def claim(
    manifest: Transaction, run: str, kind: Literal["embed", "vision"], costs: Sequence[Cost], dollars: float = math.inf
) -> Claim:
    """Grant, in order, those that have no result and no claim, as far as `dollars` go."""
    keys = [cost.key for cost in costs]
    known = set(manifest.column(f"SELECT key FROM {_RESULTS[kind]} WHERE key IN {AMONG}", keys))
    others = manifest.rows(
        f"SELECT key, run IN (SELECT id FROM jobs) FROM claims WHERE run != ? AND key IN {AMONG}", run, keys
    )
    settled, result = known | {key for key, _ in others}, Claim(set(), set(), set(), set())
    for key, is_job in others:
        (result.deferred if is_job else result.taken).add(key)
    rows = []
    for cost in costs:
        if cost.key not in settled:
            dollars -= cost.dollars
            is_affordable = dollars > -_ROUNDING or not cost.dollars
            (result.granted if is_affordable else result.unaffordable).add(cost.key)
            rows += [cost] * is_affordable
    manifest.insert("claims", rows, skip_known_keys=True, run=run, kind=kind)
    return result


def store(manifest: Transaction, files: dict[str, str]) -> None:
    """Make vectors current, given the file of each key, and book what was claimed for them."""
    manifest.insert("vectors", [{"key": key, "file": file} for key, file in files.items()], skip_known_keys=True)
    settle(manifest, files)


def settle(
    manifest: Transaction, keys: Collection[str], tokens: int | None = None, dollars: float | None = None
) -> None:
    """Book claims as paid: at what was expected, unless the real `tokens` and `dollars` of a single one are given."""
    if keys:
        manifest.rows(
            f"""INSERT INTO spending
                SELECT run, ?, kind, source, format, count(*), coalesce(?, sum(tokens)), coalesce(?, sum(dollars))
                FROM claims WHERE key IN {AMONG} GROUP BY run, kind, source, format""",
            utc_now(),
            tokens,
            dollars,
            list(keys),
        )
        release(manifest, keys)


def release(manifest: Transaction, keys: Collection[str]) -> None:
    if keys:
        manifest.rows(f"DELETE FROM claims WHERE key IN {AMONG}", list(keys))


def release_all(manifest: Transaction, run: str) -> None:
    manifest.rows("DELETE FROM claims WHERE run = ?", run)


def claimants(manifest: Transaction) -> list[str]:
    """The runs that hold claims. Jobs at the Batch API outlive their runs, and are not among them."""
    return manifest.column("SELECT DISTINCT run FROM claims WHERE run NOT IN (SELECT id FROM jobs)")


def awaited(manifest: Transaction) -> list[str]:
    """The keys that are in jobs at the Batch API."""
    return manifest.column("SELECT key FROM claims JOIN jobs ON claims.run = id")


def committed(manifest: Transaction, run: str) -> tuple[float, float]:
    """The dollars that have been spent or claimed: by this run, and by all runs today."""
    ((own, today),) = manifest.rows(
        """SELECT coalesce(sum(dollars) FILTER (run = ? OR run IN (SELECT id FROM jobs WHERE jobs.run = ?)), 0),
                  coalesce(sum(dollars) FILTER (paid IS NULL OR paid::DATE = ?), 0)
           FROM (SELECT run, dollars, paid FROM spending UNION ALL SELECT run, dollars, NULL FROM claims)""",
        run,
        run,
        utc_now().date(),
    )
    return own, today


def vector_files(manifest: Transaction, keys: Collection[str]) -> dict[str, str]:
    return dict(manifest.rows(f"SELECT key, file FROM vectors WHERE key IN {AMONG}", list(keys)))

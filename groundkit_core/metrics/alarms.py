"""The alarms that runs have raised."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

import msgspec

from groundkit_core.collection.manifest import AMONG, Transaction, utc_now

OPEN = "accepted IS NULL AND dismissed IS NULL"
_CHOSEN = f"(? OR source IN {AMONG}) AND (? OR metric IN {AMONG})"


@dataclass(frozen=True, slots=True)
class Alarm:
    """A source's new documents are worse than usual. Times are in UTC."""

    source: str
    metric: str
    message: str
    run: str
    raised: datetime
    value: float
    baseline: float
    compared_with: Literal["history", "others"]
    documents: int
    """How many `value` is the mean of."""
    chance: float
    """Of a value this bad, had nothing changed."""
    examples: tuple[str, ...]
    """The paths of the worst."""
    accepted: datetime | None = None
    dismissed: datetime | None = None


def select_alarms(manifest: Transaction, condition: str, *parameters: object) -> list[Alarm]:
    columns = ", ".join(field.name for field in fields(Alarm))
    query = f"SELECT {columns} FROM raised_alarms WHERE {condition} ORDER BY raised DESC, rowid"
    return msgspec.convert(manifest.records(query, *parameters), list[Alarm])


def read_alarms(
    manifest: Transaction, batch: str | None, sources: Sequence[str], metrics: Sequence[str], closed: bool
) -> list[Alarm]:
    return select_alarms(
        manifest,
        f"""(? OR {OPEN}) AND {_CHOSEN}
            AND (? OR list_has_any(affected, (SELECT list(left(digest, 32)) FROM batches WHERE key = ?)))""",
        *(closed, not sources, list(sources), not metrics, list(metrics), batch is None, batch),
    )


def close(
    manifest: Transaction, how: Literal["accepted", "dismissed"], sources: Sequence[str], metrics: Sequence[str]
) -> int:
    (count,) = manifest.column(
        f"UPDATE raised_alarms SET {how} = ? WHERE {OPEN} AND {_CHOSEN}",
        *(utc_now(), not sources, list(sources), not metrics, list(metrics)),
    )
    return int(count)

"""Reading the manifest's metric views."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import AMONG, Manifest, Transaction
from groundkit_core.errors import SettingsError
from groundkit_core.metrics.alarms import Alarm, close, read_alarms
from groundkit_core.metrics.drift import METRICS

Row = dict[str, Any]

VIEWS = {
    "source_health": "source, format NULLS FIRST",
    "run_costs": "started DESC",
    "run_metrics": "started DESC, source, format, stage, name",
    "stage_times": "started DESC, stage",
    "confidence_distribution": "source, format, tier, score_from",
    "chunk_sizes": "source, format, tokens_from",
    "review_backlog": "source, kind, cause",
    "arrivals": "seen DESC, source, metric",
    "alarms": "raised DESC, source, metric",
}
"""With the order of their rows. That of a view by run starts with its time."""


class Metrics:
    def __init__(self, collection: str | Path | None = None) -> None:
        folder = Folder(collection)
        folder.require()
        self._manifest = Manifest(folder)

    def rows(self, view: str, sources: Sequence[str] = (), runs: int | None = None) -> list[Row]:
        """A view's rows, where it has such columns only those of these `sources` and of the last `runs` runs."""
        if view not in VIEWS:
            raise SettingsError(f"A view is one of {', '.join(VIEWS)}.")
        with self._manifest.transaction() as manifest:
            _require_known(manifest, sources)
            columns = manifest.column(f"DESCRIBE {view}")
            conditions: dict[str, object] = {"?": True}
            if sources and "source" in columns:
                conditions[f"source IN {AMONG}"] = list(sources)
            if runs and "run" in columns:
                time = VIEWS[view].split()[0]
                conditions[f"run IN (SELECT run FROM {view} GROUP BY ALL ORDER BY max({time}) DESC LIMIT ?)"] = runs
            query = f"FROM {view} WHERE {' AND '.join(conditions)} ORDER BY {VIEWS[view]}"
            return manifest.records(query, *conditions.values())

    def alarms(
        self, batch: str | None = None, sources: Sequence[str] = (), metrics: Sequence[str] = (), closed: bool = False
    ) -> list[Alarm]:
        """The open alarms, newest first, and with `closed` the others too.

        With `batch`, those in which one of that batch's documents has the fault.
        """
        with self._manifest.transaction() as manifest:
            _require_known(manifest, sources, metrics)
            return read_alarms(manifest, batch, sources, metrics, closed)

    def accept_alarms(self, sources: Sequence[str] = (), metrics: Sequence[str] = ()) -> int:
        """Close the open alarms, and take as much as they report for normal in their sources. Returns how many."""
        with self._manifest.transaction() as manifest:
            _require_known(manifest, sources, metrics)
            return close(manifest, "accepted", sources, metrics)

    def dismiss_alarms(self, sources: Sequence[str] = (), metrics: Sequence[str] = ()) -> int:
        """Close the open alarms as dealt with. The same fault raises another. Returns how many."""
        with self._manifest.transaction() as manifest:
            _require_known(manifest, sources, metrics)
            return close(manifest, "dismissed", sources, metrics)

    def query(self, sql: str) -> list[Row]:
        """Run one SELECT on the manifest. It waits for its turn, so it is safe beside a run."""
        return self._manifest.select(sql)


def _require_known(manifest: Transaction, sources: Sequence[str], metrics: Sequence[str] = ()) -> None:
    """A mistyped name would otherwise look like a clean bill of health."""
    if sources and (unknown := set(sources) - set(manifest.column("SELECT source FROM listings"))):
        raise SettingsError(
            f"The collection has never listed a source named `{min(unknown)}`. `groundkit status` shows them."
        )
    if set(metrics) - set(METRICS):
        raise SettingsError(f"A metric with alarms is one of {', '.join(METRICS)}.")

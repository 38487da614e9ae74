"""Reading the manifest's metric views."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import AMONG, Manifest
from groundkit_core.errors import SettingsError

Row = dict[str, Any]

VIEWS = {
    "source_health": "source, format NULLS FIRST",
    "run_costs": "started DESC",
    "run_metrics": "started DESC, source, format, stage, name",
    "stage_times": "started DESC, stage",
    "confidence_distribution": "source, format, tier, score_from",
    "chunk_sizes": "source, format, tokens_from",
    "review_backlog": "source, kind, cause",
}
"""With the order of their rows."""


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
            columns = manifest.column(f"DESCRIBE {view}")
            conditions: dict[str, object] = {"?": True}
            if sources and "source" in columns:
                conditions[f"source IN {AMONG}"] = list(sources)
            if runs and "run" in columns:
                conditions[f"run IN (SELECT run FROM {view} GROUP BY ALL ORDER BY max(started) DESC LIMIT ?)"] = runs
            query = f"FROM {view} WHERE {' AND '.join(conditions)} ORDER BY {VIEWS[view]}"
            return manifest.records(query, *conditions.values())

    def query(self, sql: str) -> list[Row]:
        """Run one SELECT on the manifest. It waits for its turn, so it is safe beside a run."""
        return self._manifest.select(sql)

"""Progress on standard error: bars on a terminal, and a line now and then in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from groundkit_core.cli.output import logging_json, note
from groundkit_core.metrics import events
from groundkit_core.phrasing import duration
from groundkit_core.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_QUIET_S = 0.5
"""A run that ends sooner shows nothing, and loads nothing to show it with."""
_LOG_EVERY_S = 10
_UNITS = {
    "fingerprint": "files",
    "unpack": "files",
    "embed": "chunks",
    "evaluate": "questions",
    "vision": "images",
    "verify": "files",
    "wait": "other runs",
}


class ProgressDisplay:
    """A watcher. Each stage's time left comes from the share that it has done in the time that it has had."""

    def __init__(self) -> None:
        self._started = self._logged = time.monotonic()
        self._first_seen: dict[str, tuple[float, float]] = {}
        self._bars: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}
        self._latest: dict[str, str] = {}
        self._log = events.ProgressLog()

    def __call__(self, progress: Progress) -> None:
        if logging_json.is_set():
            if not events.current_run.get():  # A run logs its own.
                self._log(progress)
            return
        now = time.monotonic()
        since, share = self._first_seen.setdefault(progress.stage, (now, progress.share))
        if now - self._started < _QUIET_S:
            return
        counts = f"{progress.done:,} of {progress.total:,} {_UNITS.get(progress.stage, 'documents')}"
        if share < progress.share < 1:
            counts += f", about {duration((now - since) * (1 - progress.share) / (progress.share - share))} left"
        if sys.stderr.isatty():
            self._draw(progress, counts)
            return
        self._latest[progress.stage] = f"{progress.stage} {counts}"
        if now - self._logged > _LOG_EVERY_S:
            note("; ".join(self._latest.values()))
            self._logged, self._latest = now, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bars:
            self._bars.stop()

    def _draw(self, progress: Progress, counts: str) -> None:
        if self._bars is None:
            from rich.console import Console
            from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn
            from rich.progress import Progress as Bars

            columns = (
                SpinnerColumn(),
                "{task.description}",
                BarColumn(24),
                TaskProgressColumn(),
                "{task.fields[counts]}",
            )
            self._bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bars.start()
        if progress.stage not in self._tasks:
            self._tasks[progress.stage] = self._bars.add_task(progress.stage, total=1, counts=counts)
        self._bars.update(self._tasks[progress.stage], completed=progress.share, counts=counts)

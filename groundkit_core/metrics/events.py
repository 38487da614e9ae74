"""What runs tell Python's `logging`. Each record of the logger `groundkit` has an `event` and a dict of `fields`."""

import logging
import time
from contextvars import ContextVar
from dataclasses import asdict

from groundkit_core.progress import Progress, Watcher, unwatched

log = logging.getLogger("groundkit")
current_run: ContextVar[str | None] = ContextVar("groundkit_run", default=None)
_PROGRESS_EVERY_S = 5


def tell(event: str, message: str, **fields: object) -> None:
    _emit(logging.INFO, event, message, fields)


def warn(event: str, message: str, **fields: object) -> None:
    _emit(logging.WARNING, event, message, fields)


def fail(message: str) -> None:
    _emit(logging.ERROR, "error", message, {})


def _emit(level: int, event: str, message: str, fields: dict[str, object]) -> None:
    run = {"run": run_id} if (run_id := current_run.get()) else {}
    log.log(level, "%s", message, extra={"event": event, "fields": run | fields})


class ProgressLog:
    """A watcher that logs each stage's first count and then one now and then, and passes all on to `watcher`."""

    def __init__(self, watcher: Watcher = unwatched) -> None:
        self._watcher = watcher
        self._last: dict[str, tuple[float, int]] = {}

    def __call__(self, progress: Progress) -> None:
        self._watcher(progress)
        now, last = time.monotonic(), self._last.get(progress.stage)
        if not last or now - last[0] > _PROGRESS_EVERY_S or (progress.share == 1 and progress.done != last[1]):
            self._last[progress.stage] = now, progress.done
            tell("progress", f"{progress.stage} {progress.done:,} of {progress.total:,}", **asdict(progress))

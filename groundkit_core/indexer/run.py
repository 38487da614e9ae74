"""One run on a collection: what its stages share, the proof that it is alive, and its record."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from groundkit_core.collection.binding import Role
from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.collection.originals import origin_of
from groundkit_core.embedding.embedder import Embedder, open_embedder
from groundkit_core.errors import GroundkitError, SetupError
from groundkit_core.indexer.keys import Keys
from groundkit_core.metrics import events
from groundkit_core.progress import Watcher
from groundkit_core.settings import Settings
from groundkit_core.sources.origin import Origin

if TYPE_CHECKING:
    from groundkit_core.collection.parquet import ParquetFiles
    from groundkit_core.workers.pool import WorkerPool


class Booked(Protocol):
    """What a count is booked to."""

    @property
    def source(self) -> str: ...

    @property
    def format(self) -> str | None: ...


class Run:
    """Whatever is costly to import or start is made at first use, which a run with nothing to do never reaches."""

    def __init__(self, folder: Folder, settings: Settings, watcher: Watcher, role: Role = "current") -> None:
        self.id = folder.new_run_id()
        self.folder, self.settings = folder, settings
        self.watcher: Watcher = events.ProgressLog(watcher)
        self.role = role
        """Of its model."""
        self.manifest = Manifest(folder)
        self.keys = Keys(settings, folder)
        self.counts: dict[tuple[str | None, str | None, str], float] = defaultdict(float)
        """By source, format and metric."""
        self.faults: list[str] = []
        """Passing faults and spent budgets, each of which left some work for the next run."""
        self.limits: list[str] = []
        """The spent budgets among them, which trying again at once cannot mend."""
        self.moved = 0
        self.may_embed = True
        """False once the embedder is down or the budget is spent. What has vectors already still goes on."""
        self.summary: dict[str, Any] = {}
        """The fields of its `Summary`, once it has one."""
        self._stages: dict[str, tuple[float, float]] = {}
        self._started = time.monotonic()
        self._resources = contextlib.ExitStack()

    @cached_property
    def pool(self) -> "WorkerPool":
        from groundkit_core.workers.pool import WorkerPool

        return self._resources.enter_context(WorkerPool.of(self.settings))

    def dismiss_workers(self) -> None:
        """Free their memory. They start again if they are needed."""
        if "pool" in vars(self):
            vars(self).pop("pool").close()

    @cached_property
    def files(self) -> "ParquetFiles":
        from groundkit_core.collection.parquet import ParquetFiles

        return ParquetFiles(self.folder)

    @cached_property
    def embedder(self) -> Embedder:
        return open_embedder(self.settings)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def count(self, to: Booked, metric: str, amount: float = 1) -> None:
        self.counts[to.source, to.format, metric] += amount
        if metric.endswith("_seconds"):
            self._worked(metric.removesuffix("_seconds"), amount)

    def reach(self, limit: str) -> None:
        self.faults.append(limit)
        self.limits.append(limit)

    def total(self, metric: str) -> float:
        return sum(value for (*_, name), value in list(self.counts.items()) if name == metric)

    @contextlib.contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """For a stage whose time belongs to no one document."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.counts[None, None, f"{stage}_seconds"] += (seconds := time.monotonic() - started)
            self._worked(stage, seconds)

    def origin(self, document: Document) -> Origin:
        return origin_of(document, self.settings, self.folder)

    @contextlib.contextmanager
    def recorded(self, operation: str | None) -> Iterator["Run"]:
        """Alive within the block, and afterwards listed in the manifest under `operation`, if one is given."""
        with self.manifest.lingering(), self._listed(operation):
            try:
                with self._watched(operation), self.folder.running(self.id), self._resources:
                    yield self
            except OSError as error:
                raise SetupError(f"The run stopped at a file error: {error}. Mend that, then run again.") from error

    @contextlib.contextmanager
    def _listed(self, operation: str | None) -> Iterator[None]:
        started, outcome = utc_now(), "finished"
        try:
            yield
        except BaseException as error:
            outcome = type(error).__name__
            raise
        finally:
            if operation:
                # A failure to record must not hide the failure that is being recorded.
                with contextlib.suppress(*() if outcome == "finished" else (GroundkitError, OSError)):
                    self._record({"id": self.id, "operation": operation, "started": started, "outcome": outcome})

    @contextlib.contextmanager
    def _watched(self, operation: str | None) -> Iterator[None]:
        """Logs and traces an operation. The traces are sent before it returns, so no exit can lose them."""
        if not operation:
            yield
            return
        if endpoint := self.settings.otlp_endpoint:
            from groundkit_core.metrics import tracing  # A missing extra stops the run before it works.
        started, outcome, token = time.time(), "finished", events.current_run.set(self.id)
        events.tell("run_started", f"{operation} started", operation=operation, collection=str(self.folder.path))
        try:
            yield
        except BaseException as error:
            outcome = type(error).__name__
            raise
        finally:
            ended = "finished" if outcome == "finished" else f"stopped by {outcome}"
            events.tell("run_ended", f"{operation} {ended}", operation=operation, outcome=outcome, seconds=self.seconds)
            if endpoint:
                trace = tracing.Trace(
                    collection=self.folder.id,
                    run=self.id,
                    operation=operation,
                    outcome=outcome,
                    period=(started, time.time()),
                    stages=dict(self._stages),
                    counts=dict(self.counts),
                    figures={name: value for name, value in self.summary.items() if isinstance(value, int | float)},
                    alarms=tuple((alarm["source"], alarm["metric"]) for alarm in self.summary.get("alarms", ())),
                )
                tracing.export(endpoint, trace)
            events.current_run.reset(token)

    def _worked(self, stage: str, seconds: float) -> None:
        """Stretch a stage's period over work that has just ended."""
        now = time.time()
        self._stages[stage] = min(self._stages.get(stage, (now, now))[0], now - seconds), now

    def _record(self, run: dict[str, object]) -> None:
        columns = ("source", "format", "name", "value")
        metrics = [dict(zip(columns, (*key, value), strict=True)) for key, value in list(self.counts.items())]
        with self.manifest.transaction() as manifest:
            manifest.insert("runs", [run | {"seconds": self.seconds}])
            manifest.insert("metrics", metrics, run=self.id)

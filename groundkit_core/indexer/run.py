"""One run on a collection: what its stages share, the proof that it is alive, and its record."""

import contextlib
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from groundkit_core.collection.documents import Document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.quarantine import utc_now
from groundkit_core.embedding.embedder import Embedder, open_embedder
from groundkit_core.errors import GroundkitError, SetupError
from groundkit_core.indexer.keys import Keys
from groundkit_core.progress import Watcher
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    from groundkit_core.collection.parquet import ParquetFiles
    from groundkit_core.workers.pool import WorkerPool


class Run:
    """Whatever is costly to import or start is made at first use, which a run with nothing to do never reaches."""

    def __init__(self, folder: Folder, settings: Settings, watcher: Watcher) -> None:
        self.id = uuid.uuid4().hex[:16]
        self.folder, self.settings, self.watcher = folder, settings, watcher
        self.manifest = Manifest(folder)
        self.keys = Keys(settings, folder)
        self.counts: Counter[tuple[str, str]] = Counter()
        """By source and metric."""
        self.faults: list[str] = []
        """Passing faults, each of which left some work for the next run."""
        self._started = time.monotonic()
        self._resources = contextlib.ExitStack()

    @cached_property
    def pool(self) -> "WorkerPool":
        from groundkit_core.workers.pool import WorkerPool

        return self._resources.enter_context(WorkerPool.of(self.settings))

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

    def total(self, metric: str) -> int:
        return sum(value for (_, name), value in self.counts.items() if name == metric)

    def location(self, document: Document) -> str:
        """Of the real file that holds the document."""
        return str(self.settings.sources[document.source].path / unquote(document.file, errors="surrogateescape"))

    def has_ended(self, other: str) -> bool:
        """Whether another run is over. The system drops the lock of one that is killed."""
        return not self.folder.is_locked(f"run-{other}")

    @contextlib.contextmanager
    def recorded(self, operation: str | None) -> Iterator["Run"]:
        """Alive within the block, and afterwards listed in the manifest under `operation`, if one is given."""
        started, outcome = utc_now(), "finished"
        try:
            with self.folder.presence(f"run-{self.id}"), self._resources:
                yield self
        except BaseException as error:
            outcome = type(error).__name__
            if isinstance(error, OSError):
                raise SetupError(f"The run stopped at a file error: {error}. Mend that, then run again.") from error
            raise
        finally:
            if operation:
                # A failure to record must not hide the failure that is being recorded.
                with contextlib.suppress(*() if outcome == "finished" else (GroundkitError, OSError)):
                    self._record({"id": self.id, "operation": operation, "started": started, "outcome": outcome})

    def _record(self, run: dict[str, object]) -> None:
        values: dict[tuple[str, str], float] = dict(self.counts)
        for (source, name), pages in self.counts.items():
            if name == "pages" and pages:
                values[source, "docling.escalation_rate"] = self.counts[source, "pages_escalated"] / pages
        metrics = [{"run": self.id, "source": key[0], "name": key[1], "value": value} for key, value in values.items()]
        with self.manifest.transaction() as manifest:
            manifest.insert("runs", [run | {"seconds": self.seconds}])
            manifest.insert("metrics", metrics)

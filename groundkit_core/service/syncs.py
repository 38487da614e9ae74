"""Syncs that run in the background, and the record of how each went."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from groundkit_core.errors import GroundkitError
from groundkit_core.indexer import Indexer, Summary
from groundkit_core.progress import Progress, Watcher
from groundkit_core.service.access import Access
from groundkit_core.service.refusals import UNAVAILABLE, RefusalError, log

_KEPT = 1000
_PATIENCE_ON_STOP_S = 10

Work = Callable[[Indexer, Watcher], Summary]
"""What it does besides calling the indexer, it tells the watcher, which is also how it is stopped."""


@dataclass(slots=True)
class Sync:
    """A sync that left work pending has `failed`, and has a summary too."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    state: Literal["queued", "running", "finished", "failed"] = "queued"
    progress: Progress | None = None
    summary: Summary | None = None
    error: str | None = None

    @property
    def is_over(self) -> bool:
        return self.state in ("finished", "failed")

    def seen_by(self, access: Access) -> "Sync":
        """Counts and errors cover documents of every label."""
        if access.is_limited:
            return Sync(self.id, self.state, error=self.error and access.explain(self.error))
        return replace(self)


class Syncs:
    """Syncs of the same sources take turns, and all requests made during one share the next.

    Those of other sources run beside them, so an upload does not wait for a long sync of everything.
    """

    def __init__(self, collection: Path) -> None:
        self._collection = collection
        self._recent: deque[Sync] = deque(maxlen=_KEPT)
        self._queued: dict[Hashable, dict[Hashable, tuple[Sync, Work]]] = {}
        self._threads: dict[Hashable, threading.Thread] = {}
        self.last_ended: str | None = None
        self._lock, self._stopping = threading.Lock(), threading.Event()

    def start(self, sources: Sequence[str] = ()) -> Sync:
        """A sync that lists `sources`, or all, after this call. It never confirms deletes."""
        lane = tuple(sources)
        return self.perform(lane, lambda indexer, _: indexer.sync(sources=lane), shared_as="sync")

    def perform(self, lane: Hashable, work: Work, shared_as: str | None = None) -> Sync:
        """Any work of the indexer, after that which is in its lane. Work that waits under one name is done once."""
        with self._lock:
            waiting, key = self._queued.setdefault(lane, {}), shared_as or object()
            if key not in waiting:
                waiting[key] = Sync(), work
                self._recent.append(waiting[key][0])
            if lane not in self._threads:
                self._threads[lane] = threading.Thread(target=self._drain, args=(lane,), name="groundkit-sync")
                self._threads[lane].start()
            return waiting[key][0]

    def get(self, id: str) -> Sync:
        with self._lock:
            if sync := next((sync for sync in self._recent if sync.id == id), None):
                return sync
        raise RefusalError(HTTPStatus.NOT_FOUND, f"There is no such sync among the last {_KEPT:,} of this server.")

    def stop(self) -> None:
        """Interrupt those under way as Ctrl-C would, which keeps what they have finished and paid for."""
        self._stopping.set()
        with self._lock:
            self._queued.clear()
            threads = list(self._threads.values())
        for thread in threads:
            thread.join(_PATIENCE_ON_STOP_S)

    def _drain(self, lane: Hashable) -> None:
        while True:
            with self._lock:
                if not (waiting := self._queued.get(lane)):
                    del self._threads[lane]
                    return
                sync, work = waiting.pop(next(iter(waiting)))
            self._run(sync, work)

    def _run(self, sync: Sync, work: Work) -> None:
        def watch(progress: Progress) -> None:
            if self._stopping.is_set():
                raise KeyboardInterrupt
            sync.progress = progress

        sync.state = "running"
        try:
            sync.summary = work(Indexer(self._collection, watcher=watch), watch)
            sync.error = "; ".join(sync.summary.faults) or None
        except KeyboardInterrupt:
            sync.error = "The server was stopped. The next sync goes on from there."
        except GroundkitError as error:
            sync.error = str(error)
        except Exception:
            log.exception("A sync crashed.")
            sync.error = UNAVAILABLE
        if sync.error:
            log.error("Sync %s did not finish: %s", sync.id, sync.error)
        self.last_ended = sync.id
        sync.progress, sync.state = None, "failed" if sync.error else "finished"

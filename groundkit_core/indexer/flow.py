"""Driving the stages side by side: workers parse while requests are in flight and finished documents are published."""

import importlib
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from groundkit_core.collection.documents import Work
from groundkit_core.indexer import publishing
from groundkit_core.indexer.embedding import COLUMNS, Embedding
from groundkit_core.indexer.preparing import Preparing
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage
from groundkit_core.progress import Progress

_SHORTEST_ROUND_S, _LONGEST_ROUND_S = 0.25, 2.0
"""Each round writes files and opens the manifest, so rounds lengthen as a run does."""
_SOONEST_PUBLISHING_S, _LATEST_PUBLISHING_S = 3.0, 60.0
"""Each compares all documents with what is served, so these lengthen too."""
_MOST_INPUTS_WAITING = 10_000
_STORED_AT_ONCE = 200
_PATIENCE_ON_INTERRUPT_S = 1.0
_BYTES_PER_DOCUMENT = 2000
"""Added to each size in estimates of progress: even an empty file takes time."""


class Flow:
    """Takes content that has passed the skip gate through those of `stages` that it still needs."""

    def __init__(self, run: Run, works: Sequence[Work], stages: Stage) -> None:
        self._run, self._stages = run, stages
        unprepared = [w for w in works if not w.chunked and (Stage.CHUNK if w.parsed_file else Stage.PARSE) in stages]
        self._preparing = Preparing(run, unprepared, stages)
        self._stored = deque(work for work in works if work.chunked and Stage.EMBED in stages)
        holders = {work.chunk_key: work.document for work in works}
        self._embedding = Embedding(run, holders) if Stage.EMBED in stages else None
        self._publisher = ThreadPoolExecutor(1, "groundkit-publish")
        self._publishing: Future[object] | None = None
        self._published_at, self._stopping = run.seconds, threading.Event()
        self._total, self._total_weight = len(unprepared), _weight([*unprepared, *self._stored])
        self._done = self._done_weight = 0

    def complete(self) -> None:
        patience = None
        try:
            while self._is_busy():
                self._round()
            if self._embedding:
                self._embedding.hand_over()
        except KeyboardInterrupt:
            patience = _PATIENCE_ON_INTERRUPT_S
            self._stopping.set()
            raise
        finally:
            if self._embedding:
                self._embedding.close(patience)
            self._publisher.shutdown(wait=patience is None)
        if self._publishing:
            self._publishing.result()

    def _is_busy(self) -> bool:
        embedding = self._embedding and (self._embedding.sending.unanswered or self._embedding.elsewhere)
        return bool(self._preparing.unsent or self._preparing.under_way or self._stored or embedding)

    def _round(self) -> None:
        embedding = self._embedding
        if not embedding or embedding.sending.unanswered < _MOST_INPUTS_WAITING:
            self._preparing.feed()
            self._take_stored()
        self._report()
        self._publish_meanwhile()
        self._wait()
        over, chunks = self._preparing.collect()
        self._done, self._done_weight = self._done + len(over), self._done_weight + _weight(over)
        if embedding:
            embedding.collect()
            if chunks is not None:
                embedding.add(chunks)
        self._report()

    def _take_stored(self) -> None:
        works = [self._stored.popleft() for _ in range(min(len(self._stored), _STORED_AT_ONCE))]
        if works and self._embedding:
            self._embedding.add(self._run.files.read([(w.chunk_key, str(w.chunks_file)) for w in works], COLUMNS))
            self._done_weight += _weight(works)

    def _wait(self) -> None:
        timeout = min(max(self._run.seconds / 8, _SHORTEST_ROUND_S), _LONGEST_ROUND_S)
        deadline = time.monotonic() + timeout
        self._load_meanwhile()
        timeout = max(deadline - time.monotonic(), 0)
        if self._preparing.under_way:
            wait(self._preparing.next_awaited(), timeout)
        elif self._embedding and self._embedding.sending.unanswered:
            self._embedding.sending.wait(timeout)
        elif self._embedding and self._embedding.elsewhere:
            self._embedding.hand_over()  # The other run may be waiting for what this one has gathered.
            time.sleep(timeout)

    def _load_meanwhile(self) -> None:
        """Import what will be needed next, while the workers start and while the first requests are in flight."""
        importlib.import_module("groundkit_core.collection.parquet")
        if self._embedding and not self._embedding.asked:
            self._embedding.load()
        elif self._embedding:
            importlib.import_module("groundkit_core.sinks.lance")

    def _publish_meanwhile(self) -> None:
        every = min(max(self._run.seconds / 8, _SOONEST_PUBLISHING_S), _LATEST_PUBLISHING_S)
        if Stage.PUBLISH not in self._stages or self._run.seconds - self._published_at < every:
            return
        if self._publishing is None or self._publishing.done():
            if self._publishing:
                self._publishing.result()
            self._publishing = self._publisher.submit(publishing.publish, self._run, False, self._stopping)
            self._published_at = self._run.seconds

    def _report(self) -> None:
        share = self._done_weight / (self._total_weight or 1)
        if self._total:
            stage = "parse" if Stage.PARSE in self._stages else "chunk"
            self._run.watcher(Progress(stage, self._done, self._total, 1 if self._done == self._total else share))
        if self._embedding and (asked := self._embedding.asked):
            answered = self._embedding.answered
            self._run.watcher(Progress("embed", answered, asked, share * answered / asked))


def _weight(works: Sequence[Work]) -> int:
    return sum(work.document.size + _BYTES_PER_DOCUMENT for work in works)

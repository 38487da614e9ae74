"""The parse and chunk stages: feeding the workers, and collecting what they return."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from groundkit_core.collection import amendments
from groundkit_core.collection.documents import Work
from groundkit_core.embedding.embedder import chunk_counting
from groundkit_core.errors import DocumentError, PassingError, SetupError
from groundkit_core.gates.amendments import Amendments
from groundkit_core.grouping import bounded
from groundkit_core.indexer.results import Results
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage
from groundkit_core.workers.jobs import ChunkOrder, Result, prepare

if TYPE_CHECKING:
    import polars as pl

_WINDOW_DOCUMENTS = 1024
_WINDOW_BYTES = 32 << 20
"""Enough to keep the workers busy between two collections of their results, and no more, to bound memory."""
_LARGE_BYTES = 256 << 10
_TOGETHER_BYTES, _TOGETHER_DOCUMENTS = 64 << 10, 32
_TURNS_A_WORKER = 4


class Preparing:
    """Parses what has no parsed document and, if that is among the stages, chunks it in the same call."""

    def __init__(self, run: Run, works: Sequence[Work], stages: Stage) -> None:
        self._run, self._stages = run, stages
        self.unsent = deque(works)
        self.under_way: dict[Future[tuple[Result | None, Result | None]], Work] = {}

    def feed(self) -> None:
        run, taken = self._run, []
        count, size = len(self.under_way), sum(work.document.size for work in self.under_way.values())
        while self.unsent and (count < 2 * run.pool.workers or (count < _WINDOW_DOCUMENTS and size < _WINDOW_BYTES)):
            taken.append(self.unsent.popleft())
            count, size = count + 1, size + taken[-1].document.size
        if not taken:
            return
        # One large file at the end would leave the other workers idle. An archive's parts stay together.
        taken.sort(key=lambda work: 0 if work.document.member else -(work.document.size // _LARGE_BYTES))
        stored = [(work.parse_key, work.parsed_file) for work in taken if work.parsed_file]
        parsed: dict[str, str] = dict(run.files.read(stored).iter_rows()) if stored else {}
        calls, options = [], run.settings.parse_options
        for work, order in zip(taken, self._orders(taken), strict=True):
            try:
                calls.append((work, (parsed.get(work.parse_key) or run.origin(work.document), options, order)))
            except PassingError as fault:
                run.faults.append(str(fault))
        most = min(_TOGETHER_DOCUMENTS, math.ceil(len(taken) / (_TURNS_A_WORKER * run.pool.workers)))
        for group in bounded(calls, lambda call: call[0].document.size, _TOGETHER_BYTES, most):
            works, arguments = zip(*group, strict=True)
            self.under_way |= zip(run.pool.submit_together(prepare, arguments), works, strict=True)

    def collect(self) -> tuple[list[Work], "pl.DataFrame | None"]:
        """Store all that has come back. Returns the works that are over, and the chunks that they gave."""
        over, results = [], Results(self._run)
        fatal: Exception | None = None
        for future in [future for future in self.under_way if future.done()]:
            work = self.under_way.pop(future)
            over.append(work)
            try:
                results.add(work, *future.result())
            except DocumentError as error:
                results.fail(work, error)
            except PassingError as fault:
                self._run.faults.append(str(fault))
            except Exception as error:
                if not isinstance(error, SetupError):
                    error.add_note(f"The document was {work.document.path}.")
                fatal = fatal or error
        chunks = results.store()
        if fatal:
            raise fatal
        return over, chunks

    def next_awaited(self) -> list[Future[tuple[Result | None, Result | None]]]:
        """When these are done it is time to feed the workers again."""
        count = len(self.under_way)
        return list(itertools.islice(self.under_way, (count + 1) // 2 if self.unsent else count))

    def _orders(self, works: list[Work]) -> list[ChunkOrder | None]:
        if Stage.CHUNK not in self._stages:
            return [None] * len(works)
        run, settings, named = self._run, self._run.settings, {}
        if amended := [work.document for work in works if work.document.amendments]:
            with run.manifest.transaction() as manifest:
                named = amendments.load(manifest, amended)
        counting, model = chunk_counting(run.embedder, settings), run.keys.model.identity
        return [
            ChunkOrder(
                work.chunk_key,
                work.digest,
                settings.hold_below_in(work.document.source),
                counting,
                model,
                named.get(work.document.amendments) or Amendments(),
                settings.vision_below_in(work.document.source) if Stage.VISION in self._stages else None,
            )
            for work in works
        ]

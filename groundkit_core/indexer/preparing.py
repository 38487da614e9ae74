"""The parse and chunk stages: feeding the workers, and storing what they return."""

import itertools
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future

import polars as pl

from groundkit_core.collection import quarantine
from groundkit_core.collection.documents import Work
from groundkit_core.collection.parquet import chunk_frame
from groundkit_core.embedding.embedder import chunk_counting
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.indexer.run import Run
from groundkit_core.sources.origin import Origin
from groundkit_core.workers.jobs import ChunkOrder, Result, prepare

_WINDOW_DOCUMENTS = 1024
_WINDOW_BYTES = 32 << 20
"""Enough to keep the workers busy between two collections of their results, and no more, to bound memory."""


class Preparing:
    """Parses what has no parsed document and, with `chunk`, chunks it in the same call."""

    def __init__(self, run: Run, works: Sequence[Work], chunk: bool) -> None:
        self._run, self._chunk = run, chunk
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
        stored = [(work.parse_key, work.parsed_file) for work in taken if work.parsed_file]
        parsed: dict[str, str] = dict(run.files.read(stored).iter_rows()) if stored else {}
        counting = chunk_counting(run.embedder, run.settings) if self._chunk else None
        options, model = run.settings.parse_options, run.keys.model.identity
        for work in taken:
            origin = Origin(run.location(work.document), work.digest, work.format, work.document.member)
            order = counting and ChunkOrder(work.chunk_key, run.settings.hold_below, counting, model)
            self.under_way[run.pool.submit(prepare, parsed.get(work.parse_key, origin), options, order)] = work

    def collect(self) -> tuple[list[Work], pl.DataFrame | None]:
        """Store all that has come back. Returns the works that are over, and the chunks that they gave."""
        over, failures = [], []
        parsed: dict[str, Result] = {}
        chunked: dict[str, Result] = {}
        fatal: Exception | None = None
        for future in [future for future in self.under_way if future.done()]:
            work = self.under_way.pop(future)
            over.append(work)
            try:
                results = future.result()
            except DocumentError as error:
                failures.append(self._failure(work, error))
            except PassingError as fault:
                self._run.faults.append(str(fault))
            except Exception as error:
                error.add_note(f"The document was {work.document.path}.")
                fatal = fatal or error
            else:
                parsed |= self._count(work, work.parse_key, results[0])
                chunked |= self._count(work, work.chunk_key, results[1])
        chunks = self._store(parsed, chunked, failures) if over else None
        if fatal:
            raise fatal
        return over, chunks

    def _count(self, work: Work, key: str, result: Result | None) -> dict[str, Result]:
        if result is None:
            return {}
        self._run.counts.update({(work.document.source, name): count for name, count in result.counts.items()})
        return {key: result}

    def _failure(self, work: Work, error: DocumentError) -> quarantine.Failure:
        self._run.counts[work.document.source, "failed"] += 1
        key, stage = (work.chunk_key, "chunk") if work.parsed_file else (work.parse_key, "parse")
        return self._run.keys.failure(key, stage, error)

    def _store(
        self, parsed: dict[str, Result], chunked: dict[str, Result], failures: list[quarantine.Failure]
    ) -> pl.DataFrame | None:
        files = self._run.files
        parsed_file = files.write_parsed({key: result.data for key, result in parsed.items()}) if parsed else None
        lines = [result.data for result in chunked.values() if result.data]
        chunks = chunk_frame(lines) if lines else None
        chunks_file = None if chunks is None else files.write_chunks(chunks)
        with self._run.manifest.transaction() as manifest:
            for table, results, file in (("parses", parsed, parsed_file), ("chunkings", chunked, chunks_file)):
                rows = [
                    {"key": key, "file": file if result.data else None, **result.row} for key, result in results.items()
                ]
                manifest.insert(table, rows, skip_known_keys=True)
            quarantine.add(manifest, failures)
        return chunks

    def next_awaited(self) -> list[Future[tuple[Result | None, Result | None]]]:
        """When these are done it is time to feed the workers again."""
        count = len(self.under_way)
        return list(itertools.islice(self.under_way, (count + 1) // 2 if self.unsent else count))

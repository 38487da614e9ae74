"""The embed stage: claim each text that has no vector, pay for it once, and store the reply as it arrives."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import polars as pl

from groundkit_core.collection import claims, quarantine
from groundkit_core.collection.binding import bind, stored_binding
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.embedding.binding import Binding
from groundkit_core.embedding.embedder import InputRejectedError
from groundkit_core.errors import PassingError
from groundkit_core.indexer.run import Run

COLUMNS = ("key", "vector_key", "header", "text", "tokens")
_OUTAGE = 3
"""Requests in a row that outlasted their retries, after which no more are sent."""
_SMALLEST_BATCH = 16


@dataclass(frozen=True, slots=True)
class _Input:
    key: str
    text: str
    tokens: int
    source: str


class Embedding:
    """A chunking is marked as embedded in the transaction that makes its last vector current."""

    def __init__(self, run: Run, sources: Mapping[str, str]) -> None:
        """`sources` gives the source of each chunk key, which its cost is booked to."""
        self._run, self._sources, self._embedder = run, sources, run.embedder
        self._threads = ThreadPoolExecutor(self._embedder.concurrency, "groundkit-embed")
        self.under_way: dict[Future[str], list[_Input]] = {}
        self.elsewhere: dict[str, _Input] = {}
        """Inputs that another run has claimed."""
        self.asked = self.answered = 0
        self._lacking: dict[str, int] = {}
        self._wanted_by: dict[str, list[str]] = defaultdict(list)
        self._failures_in_a_row = 0
        self._gave_up = False
        self._bound_to: int | None = None

    def add(self, chunks: pl.DataFrame) -> None:
        """Take on whole chunkings."""
        new = {}
        distinct = chunks.unique(("key", "vector_key"), maintain_order=True)
        enriched = pl.concat_str("header", "text", separator="\n")
        for chunking, key, text, tokens in distinct.select("key", "vector_key", enriched, "tokens").iter_rows():
            if key not in self._wanted_by:
                new[key] = _Input(key, text, tokens, self._sources[chunking])
            self._wanted_by[key].append(chunking)
            self._lacking[chunking] = self._lacking.get(chunking, 0) + 1
        self.asked += len(new)
        self._claim(new)

    def collect(self) -> None:
        """Make the replies that have arrived current, and only then raise what has to stop the run."""
        stored: dict[str, str] = {}
        rejected: dict[str, str] = {}
        abandoned: list[str] = []
        fatal: Exception | None = None
        for future in [future for future in self.under_way if future.done()]:
            inputs = self.under_way.pop(future)
            try:
                stored |= self._paid(inputs, future.result())
            except InputRejectedError as error:
                rejected |= self._narrow_down(inputs, error)
            except PassingError as fault:
                abandoned += [item.key for item in inputs]
                self._leave_pending(fault)
            except Exception as error:
                fatal = fatal or error
        if stored or rejected or abandoned:
            with self._run.manifest.transaction() as manifest:
                claims.store(manifest, stored)
                self._finish(manifest, stored)
                failed = [(chunking, why) for key, why in rejected.items() for chunking in self._wanted_by.pop(key)]
                quarantine.add(manifest, [quarantine.Failure(chunking, "embed", why) for chunking, why in failed])
                claims.release(manifest, [*rejected, *abandoned])
        if fatal:
            raise fatal
        if self.elsewhere and not self.under_way:
            waiting, self.elsewhere = self.elsewhere, {}
            self._claim(waiting)

    def close(self, patience_s: float | None) -> None:
        """Send nothing more, and keep the replies that still arrive. Later ones are found by the next run."""
        self._embedder.stop()
        self._threads.shutdown(wait=False, cancel_futures=True)
        sent = [future for future in self.under_way if not future.cancelled()]
        done, late = wait(sent, patience_s)
        for future in done:
            if not future.exception():
                self._paid(self.under_way[future], future.result())
        if self.asked:
            with self._run.manifest.transaction() as manifest:
                self._finish(manifest, self._adopt(manifest, self._run.id) & self._wanted_by.keys())
                if not late:
                    claims.release_all(manifest, self._run.id)

    def _claim(self, inputs: dict[str, _Input]) -> None:
        if self._gave_up:
            return
        with self._run.manifest.transaction() as manifest:
            self._adopt_leftovers(manifest)
            claim = claims.claim(manifest, self._run.id, inputs)
            self._finish(manifest, inputs.keys() - claim.granted - claim.taken)
            binding = stored_binding(manifest)
        if binding and claim.granted:
            binding.require(self._run.keys.model.identity, checksum=self._embedder.checksum)
        self.elsewhere |= {key: inputs[key] for key in claim.taken}
        for batch in self._batches([item for key, item in inputs.items() if key in claim.granted]):
            self._send(batch)

    def _adopt_leftovers(self, manifest: Transaction) -> None:
        """A killed run leaves claims, and may leave vectors that the manifest has not heard of."""
        for other in claims.claimants(manifest):
            if other != self._run.id and self._run.has_ended(other):
                self._adopt(manifest, other)
                claims.release_all(manifest, other)

    def _adopt(self, manifest: Transaction, run: str) -> set[str]:
        """Make current whatever a run has written and the manifest lacks. Returns those keys."""
        known = set(manifest.column("SELECT DISTINCT file FROM vectors WHERE contains(file, ?)", run))
        unknown = set(self._run.files.vector_files_of(run)) - known
        files = {key: file for file in unknown for key in self._run.files.read_file(file, ["key"])["key"]}
        claims.store(manifest, files)
        return set(files)

    def _batches(self, inputs: Sequence[_Input]) -> Iterator[list[_Input]]:
        most = self._embedder.batch_inputs
        if not self.under_way:  # Share a small job among the idle threads.
            most = min(most, max(_SMALLEST_BATCH, math.ceil(len(inputs) / self._embedder.concurrency)))
        batch: list[_Input] = []
        tokens = 0
        for item in inputs:
            if batch and (len(batch) == most or tokens + item.tokens > self._embedder.batch_tokens):
                yield batch
                batch, tokens = [], 0
            batch.append(item)
            tokens += item.tokens
        if batch:
            yield batch

    def _send(self, inputs: list[_Input]) -> None:
        self.under_way[self._threads.submit(self._embed_and_write, inputs)] = inputs

    def _embed_and_write(self, inputs: list[_Input]) -> str:
        try:
            vectors = self._embedder.embed([item.text for item in inputs])
            if (dimensions := vectors.shape[1]) != self._bound_to:
                with self._run.manifest.transaction() as manifest:
                    bind(manifest, Binding(self._run.keys.model.identity, dimensions, self._embedder.checksum))
                self._bound_to = dimensions
            return self._run.files.write_vectors(self._run.id, [item.key for item in inputs], vectors)
        except (InputRejectedError, PassingError):
            raise
        except Exception:
            self._embedder.stop()  # The requests that wait would be paid for and lost in the same way.
            raise

    def _paid(self, inputs: list[_Input], file: str) -> dict[str, str]:
        self._failures_in_a_row = 0
        for item in inputs:
            self._run.counts[item.source, "chunks_embedded"] += 1
            self._run.counts[item.source, "tokens_embedded"] += item.tokens
        return {item.key: file for item in inputs}

    def _narrow_down(self, inputs: list[_Input], error: InputRejectedError) -> dict[str, str]:
        if len(inputs) == 1:
            return {inputs[0].key: f"a chunk could not be embedded: {error}"}
        self._send(inputs[: len(inputs) // 2])
        self._send(inputs[len(inputs) // 2 :])
        return {}

    def _leave_pending(self, fault: PassingError) -> None:
        if self._gave_up:
            return
        self._run.faults.append(str(fault))
        self._failures_in_a_row += 1
        if self._failures_in_a_row == _OUTAGE:
            self._gave_up = True
            self._embedder.stop()

    def _finish(self, manifest: Transaction, keys: Collection[str]) -> None:
        self.answered += len(keys)
        whole = []
        for key in keys:
            for chunking in self._wanted_by.pop(key):
                self._lacking[chunking] -= 1
                if not self._lacking[chunking]:
                    whole.append(chunking)
        if whole:
            manifest.rows(f"UPDATE chunkings SET embedded = true WHERE key IN {AMONG}", whole)

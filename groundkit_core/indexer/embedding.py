"""The embed stage: claim each text that has no vector, pay for it once, and store the reply as it arrives."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from groundkit_core.collection import claims, quarantine
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.claims import Cost
from groundkit_core.collection.documents import Document
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.embedding.embedder import open_embedder
from groundkit_core.errors import GroundkitError, PassingError
from groundkit_core.grouping import bounded
from groundkit_core.hosted import InputRejectedError
from groundkit_core.indexer.leftovers import adopt, adopt_leftovers
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.sending import Input, Sending, Stored
from groundkit_core.indexer.spending import claim_within_budget, count_paid, token_price
from groundkit_core.indexer.storing import VectorWriter

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("key", "vector_key", "header", "text", "tokens")
_OUTAGE = 3
"""Requests in a row that outlasted their retries, after which no more are sent."""


class Embedding:
    """A chunking is marked as embedded in the transaction that makes its last vector current."""

    def __init__(self, run: Run, holders: Mapping[str, Document]) -> None:
        """`holders` gives a document for each chunk key, which its cost is booked to."""
        self._run, self._holders, self._embedder = run, holders, open_embedder(run.settings)
        self._price = token_price(run.settings) or 0
        self.sending = Sending(self._embedder, self._embed_and_write)
        self.elsewhere: dict[str, Input] = {}
        """Inputs that another run has claimed."""
        self.asked = self.answered = 0
        self._for_a_job: list[Input] = []
        self._lacking: dict[str, int] = {}
        self._wanted_by: dict[str, list[str]] = defaultdict(list)
        self._failures_in_a_row, self._is_down = 0, False
        self._writer = VectorWriter(run, self._embedder)

    def load(self) -> None:
        """Get ready for the first request. A fault in that is left for the request to meet."""
        with contextlib.suppress(GroundkitError):
            self._embedder.load()

    def add(self, chunks: "pl.DataFrame") -> None:
        """Take on whole chunkings."""
        new = {}
        distinct = chunks.unique(("key", "vector_key"), maintain_order=True).select(COLUMNS)
        for chunking, key, header, text, tokens in distinct.iter_rows():
            holder = self._holders[chunking]
            if key in self._wanted_by:
                self._run.count(holder, "tokens_reused", tokens)
            else:
                cost = Cost(key, holder.source, str(holder.format), tokens, tokens * self._price)
                new[key] = Input(cost, f"{header}\n{text}")
            self._wanted_by[key].append(chunking)
            self._lacking[chunking] = self._lacking.get(chunking, 0) + 1
        self.asked += len(new)
        self._claim(new)

    def hand_over(self, everything: bool = True) -> None:
        """Submit what has been gathered for the Batch API: all of it, or as many full jobs as it makes."""
        if not self._for_a_job:
            return
        from groundkit_core.embedding.batch_api import MOST_INPUTS, MOST_TOKENS
        from groundkit_core.indexer import backfill

        jobs = list(bounded(self._for_a_job, lambda item: item.cost.tokens, MOST_TOKENS, MOST_INPUTS))
        self._for_a_job = [] if everything else jobs.pop()
        try:
            for job in jobs:
                backfill.submit(self._run, {item.key: item.text for item in job})
        except PassingError as fault:
            self._run.faults.append(str(fault))
            self._run.may_embed, self._for_a_job = False, []

    def collect(self) -> None:
        """Make the replies that have arrived current, and only then raise what has to stop the run."""
        stored: dict[str, str] = {}
        rejected: dict[str, str] = {}
        abandoned: list[str] = []
        fatal: BaseException | None = None
        for inputs, outcome in self.sending.take():
            if isinstance(outcome, Stored):
                stored |= self._paid(inputs, outcome)
            elif isinstance(outcome, InputRejectedError):
                rejected[inputs[0].key] = f"a chunk could not be embedded: {outcome}"
            elif isinstance(outcome, PassingError):
                abandoned += [item.key for item in inputs]
                self._leave_pending(outcome)
            else:
                fatal = fatal or outcome
        if stored or rejected or abandoned:
            with self._run.manifest.transaction() as manifest:
                claims.store(manifest, stored)
                self._finish(manifest, stored)
                failed = [(chunking, why) for key, why in rejected.items() for chunking in self._wanted_by.pop(key)]
                quarantine.add(manifest, [quarantine.Failure(chunking, "embed", why) for chunking, why in failed])
                claims.release(manifest, [*rejected, *abandoned])
        if fatal:
            raise fatal
        if self.elsewhere and not self.sending.unanswered:
            waiting, self.elsewhere = self.elsewhere, {}
            self._claim(waiting)

    def close(self, patience_s: float | None) -> None:
        """Send nothing more, and keep the replies that still arrive. Later ones are found by the next run."""
        self.sending.stop()
        is_over = self.sending.wait(patience_s)
        for inputs, outcome in self.sending.take():
            if isinstance(outcome, Stored):
                self._paid(inputs, outcome)
        if self.asked:
            with self._run.manifest.transaction() as manifest:
                self._finish(manifest, adopt(self._run, manifest, self._run.id) & self._wanted_by.keys())
                if is_over:
                    claims.release_all(manifest, self._run.id)

    def _claim(self, inputs: dict[str, Input]) -> None:
        run = self._run
        with run.manifest.transaction() as manifest:
            self.sending.is_wary |= adopt_leftovers(run, manifest)
            known = claims.vector_files(manifest, inputs)
            self._finish(manifest, known)
            costs = [item.cost for key, item in inputs.items() if key not in known and run.may_embed]
            claim = claim_within_budget(run, manifest, "embed", costs)
            binding = stored_binding(manifest, run.role)
        for key in known:
            run.count(inputs[key].cost, "tokens_reused", inputs[key].cost.tokens)
        if binding and claim.granted:
            binding.require(run.keys.model.identity, checksum=self._embedder.checksum)
        run.may_embed &= not claim.unaffordable
        self.elsewhere |= {key: inputs[key] for key in claim.taken}
        granted = [item for key, item in inputs.items() if key in claim.granted]
        if run.settings.batch_api:
            self._for_a_job += granted
            self.hand_over(everything=False)
        else:
            self.sending.put(granted)

    def _embed_and_write(self, inputs: list[Input]) -> Stored:
        started = time.monotonic()
        vectors = self._embedder.embed([item.text for item in inputs])
        return Stored(self._writer.write([item.key for item in inputs], vectors), time.monotonic() - started)

    def _paid(self, inputs: list[Input], stored: Stored) -> dict[str, str]:
        self._failures_in_a_row = 0
        for item in inputs:
            count_paid(self._run, item.cost)
            self._run.count(item.cost, "embed_seconds", stored.seconds / len(inputs))
        return {item.key: stored.file for item in inputs}

    def _leave_pending(self, fault: PassingError) -> None:
        if self._is_down:
            return
        self._run.faults.append(str(fault))
        self._failures_in_a_row += 1
        if self._failures_in_a_row == _OUTAGE:
            self._is_down, self._run.may_embed = True, False
            self.sending.stop()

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

"""The `Indexer` of an orchestrator, which takes one batch at a time through the stages."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from groundkit_core.collection import batches
from groundkit_core.collection.manifest import utc_now
from groundkit_core.fingerprint import fingerprint
from groundkit_core.indexer.advancing import advance
from groundkit_core.indexer.indexer import Indexer
from groundkit_core.indexer.recording import rekey
from groundkit_core.indexer.stages import Stage
from groundkit_core.indexer.summary import Summary, summarize
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    from groundkit_core.workers.parcels import FileStore


class BatchIndexer(Indexer):
    def __init__(self, collection: str | Path | None = None, spent: float = 0) -> None:
        """`spent` is what earlier stages of the orchestrator's run have paid, which counts against `run_budget`."""
        super().__init__(collection)
        self._spent = spent

    def allowance(self) -> str:
        """Changes when a budget does, and with the day."""
        settings = self.settings
        return fingerprint(settings.run_budget, settings.day_budget, settings.vision_calls, str(utc_now().date()))

    def hand_out(self, batch: str, store: "FileStore") -> list[str]:
        """Put the files that need parsing into the store, and return the parcels for `workers.parcels.answer`."""
        from groundkit_core.indexer import dispatching

        with self._run("dispatch") as (run, _):
            rekey(run, batch)
            return dispatching.hand_out(run, store, batch)

    def take_back(self, batch: str, store: "FileStore") -> Summary:
        """`parse`, after storing what the workers have parsed."""
        from groundkit_core.indexer import dispatching

        with self._run("parse") as (run, since):
            dispatching.take_back(run, store, batch)
            advance(run, list(run.settings.sources), Stage.PARSE, batch)
            return summarize(run, run.settings.sources, since, batch)

    def sweep(self, store: "FileStore", busy: Collection[str]) -> int:
        """Remove the parcels that failed runs have left, and return how many there were."""
        from groundkit_core.indexer import dispatching

        with self._upkeep(None) as run:
            return dispatching.sweep(run, store, busy)

    def regroup(self, busy: Collection[str]) -> set[str]:
        """Retire dead batches and merge small ones, except those that are `busy`. Returns all batches there are."""
        with self._upkeep(None) as run, run.manifest.transaction() as manifest:
            batches.regroup(manifest, busy)
            return batches.keys(manifest)

    def reparse(self, quarantined: Iterable[tuple[str, str]]) -> list[Summary]:
        """Like `replay`, but it stops after parsing the batches that this gives work. It pays for nothing."""
        before = self.discover().batches
        sources = self._release(quarantined)
        return [self.parse(batch) for batch in self.discover(sources=sources).batches if batch not in before]

    def _open(self) -> tuple[Settings, int]:
        settings, revision = super()._open()
        if settings.run_budget is not None:
            settings = settings.model_copy(update={"run_budget": max(settings.run_budget - self._spent, 0)})
        return settings, revision

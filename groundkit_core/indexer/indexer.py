"""The `Indexer` class."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundkit_core.collection import amendments, documents, publication, quarantine
from groundkit_core.collection.binding import require_model
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.embedding.model import Model
from groundkit_core.errors import SettingsError
from groundkit_core.gates.amendments import Decision
from groundkit_core.indexer import publishing
from groundkit_core.indexer.advancing import advance, advance_reviewed, count_skipped
from groundkit_core.indexer.discovery import Discovery, TooMuchToReadError, is_as_listed
from groundkit_core.indexer.keys import Keys
from groundkit_core.indexer.pending import Pending, pending, unattended, working_on
from groundkit_core.indexer.recording import record_listing, rekey
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.sourcing import Sourcing
from groundkit_core.indexer.spending import require_prices
from groundkit_core.indexer.stages import Stage
from groundkit_core.indexer.summary import Summary, summarize
from groundkit_core.progress import Watcher, unwatched
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    from groundkit_core.indexer.collecting import Collected
    from groundkit_core.indexer.forgetting import Erasure
    from groundkit_core.indexer.migration import Migration
    from groundkit_core.indexer.planning import Plan
    from groundkit_core.indexer.verifying import Verification
    from groundkit_core.retrieval.catalog import DocumentRecord


class Indexer:
    """Keeps a collection equal to its sources, and is the only thing that writes to one.

    Nothing costly or billable runs before content has been fingerprinted and compared with what is stored. That is
    why it calls the parser and the chunker itself, and never through `IngestionPipeline`, which has no such gate.

    `sync` overlaps all stages. `discover`, `parse`, `chunk`, `embed` and `publish` run one each, for an orchestrator,
    and leave the same collection. Keyword arguments are settings, which the collection remembers.
    """

    def __init__(self, collection: str | Path | None = None, *, watcher: Watcher = unwatched, **settings: Any) -> None:
        self._folder, self._watcher = Folder(collection), watcher
        self._sourcing = Sourcing(self._folder, settings)
        Model.of(self.settings)

    @property
    def collection(self) -> Path:
        return self._folder.path

    @property
    def settings(self) -> Settings:
        return self._sourcing.settings

    def stage_versions(self) -> dict[str, str]:
        """For each stage, a fingerprint of its settings and its code."""
        return Keys(self.settings, self._folder).versions()

    def add_source(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
    ) -> str:
        """Remember a folder or a file, and return its name. A known name with a new path moves that source.

        Patterns that are not given stay as they were.
        """
        self._check_binding()
        return self._sourcing.add([path], name, {"include": include, "exclude": exclude})[0]

    def add_sources(
        self, paths: Sequence[str | Path], *, include: Sequence[str] | None = None, exclude: Sequence[str] | None = None
    ) -> list[str]:
        """The same for many at once. If one is refused, none is added."""
        if not paths:
            return []
        self._check_binding()
        return self._sourcing.add(paths, None, {"include": include, "exclude": exclude})

    def drop_source(self, name: str) -> Summary:
        """Take a source's documents out of the collection, and forget it. Its results stay cached."""
        self._folder.require()
        with self._run("drop") as (run, since):
            names = _select(run, [name])
            if run.settings.sources[name].path == self._folder.uploads:
                raise SettingsError("The collection holds the only copy of uploads, so delete them one by one.")
            with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
                record_listing(run, manifest, {name: documents.of_source(manifest, name)}, {name: {}})
                self._sourcing.forget(names)
            publishing.publish(run)
            return summarize(run, names, since)

    def remember_settings(self) -> Settings:
        """Store the settings now, as every run does when it starts."""
        return self._open()[0]

    def sync(self, *paths: str | Path, sources: Iterable[str] = (), confirm_deletes: bool = False) -> Summary:
        """Bring the collection up to date with `paths` and the named `sources`, or with every source it knows.

        Raises `SetupError` when the run has to stop. What was finished by then is kept, and is searchable.
        """
        names = [*self.add_sources(paths), *sources]
        with self._run("sync") as (run, since):
            names = _select(run, names)
            with working_on(run, names):
                self._discover(Discovery(run, confirm_deletes), names)
                count_skipped(run, names)
                with publishing.even_if_stopped(run):
                    advance(run, names, Stage.ALL)
            return summarize(run, names, since)

    def plan(
        self,
        *paths: str | Path,
        name: str | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        confirm_deletes: bool = False,
    ) -> "Plan":
        """What `sync` would do and cost with these sources and settings, neither of which is remembered."""
        from groundkit_core.indexer.planning import plan

        settings = self.settings
        named = self._sourcing.named(paths, name, {"include": include, "exclude": exclude}, settings.sources)
        settings = settings.model_copy(update={"sources": settings.sources | named})
        _require_sources(self._folder, settings)
        self._folder.make()
        with Run(self._folder, settings, self._watcher).recorded("plan") as run:
            return plan(run, _select(run, list(named)), confirm_deletes)

    def discover(self, *, sources: Sequence[str] = (), confirm_deletes: bool = False, glance: bool = False) -> Pending:
        """List the named `sources` or all, and put the content that lacks a result into batches.

        With `glance` it returns within seconds or raises `PassingError`, and leaves files that are being written.
        """
        with self._run(None if glance else "discover") as (run, _):
            names = _select(run, sources)
            names = unattended(run, names) if glance else names
            try:
                self._discover(Discovery(run, confirm_deletes, glance), names)
            except TooMuchToReadError:
                return pending(run, names, is_unread=True)
            return pending(run, names, is_unread=False)

    def members(self, batch: str) -> list["DocumentRecord"]:
        """Check the files of a batch against the disk, and return the documents that hold its content now."""
        from groundkit_core.retrieval.catalog import Catalog

        with self._run(None) as (run, _), run.manifest.transaction() as manifest:
            listed = documents.of_batch(manifest, batch)
            outdated = {document.source for document in listed if not is_as_listed(run, document)}
        if outdated:
            with self._run("discover") as (run, _):
                Discovery(run).update(sorted(outdated))
        return Catalog(self.collection).documents(batch=batch)

    def parse(self, batch: str | None = None) -> Summary:
        """Parse what has no parsed document, in one batch or in all."""
        return self._stage("parse", Stage.PARSE, batch)

    def chunk(self, batch: str | None = None) -> Summary:
        """Ask the vision model what there is to ask; then gate, chunk and validate what has no chunks."""
        return self._stage("chunk", Stage.VISION | Stage.CHUNK, batch)

    def embed(self, batch: str | None = None) -> Summary:
        """Embed the chunks whose exact text has no vector."""
        return self._stage("embed", Stage.EMBED, batch)

    def publish(self, batch: str | None = None) -> Summary:
        """Serve all that is ready and withdraw all that is gone. `batch` narrows only the summary."""
        with self._run("publish") as (run, since):
            publishing.publish(run)
            return summarize(run, run.settings.sources, since, batch)

    def replay(self, quarantined: Iterable[tuple[str, str]]) -> Summary:
        """Try documents again, each given as its source's name and its path."""
        return self.sync(sources=self._release(quarantined))

    def decide(self, decisions: Sequence[Decision], reviewer: str, when: datetime | None = None) -> int:
        """Store reviewers' decisions, and return how many are new. `apply_decisions` or any sync gives them effect.

        Of two on the same item the later stands, by `when`, which is in UTC and has no zone.
        """
        self._folder.require()
        with Manifest(self._folder).transaction() as manifest:
            return amendments.decide(manifest, decisions, reviewer, when or utc_now())

    def undo(self, items: Sequence[str]) -> int:
        """Withdraw the decisions on these review items, and return how many had one."""
        self._folder.require()
        with Manifest(self._folder).transaction() as manifest:
            return amendments.undo(manifest, items)

    def apply_decisions(self) -> Summary:
        """Chunk, embed and publish what decisions have changed, without listing the sources."""
        with self._run("review") as (run, since):
            rekey(run)
            with publishing.even_if_stopped(run):
                advance_reviewed(run, names := _select(run, []))
            return summarize(run, names, since)

    def migrate(self) -> "Migration":
        """Move the collection to the model that the settings name. Searches use the old one until all is ready."""
        from groundkit_core.indexer.migration import migrate

        self._folder.require()
        require_prices(settings := self.settings)
        with Run(self._folder, settings, self._watcher, role="next").recorded("migrate") as run:
            return migrate(run, remember=self.remember_settings)

    def verify(self, repair: bool = False) -> "Verification":
        """Check the manifest, the files and the sinks against each other. A repair calls no paid API."""
        from groundkit_core.indexer.verifying import verify

        with self._upkeep("repair" if repair else None) as run:
            return verify(run, repair)

    def collect_garbage(self, keep_days: float = 0) -> "Collected":
        """Free the results that no document has needed within `keep_days`. Other runs may go on meanwhile."""
        from groundkit_core.indexer.collecting import collect_garbage

        with self._upkeep("gc", frees=True) as run:
            return collect_garbage(run, keep_days)

    def forget(self, named: Sequence[tuple[str, str]]) -> "Erasure":
        """Erase every version of these documents, each given as its source's name and its path, and keep them out."""
        from groundkit_core.indexer.forgetting import forget

        with self._upkeep("forget", frees=True) as run:
            return forget(run, named)

    def readmit(self, named: Sequence[tuple[str, str]]) -> None:
        """Let the next sync read forgotten documents again."""
        from groundkit_core.indexer.forgetting import readmit

        with self._upkeep(None) as run:
            readmit(run, named)

    def _release(self, quarantined: Iterable[tuple[str, str]]) -> list[str]:
        self._folder.require()
        named = list(quarantined)
        with Manifest(self._folder).transaction() as manifest:
            for name in (sources := list(dict(named))):
                quarantine.release(manifest, name, [path for source, path in named if source == name])
        return sources

    @contextlib.contextmanager
    def _upkeep(self, operation: str | None, frees: bool = False) -> Iterator[Run]:
        self._folder.require()
        with self._folder.lock("garbage") if frees else contextlib.nullcontext(), self._run(operation) as (run, _):
            yield run

    def _stage(self, operation: str, stages: Stage, batch: str | None) -> Summary:
        with self._run(operation) as (run, since):
            rekey(run, batch)  # The settings may have changed since these documents were listed.
            advance(run, names := _select(run, []), stages, batch)
            return summarize(run, names, since, batch)

    def _discover(self, discovery: Discovery, names: list[str]) -> None:
        discovery.update(names)
        if discovery.confirm_deletes:
            self._sourcing.forget_missing(names)

    def _check_binding(self) -> int:
        """Raise before anything is remembered if the settings name another model. Returns the revision."""
        if not self._folder.exists():
            return 0
        with Manifest(self._folder).transaction() as manifest:
            require_model(manifest, Model.of(self.settings).identity)
            return publication.revision(manifest)

    def _open(self) -> tuple[Settings, int]:
        _require_sources(self._folder, settings := self.settings)
        require_prices(settings)
        revision = self._check_binding()
        return self._folder.remember(self._sourcing.flags), revision

    @contextlib.contextmanager
    def _run(self, operation: str | None) -> Iterator[tuple[Run, int]]:
        settings, revision = self._open()
        with Run(self._folder, settings, self._watcher).recorded(operation) as run:
            yield run, revision


def _select(run: Run, names: Sequence[str]) -> list[str]:
    if unknown := set(names) - set(run.settings.sources):
        raise SettingsError(f"The collection has no source named `{min(unknown)}`.")
    return list(dict.fromkeys(names or run.settings.sources))


def _require_sources(folder: Folder, settings: Settings) -> None:
    if not (folder.exists() or settings.sources):
        raise SettingsError("There is no source yet. Name a folder or a file, as in `groundkit ingest docs`.")

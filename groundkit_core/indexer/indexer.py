"""The `Indexer` class."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from groundkit_core.collection import batches, documents, publication, quarantine
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.folder import Folder, Sources
from groundkit_core.collection.manifest import Manifest
from groundkit_core.embedding.model import Model
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.indexer import publishing
from groundkit_core.indexer.discovery import Discovery, TooMuchToReadError, is_as_listed
from groundkit_core.indexer.keys import Keys
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage
from groundkit_core.indexer.summary import Summary, summarize
from groundkit_core.progress import Watcher, unwatched
from groundkit_core.settings import Given, Settings, Source, absolute, overlay
from groundkit_core.sinks.currency import index_is_current
from groundkit_core.sources.naming import names_for

if TYPE_CHECKING:
    from groundkit_core.retrieval.catalog import DocumentRecord

_MOST_LOCKS = 64
"""Each is an open file, and a shell's wildcard can name thousands of sources."""


@dataclass(frozen=True, slots=True)
class Pending:
    """What the collection still needs after a look at its sources."""

    batches: tuple[str, ...]
    """Those with content that lacks a result."""
    reconciling: bool
    """Whether `discover` and `publish` have work: deletes, renames, copies, or files too large to glance at."""
    urgent: bool
    """Whether that should not wait for the batches, because it takes a document out or finds more batches."""


class Indexer:
    """Keeps a collection equal to its sources, and is the only thing that writes to one.

    Nothing costly or billable runs before content has been fingerprinted and compared with what is stored. That is
    why it calls the parser and the chunker itself, and never through `IngestionPipeline`, which has no such gate.

    `sync` overlaps all stages. `discover`, `parse`, `chunk`, `embed` and `publish` run one each, for an orchestrator,
    and leave the same collection. Keyword arguments are settings, which the collection remembers.
    """

    def __init__(self, collection: str | Path | None = None, *, watcher: Watcher = unwatched, **settings: Any) -> None:
        self._folder, self._watcher, self._given = Folder(collection), watcher, settings
        self._added: Sources = {}
        Model.of(self.settings)

    @property
    def collection(self) -> Path:
        return self._folder.path

    @property
    def settings(self) -> Settings:
        return self._folder.settings(self._flags)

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
        return self._add([path], name, {"include": include, "exclude": exclude})[0]

    def add_sources(
        self, paths: Sequence[str | Path], *, include: Sequence[str] | None = None, exclude: Sequence[str] | None = None
    ) -> list[str]:
        """The same for many at once. If one is refused, none is added."""
        return self._add(paths, None, {"include": include, "exclude": exclude}) if paths else []

    def drop_source(self, name: str) -> Summary:
        """Take a source's documents out of the collection, and forget it. Its results stay cached."""
        self._folder.require()
        with self._run("drop") as (run, since):
            names = _select(run, [name])
            if run.settings.sources[name].path == self._folder.uploads:
                raise SettingsError("The collection holds the only copy of uploads, so delete them one by one.")
            with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
                manifest.rows("DELETE FROM documents WHERE source = ?", name)
                self._forget(names)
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
            with _working_on(run, names):
                self._discover(Discovery(run, confirm_deletes), names)
                try:
                    _advance(run, names, Stage.ALL)
                except SetupError:
                    with contextlib.suppress(SetupError, OSError):
                        publishing.publish(run)
                    raise
                publishing.publish(run)
            return summarize(run, names, since)

    def discover(self, *, sources: Sequence[str] = (), confirm_deletes: bool = False, glance: bool = False) -> Pending:
        """List the named `sources` or all, and put the content that lacks a result into batches.

        With `glance` it returns within seconds or raises `PassingError`, and leaves files that are being written.
        """
        with self._run(None if glance else "discover") as (run, _):
            names = _select(run, sources)
            if glance:  # What a sync is working on needs no other run.
                names = [name for name in names if not self._folder.is_locked(_sync_lock(name))]
            try:
                self._discover(Discovery(run, confirm_deletes, glance), names)
                is_unread = False
            except TooMuchToReadError:
                is_unread = True
            with run.manifest.transaction() as manifest:
                batches.assign(manifest)
                is_urgent = is_unread or publication.is_due(manifest, withdrawals=True)
                is_behind = bool(names) and not index_is_current(self._folder, manifest, run.settings.language)
                return Pending(tuple(batches.waiting(manifest, names)), is_urgent or is_behind, is_urgent)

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
        return self._stage(Stage.PARSE, batch)

    def chunk(self, batch: str | None = None) -> Summary:
        """Gate, chunk and validate what is parsed and has no chunks."""
        return self._stage(Stage.CHUNK, batch)

    def embed(self, batch: str | None = None) -> Summary:
        """Embed the chunks whose exact text has no vector."""
        return self._stage(Stage.EMBED, batch)

    def publish(self, batch: str | None = None) -> Summary:
        """Serve all that is ready and withdraw all that is gone. `batch` narrows only the summary."""
        with self._run("publish") as (run, since):
            publishing.publish(run)
            return summarize(run, run.settings.sources, since, batch)

    def replay(self, quarantined: Iterable[tuple[str, str]]) -> Summary:
        """Try documents again, each given as its source's name and its path."""
        by_source: dict[str, list[str]] = {}
        for source, path in quarantined:
            by_source.setdefault(source, []).append(path)
        self._folder.require()
        with Manifest(self._folder).transaction() as manifest:
            for source, paths in by_source.items():
                quarantine.release(manifest, source, paths)
        return self.sync(sources=by_source)

    def _stage(self, stage: Stage, batch: str | None) -> Summary:
        with self._run(str(stage.name).lower()) as (run, since):
            names = _select(run, [])
            with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
                # The settings may have changed since these documents were listed.
                listed = documents.of_batch(manifest, batch)
                documents.replace(manifest, [new for old in listed if (new := run.keys.applied_to(old)) != old])
            _advance(run, names, stage, batch)
            return summarize(run, names, since, batch)

    def _add(self, paths: Sequence[str | Path], name: str | None, patterns: dict[str, Any]) -> list[str]:
        locations, places = list(map(absolute, paths)), {source.path for source in self.settings.sources.values()}
        for path, location in zip(paths, locations, strict=True):
            if not location.exists() and location not in places:
                raise SetupError(f"{path} does not exist.")
            if location.resolve().is_relative_to(self.collection) and location != self._folder.uploads:
                raise SettingsError(f"{path} is within the collection. Give the collection its own folder with -c.")
        given = {key: value for key, value in patterns.items() if value is not None}
        added: Sources = {}

        def add(known: Sources) -> Sources:
            for chosen, location in zip([name] if name else names_for(locations, known), locations, strict=True):
                earlier = known[chosen].model_dump() if chosen in known else {}
                added[chosen] = Source.model_validate(earlier | given | {"path": location})
            return known | added

        self._check_binding()
        self._folder.remember(self._flags, add)
        filed = Given.read(self._given, self.collection).values.get("sources", {})
        self._added |= {chosen: source for chosen, source in added.items() if chosen in filed}
        return list(added)

    def _discover(self, discovery: Discovery, names: list[str]) -> None:
        discovery.update(names)
        if discovery.confirm_deletes:
            self._forget([name for name in names if not discovery.run.settings.sources[name].path.exists()])

    @property
    def _flags(self) -> dict[str, Any]:
        """A source added through this object outranks its entry in the settings file, as other arguments do."""
        return overlay(self._given, {"sources": self._added})

    def _forget(self, names: list[str]) -> None:
        self._added = {name: source for name, source in self._added.items() if name not in names}
        self._folder.remember(self._flags, lambda known: {n: source for n, source in known.items() if n not in names})

    def _check_binding(self) -> int:
        """Raise before anything is remembered if the settings name another model. Returns the revision."""
        if not self._folder.exists():
            return 0
        with Manifest(self._folder).transaction() as manifest:
            if binding := stored_binding(manifest):
                binding.require(Model.of(self.settings).identity)
            return publication.revision(manifest)

    def _open(self) -> tuple[Settings, int]:
        if not (self._folder.exists() or self.settings.sources):
            raise SettingsError("There is no source yet. Name a folder or a file, as in `groundkit ingest docs`.")
        revision = self._check_binding()
        return self._folder.remember(self._flags), revision

    @contextlib.contextmanager
    def _run(self, operation: str | None) -> Iterator[tuple[Run, int]]:
        settings, revision = self._open()
        with Run(self._folder, settings, self._watcher).recorded(operation) as run:
            yield run, revision


def _select(run: Run, names: Sequence[str]) -> list[str]:
    if unknown := set(names) - set(run.settings.sources):
        raise SettingsError(f"The collection has no source named `{min(unknown)}`.")
    return list(dict.fromkeys(names or run.settings.sources))


def _sync_lock(source: str) -> str:
    return f"sync-{fingerprint(source)}"


def _working_on(run: Run, sources: list[str]) -> contextlib.ExitStack:
    """Tells a watcher to leave these sources alone. It keeps no other sync out."""
    held = contextlib.ExitStack()
    for source in sources[:_MOST_LOCKS]:
        with contextlib.suppress(Timeout):
            held.enter_context(run.folder.lock(_sync_lock(source)).acquire(blocking=False))
    return held


def _advance(run: Run, sources: list[str], stages: Stage, batch: str | None = None) -> None:
    """The skip gate. Only content that it lets through reaches a parser, the chunker or the embedder."""
    with run.manifest.transaction() as manifest:
        if works := documents.waiting(manifest, sources, batch):
            batches.assign(manifest)
    if works:
        from groundkit_core.indexer.flow import Flow

        Flow(run, works, stages).complete()

"""The first stage: list the sources, fingerprint what may have changed, and update the map from paths to content."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from filelock import Timeout

from groundkit_core.collection import documents, quarantine
from groundkit_core.collection.documents import Document, Obstacle
from groundkit_core.collection.forgotten import Forgotten
from groundkit_core.collection.originals import prune_spool
from groundkit_core.errors import DocumentError, MassDeleteError, PassingError
from groundkit_core.indexer.delete_guard import ADVICE, check_losses
from groundkit_core.indexer.recording import BySource, note_listed, record_listing
from groundkit_core.indexer.run import Run
from groundkit_core.parsing.formats import CONTAINERS
from groundkit_core.progress import Progress
from groundkit_core.sources.attachments import Attacher
from groundkit_core.sources.content import Content, WithheldError, identify, is_fresh, signature, unsupported_reason
from groundkit_core.sources.listing import File, Listing, SourceUnavailableError, discover_files, matcher

_GLANCE_BYTES = 256 << 20
_GLANCE_FILES = 2000
_GLANCE_WAIT_S = 5
_DOWNLOAD_COST = 10
"""Of an object, beside a local file."""

_Outcome = Content | Exception | None
_Reader = Callable[[Sequence[File]], Iterable[tuple[File, _Outcome]]]


class TooMuchToReadError(PassingError):
    """So much has changed that fingerprinting it needs a run of its own."""


@dataclass(frozen=True, slots=True)
class Discovery:
    run: Run
    confirm_deletes: bool = False
    glance: bool = False
    """For a watcher that must answer in seconds: leave files that are still being written, and refuse a long job."""

    def update(self, sources: Sequence[str]) -> None:
        """All or nothing. Listings take turns, so an older one can never overwrite a newer one."""
        with self._turn(), self.run.timed("discover"):
            current = self.run.folder.settings({}).sources
            before, after = self.survey([name for name in sources if name in current])  # One may have been dropped.
            with self.run.manifest.transaction() as manifest:
                record_listing(self.run, manifest, before, after)
                note_listed(manifest, after)
                quarantine.release_supplied(manifest, self.run.keys.state_of)
                prune_spool(self.run.folder, manifest, self.run.settings)

    def survey(self, sources: Sequence[str]) -> tuple[BySource, BySource]:
        """What the manifest knows of these sources, and what they hold now. Raises if too much is gone."""
        with self.run.manifest.transaction() as manifest:
            before = {name: documents.of_source(manifest, name) for name in sources}
            forgotten = Forgotten.read(manifest)
        after, empty_folders = {}, {}
        for name in sources:
            with self._listed(name, forgotten) as (listing, read):
                found = self._fingerprint(name, listing.files, before[name], read)
            after[name] = self._complete(name, listing, found, before[name], forgotten)
            empty_folders[name] = listing.empty_folders
        # An upload goes only when someone asks for that.
        roots = {name: self.run.settings.sources[name].path for name in sources}
        guarded = [name for name in sources if roots[name] != self.run.folder.uploads and not self.confirm_deletes]
        if shrunk := [name for name in guarded if not before[name].keys() <= after[name].keys()]:
            digests = {document.digest for found in after.values() for document in found.values()}
            for name in shrunk:
                check_losses(roots[name], before[name], after[name], digests, empty_folders[name])
        return before, after

    def _turn(self) -> contextlib.AbstractContextManager[object]:
        try:
            return self.run.folder.lock("discovery").acquire(timeout=_GLANCE_WAIT_S if self.glance else None)
        except Timeout:
            raise PassingError("another run is listing the sources") from None

    def _complete(
        self,
        source: str,
        listing: Listing,
        found: dict[str, Document],
        known: dict[str, Document],
        forgotten: Forgotten,
    ) -> dict[str, Document]:
        """Add to the files that were `found` their parts, what could not be read, and the user's attributes."""
        for obstacle, reasons in (
            (Obstacle.UNSUPPORTED, listing.passed_over),
            (Obstacle.UNREADABLE, listing.unreadable),
        ):
            found |= {path: Document(source, path, "", obstacle=obstacle, reason=why) for path, why in reasons.items()}
        if forgotten.paths:
            found = {path: forgotten.applied_to(document) for path, document in found.items()}

        # What could not be looked into stays as it was.
        unseen = [f"{path}!/" for path, document in found.items() if document.obstacle == Obstacle.UNREADABLE]
        unseen += [path for path in listing.unreadable if path.endswith("/")]
        if containers := [self.run.keys.with_parse_key(d) for d in found.values() if d.format in CONTAINERS]:
            from groundkit_core.indexer.unpacking import parts_of

            is_excluded = matcher(self._excluded(source))
            for container, parts in parts_of(self.run, containers):
                unseen += [f"{container.path}!/"] if parts is None else []
                _add(found, [forgotten.applied_to(part) for part in parts or () if not is_excluded(part.path)])
        if prefixes := tuple(unseen):
            _add(found, [d for path, d in known.items() if path.startswith(prefixes)])

        # Moving a file makes it look fresh. Until its new place has been read, the old one is not taken for deleted.
        if unsettled := {document.size for document in found.values() if not (document.digest or document.obstacle)}:
            moving = {
                d.file for d in known.values() if d.member is None and d.size in unsettled and d.path not in found
            }
            _add(found, [document for document in known.values() if document.digest and document.file in moving])

        attacher = Attacher(self.run.settings.attach, source)
        for path, document in found.items():
            if (attributes := attacher.attributes(path)) != document.attributes:
                found[path] = document._replace(attributes=attributes)
        return found

    def _excluded(self, source: str) -> tuple[str, ...]:
        return self.run.settings.sources[source].exclude + self.run.settings.exclude

    @contextlib.contextmanager
    def _listed(self, name: str, forgotten: Forgotten) -> Iterator[tuple[Listing, _Reader]]:
        """A source's listing, and what tells the content of its files within the block."""
        settings, source = self.run.settings, self.run.settings.sources[name]
        patterns = source.include or settings.include, self._excluded(name)
        read: _Reader = self._read_files
        with contextlib.ExitStack() as connected:
            try:
                if source.is_remote:
                    from groundkit_core.indexer.fetching import identify_objects
                    from groundkit_core.sources.remote import Remote

                    remote = connected.enter_context(Remote(source))
                    listing = remote.listing(*patterns)
                    read = functools.partial(identify_objects, self.run, name, remote, forgotten=forgotten)
                else:
                    listing = discover_files(source.path, *patterns)
            except SourceUnavailableError as error:
                if not self.confirm_deletes:
                    raise MassDeleteError(
                        f"Source `{name}`: {error} If it has moved, run `groundkit ingest NEW_PLACE --name {name}`. "
                        f"{ADVICE}"
                    ) from None
                listing = Listing()
            yield listing, read

    def _fingerprint(
        self, source: str, files: list[File], known: dict[str, Document], read: _Reader
    ) -> dict[str, Document]:
        found, unread = {}, []
        for file in files:
            old = known.get(file.path)
            if old and (old.signature == file.signature or old.signature == self._refusal(file)):
                found[file.path] = old
            elif not (self.glance and is_fresh(file.changed_ns)):
                unread.append(file)
            else:
                found[file.path] = old or Document(source, file.path, "", size=file.size)  # Pending till it settles.
        if not unread:
            return found
        if self.glance:
            costly = [file for file in unread if self._will_be_read(file, known.get(file.path))]
            _require_brief(costly, _DOWNLOAD_COST if self.run.settings.sources[source].is_remote else 1)
        # Decided before reading: a write during the read must not be hidden by how long the read took.
        fresh = {file.path for file in unread if is_fresh(file.changed_ns)}
        total, done = sum(file.size + 1 for file in unread), 0
        for count, (file, outcome) in enumerate(read(unread), 1):
            if not isinstance(outcome, FileNotFoundError):
                document = self._document(source, file, outcome, known.get(file.path))
                found[file.path] = document._replace(signature=None) if file.path in fresh else document
            done += file.size + 1
            self.run.watcher(Progress("fingerprint", count, len(unread), done / total))
        return found

    def _refusal(self, file: File) -> str:
        """The signature of a file that is too large, which holds only while the limit does."""
        return f"{file.signature}>{self.run.settings.max_file_mb}"

    def _will_be_read(self, file: File, old: Document | None) -> bool:
        """Unreadable files have no signature, so they come up on every listing."""
        was_unreadable = old is not None and old.obstacle == Obstacle.UNREADABLE
        return not was_unreadable and file.size <= self.run.settings.max_file_mb << 20

    def _read_files(self, files: Sequence[File]) -> Iterator[tuple[File, _Outcome]]:
        for file in files:
            outcome: _Outcome
            try:
                outcome = identify(file.location, self.run.settings.max_file_mb)
            except (OSError, DocumentError) as error:
                outcome = error
            yield file, outcome

    def _document(self, source: str, file: File, outcome: _Outcome, old: Document | None) -> Document:
        root = self.run.settings.sources[source].path
        within = file.location if isinstance(root, str) else file.location[len(str(root)) :].lstrip(os.sep)
        document = Document(source, file.path, quote(within, errors="surrogateescape"), size=file.size)
        if isinstance(outcome, Content):
            return document._replace(signature=file.signature, digest=outcome.digest, format=outcome.format)
        if outcome is None:
            reason = unsupported_reason(file.path)
            return document._replace(signature=file.signature, obstacle=Obstacle.UNSUPPORTED, reason=reason)
        if isinstance(outcome, DocumentError):
            return document._replace(signature=self._refusal(file), obstacle=Obstacle.REFUSED, reason=str(outcome))
        if isinstance(outcome, PassingError) and not isinstance(outcome, WithheldError):
            self.run.faults.append(str(outcome))
            if old is None or not (old.digest or old.obstacle):
                return document  # Pending.
        reason = f"the file cannot be read: {outcome.strerror}" if isinstance(outcome, OSError) else str(outcome)
        return document._replace(obstacle=Obstacle.UNREADABLE, reason=reason)


def _require_brief(files: list[File], cost: int) -> None:
    if len(files) * cost > _GLANCE_FILES or sum(file.size for file in files) * cost > _GLANCE_BYTES:
        raise TooMuchToReadError(f"{len(files):,} files have to be read")


def is_as_listed(run: Run, document: Document) -> bool:
    """Whether a document's file can be trusted to be unchanged, which a part's never can.

    An object is taken on trust: its bytes are checked when they are fetched, and the next listing finds any change.
    """
    if run.settings.sources[document.source].is_remote:
        return True
    try:
        return document.signature == signature(Path(run.origin(document).location).stat())
    except OSError:
        return False


def _add(found: dict[str, Document], more: list[Document]) -> None:
    """Add documents, except where a real file has the same path."""
    for document in more:
        found.setdefault(document.path, document)

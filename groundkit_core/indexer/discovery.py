"""The first stage: list the sources, fingerprint what may have changed, and update the map from paths to content."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from filelock import Timeout

from groundkit_core.collection import documents, quarantine
from groundkit_core.collection.documents import Document, Obstacle
from groundkit_core.collection.forgotten import Forgotten
from groundkit_core.errors import DocumentError, MassDeleteError, PassingError
from groundkit_core.indexer.delete_guard import ADVICE, check_losses
from groundkit_core.indexer.recording import BySource, note_listed, record_listing
from groundkit_core.indexer.run import Run
from groundkit_core.parsing.formats import CONTAINERS
from groundkit_core.progress import Progress
from groundkit_core.sources.attachments import Attacher
from groundkit_core.sources.content import identify, is_fresh, signature, unsupported_reason
from groundkit_core.sources.listing import File, Listing, SourceUnavailableError, discover_files, matcher

_GLANCE_BYTES = 256 << 20
_GLANCE_FILES = 2000
_GLANCE_WAIT_S = 5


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

    def survey(self, sources: Sequence[str]) -> tuple[BySource, BySource]:
        """What the manifest knows of these sources, and what they hold now. Raises if too much is gone."""
        with self.run.manifest.transaction() as manifest:
            before = {name: documents.of_source(manifest, name) for name in sources}
            forgotten = Forgotten.read(manifest)
        after = {name: self._survey(name, before[name], forgotten) for name in sources}
        if not self.confirm_deletes:
            digests = {document.digest for found in after.values() for document in found.values()}
            for name in sources:
                # An upload goes only when someone asks for that.
                if (root := self.run.settings.sources[name].path) != self.run.folder.uploads:
                    check_losses(root, before[name], after[name], digests)
        return before, after

    def _turn(self) -> AbstractContextManager[object]:
        try:
            return self.run.folder.lock("discovery").acquire(timeout=_GLANCE_WAIT_S if self.glance else None)
        except Timeout:
            raise PassingError("another run is listing the sources") from None

    def _survey(self, source: str, known: dict[str, Document], forgotten: Forgotten) -> dict[str, Document]:
        listing = self._list(source)
        found = self._fingerprint(source, listing.files, known)
        for obstacle, reasons in (
            (Obstacle.UNSUPPORTED, listing.passed_over),
            (Obstacle.UNREADABLE, listing.unreadable),
        ):
            found |= {path: Document(source, path, "", obstacle=obstacle, reason=why) for path, why in reasons.items()}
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

    def _list(self, name: str) -> Listing:
        settings, source = self.run.settings, self.run.settings.sources[name]
        try:
            return discover_files(source.path, source.include or settings.include, self._excluded(name))
        except SourceUnavailableError as error:
            if self.confirm_deletes:
                return Listing()
            raise MassDeleteError(
                f"Source `{name}`: {error} If it has moved, run `groundkit ingest NEW_PLACE --name {name}`. {ADVICE}"
            ) from None

    def _fingerprint(self, source: str, files: list[File], known: dict[str, Document]) -> dict[str, Document]:
        found, unread = {}, []
        for file in files:
            old = known.get(file.path)
            if old and old.signature == signature(file.stat):
                found[file.path] = old
            elif not (self.glance and is_fresh(file.stat)):
                unread.append(file)
            elif old:
                found[file.path] = old
            else:
                found[file.path] = Document(source, file.path, "", size=file.stat.st_size)  # Pending till it settles.
        total, done = sum(file.stat.st_size + 1 for file in unread), 0
        if self.glance:
            _require_brief([file for file in unread if self._will_be_read(file, known.get(file.path))])
        for count, file in enumerate(unread, 1):
            if document := self._identify(source, file):
                found[file.path] = document
            done += file.stat.st_size + 1
            self.run.watcher(Progress("fingerprint", count, len(unread), done / total))
        return found

    def _will_be_read(self, file: File, old: Document | None) -> bool:
        """Files that are refused have no signature, so they come up on every listing, but they cost nothing."""
        was_unreadable = old is not None and old.obstacle == Obstacle.UNREADABLE
        return not was_unreadable and file.stat.st_size <= self.run.settings.max_file_mb << 20

    def _identify(self, source: str, file: File) -> Document | None:
        root = self.run.settings.sources[source].path
        document = Document(source, file.path, quote(os.fsencode(file.location[len(str(root)) :]).lstrip(b"/\\")))
        # Decided before reading: a write during the read must not be hidden by how long the read took.
        trusted = None if is_fresh(file.stat) else signature(file.stat)
        try:
            content = identify(file.location, self.run.settings.max_file_mb)
        except FileNotFoundError:
            return None
        except OSError as error:
            return document._replace(obstacle=Obstacle.UNREADABLE, reason=f"the file cannot be read: {error.strerror}")
        except DocumentError as error:
            return document._replace(obstacle=Obstacle.REFUSED, reason=str(error), size=file.stat.st_size)
        document = document._replace(size=file.stat.st_size, signature=trusted)
        if content is None:
            return document._replace(obstacle=Obstacle.UNSUPPORTED, reason=unsupported_reason(file.path))
        return document._replace(digest=content.digest, format=content.format)


def _require_brief(files: list[File]) -> None:
    if len(files) > _GLANCE_FILES or sum(file.stat.st_size for file in files) > _GLANCE_BYTES:
        raise TooMuchToReadError(f"{len(files):,} files have to be read")


def is_as_listed(run: Run, document: Document) -> bool:
    """Whether a document's file can be trusted to be unchanged. A part has no signature, so it never can."""
    try:
        return document.signature == signature(Path(run.origin(document).location).stat())
    except OSError:
        return False


def _add(found: dict[str, Document], more: list[Document]) -> None:
    """Add documents, except where a real file has the same path."""
    for document in more:
        found.setdefault(document.path, document)

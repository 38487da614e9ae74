"""Downloading from the sources that are URLs: several objects at a time, and no more than the spool has room for."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from groundkit_core.collection.documents import Document
from groundkit_core.collection.forgotten import Forgotten
from groundkit_core.collection.originals import fetch, spool_of, spooled_at
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.grouping import bounded
from groundkit_core.indexer.run import Run
from groundkit_core.sources.content import Content, FileChangedError, WithheldError, identify, too_large
from groundkit_core.sources.listing import File
from groundkit_core.sources.remote import Remote

T = TypeVar("T")
R = TypeVar("R")

_PEEKED_FROM_BYTES = 8 << 20
_MOST_FAULTS_IN_A_ROW = 8


def identify_objects(
    run: Run, source: str, remote: Remote, files: Sequence[File], forgotten: Forgotten
) -> Iterator[tuple[File, Content | Exception | None]]:
    """Download and hash each, in any order. They stay in the spool while it has room, so the first are parsed first."""
    spool, max_mb, counting = spool_of(run.folder), run.settings.max_file_mb, threading.Lock()
    room = (run.settings.spool_mb << 20) - spool.size()

    def has_room_for(size: int) -> bool:
        nonlocal room
        with counting:
            fits = size <= room
            room -= size * fits
        return fits

    def read(file: File) -> Content | None:
        if file.size > min(_PEEKED_FROM_BYTES, max_mb << 20) and remote.format_of(file) is None:
            return None
        if file.size > max_mb << 20:
            raise too_large(max_mb)
        with spool.arriving() as partial:
            remote.download(file.location, partial, max_mb)
            content = identify(str(partial), max_mb, file.path)
            if content and not is_forgotten(file, content) and has_room_for(file.size):
                partial.replace(spool.place(content.digest, file.path))
        return content

    def is_forgotten(file: File, content: Content) -> bool:
        return content.digest in forgotten.digests or (source, file.path) in forgotten.paths

    return _concurrently(run, read, files)


def in_turns(run: Run, items: Sequence[T], needed: Callable[[T], Document | None]) -> Iterator[list[T]]:
    """Groups whose `needed` documents are on this machine when their turn comes. A failed download is a fault."""
    spool, most_bytes = spool_of(run.folder), run.settings.spool_mb << 20
    ready: list[T] = []
    missing: dict[Path, list[tuple[Document, T]]] = {}
    for item in items:
        document = needed(item)
        if document and run.settings.sources[document.source].is_remote:
            place = spooled_at(document, run.folder)
            if place in missing or not spool.use(place):
                missing.setdefault(place, []).append((document, item))
                continue
        ready.append(item)
    if ready:
        yield ready
    # Half, so that this run leaves room for what another is parsing.
    for places in bounded(missing, lambda place: sum(d.size for d, _ in missing[place]), most_bytes // 2):
        failed = _fetch_all(run, [missing[place][0][0] for place in places])
        spool.trim(most_bytes, set(places))
        if group := [item for place in places if missing[place][0][0] not in failed for _, item in missing[place]]:
            yield group


def _fetch_all(run: Run, documents: list[Document]) -> set[Document]:
    """Returns those that failed."""
    failed = set(documents)
    for source in {document.source for document in documents}:
        own = [document for document in documents if document.source == source]
        try:
            with Remote(run.settings.sources[source]) as remote:
                get = functools.partial(fetch, remote, settings=run.settings, folder=run.folder)
                for document, fault in _concurrently(run, get, own):
                    if fault:
                        run.faults.append(str(fault))
                    else:
                        failed.remove(document)
        except PassingError as fault:
            run.faults.append(str(fault))
    return failed


def _concurrently(run: Run, job: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[T, R | Exception]]:
    """A store that is down is not asked for every object. The threads are daemons, so Ctrl-C waits for none."""
    faults = 0

    def attempt(item: T) -> tuple[T, R | Exception]:
        nonlocal faults
        if faults >= _MOST_FAULTS_IN_A_ROW:
            return item, PassingError("downloads were given up after several had failed in a row")
        try:
            result = job(item)
        except (DocumentError, PassingError) as error:
            faults += not isinstance(error, DocumentError | WithheldError | FileChangedError)
            return item, error
        faults = 0
        return item, result

    with ThreadPool(run.settings.downloads) as pool:
        yield from pool.imap_unordered(attempt, items)

"""Handing a batch's parsing to other machines, and storing what they send back."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence

from groundkit_core.collection import documents
from groundkit_core.collection.documents import Work
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.indexer.results import Results
from groundkit_core.indexer.run import Run
from groundkit_core.parsing.registry import parser_fingerprint
from groundkit_core.sources.origin import read_origin
from groundkit_core.workers.parcels import Enclosure, FileStore, Parcel, Reply

_SMALLEST_PARCEL = 32 << 10
_ID_LENGTH = 8


def hand_out(run: Run, store: FileStore, batch: str) -> list[str]:
    """Put what has no parsed document into parcels, and return their names, the heaviest first."""
    take_back(run, store, batch)  # What a run that failed has left is not parsed again.
    settings, names = run.settings, []
    options = dataclasses.replace(settings.parse_options, passwords=())
    for works in _shared_out(list(_unparsed(run, batch).values()), settings.parcels):
        if enclosures := list(_enclosed(run, works)):
            names.append(f"{_start(run)}{batch}_{fingerprint([each.key for each in enclosures])[:_ID_LENGTH]}")
            store.put(names[-1], Parcel(options, settings.parse_timeout, settings.parse_memory_mb, enclosures))
    return names


def take_back(run: Run, store: FileStore, batch: str) -> None:
    """Store the replies for content that still waits, and only then clear the batch from the store."""
    names, results = store.names(f"{_start(run)}{batch}_"), Results(run)
    works = _unparsed(run, batch)
    for reply in filter(None, (store.get(name, Reply) for name in names)):
        for key in reply.parsed.keys() & works.keys():
            if all(map(str.isidentifier, reply.parsed[key].details)):  # They name tables.
                results.add(works.pop(key), reply.parsed[key], None)
        for key in reply.failed.keys() & works.keys():
            results.fail(works.pop(key), DocumentError(reply.failed[key]))
    results.store()
    for name in names:
        store.remove(name)


def sweep(run: Run, store: FileStore, busy: Collection[str]) -> int:
    """Remove this collection's parcels, except those of `busy` batches. Returns how many."""
    left = [name for name in store.names(_start(run)) if name.split("_")[1] not in busy]
    for name in left:
        store.remove(name)
    return len(left)


def _start(run: Run) -> str:
    return f"{run.folder.id[:_ID_LENGTH]}_"


def _unparsed(run: Run, batch: str) -> dict[str, Work]:
    with run.manifest.transaction() as manifest:
        works = documents.waiting(manifest, run.settings.sources, batch)
    return {work.parse_key: work for work in works if not work.parsed_file}


def _shared_out(works: Sequence[Work], most: int) -> list[list[Work]]:
    """Each file, from the largest down, joins the lightest parcel."""
    count = min(most, len(works), 1 + sum(work.document.size for work in works) // _SMALLEST_PARCEL)
    parcels: list[list[Work]] = [[] for _ in range(count)]
    weights = [0] * count
    for work in sorted(works, key=lambda work: -work.document.size):
        lightest = weights.index(min(weights))
        parcels[lightest].append(work)
        weights[lightest] += work.document.size
    # In the order of their paths, the parts of one archive need it unpacked once.
    ordered = sorted(range(count), key=lambda at: -weights[at])
    return [sorted(parcels[at], key=lambda work: work.document[:2]) for at in ordered]


def _enclosed(run: Run, works: Sequence[Work]) -> Iterator[Enclosure]:
    options = run.settings.parse_options
    for work in works:
        try:
            data = run.pool.submit(read_origin, run.origin(work.document), options).result()
        except (DocumentError, PassingError):
            continue  # The parse stage meets the same error after the parcels are back, and answers it as ever.
        yield Enclosure(work.parse_key, work.digest, work.format, parser_fingerprint(work.format, options), data)

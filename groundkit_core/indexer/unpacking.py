"""Making documents of the parts of archives and mails. A container is unpacked only if its content is new."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future

from groundkit_core.collection import quarantine
from groundkit_core.collection.documents import Document, Obstacle
from groundkit_core.collection.manifest import AMONG
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.indexer.advancing import at_hand
from groundkit_core.indexer.run import Run
from groundkit_core.progress import Progress
from groundkit_core.sources.content import unsupported_reason
from groundkit_core.sources.origin import Part, list_parts


def parts_of(run: Run, containers: Sequence[Document]) -> Iterator[tuple[Document, list[Document] | None]]:
    """Each container with its parts, or with None if it changed meanwhile. One that is damaged is quarantined."""
    keyed = [(run.keys.unpacking(c), run.keys.unpacking(c, locked=True), c) for c in containers]
    known: dict[str, list[Part]] = defaultdict(list)
    with run.manifest.transaction() as manifest:
        wanted = {key for *keys, _ in keyed for key in keys}
        for key, member, *rest in manifest.rows(f"FROM parts WHERE key IN {AMONG}", wanted):
            known[key] += [] if member is None else [Part(member, *rest)]
    if new := {key: container for key, locked, container in keyed if key not in known and locked not in known}:
        for group in at_hand(run, list(new.values()), lambda container: container):
            known |= _unpack(run, group)
    for key, locked, container in keyed:
        parts = known.get(key, known.get(locked))
        yield container, None if parts is None else [_document(container, part) for part in parts]


def _unpack(run: Run, containers: Sequence[Document]) -> dict[str, list[Part]]:
    futures: dict[Document, Future[list[Part]]] = {}
    for container in containers:
        try:
            futures[container] = run.pool.submit(list_parts, run.origin(container), run.settings.parse_options)
        except PassingError as fault:
            run.faults.append(str(fault))
    unpacked: dict[str, list[Part]] = {}
    failures = []
    for count, (container, future) in enumerate(futures.items(), 1):
        try:
            parts = future.result()
            unpacked[run.keys.unpacking(container, locked=any(part.lacks for part in parts))] = parts
        except PassingError as fault:
            run.faults.append(str(fault))
        except DocumentError as error:
            unpacked[run.keys.unpacking(container, locked=bool(error.lacks))] = []
            failures.append(run.keys.failure(str(container.parse_key), "unpack", error))
        run.watcher(Progress("unpack", count, len(containers), count / len(containers)))
    rows = [{"key": key, **dataclasses.asdict(part)} for key, parts in unpacked.items() for part in parts]
    with run.manifest.transaction() as manifest:
        manifest.insert("parts", rows + [{"key": key} for key, parts in unpacked.items() if not parts])
        quarantine.add(manifest, failures)
    return unpacked


def _document(container: Document, part: Part) -> Document:
    path = f"{container.path}!/{part.member}"
    document = Document(container.source, path, container.file, part.member, part.size, container.digest)
    if part.problem:
        return document._replace(obstacle=Obstacle.REFUSED, reason=part.problem)
    if part.format is None:
        return document._replace(obstacle=Obstacle.UNSUPPORTED, reason=unsupported_reason(part.member))
    return document._replace(digest=part.digest, format=part.format)

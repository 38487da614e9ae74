"""Making documents of the parts of archives and mails. A container is unpacked only if its content is new."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from groundkit_core.collection import quarantine
from groundkit_core.collection.documents import Document, Obstacle
from groundkit_core.collection.manifest import AMONG
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.indexer.run import Run
from groundkit_core.sources.content import unsupported_reason
from groundkit_core.sources.origin import Origin, Part, list_parts


def parts_of(run: Run, containers: Sequence[Document]) -> Iterator[tuple[Document, list[Document] | None]]:
    """Each container with its parts, or with None if it changed meanwhile. One that is damaged is quarantined."""
    keyed = [(run.keys.unpacking(container), container) for container in containers]
    known: dict[str, list[Part]] = defaultdict(list)
    with run.manifest.transaction() as manifest:
        for key, member, *rest in manifest.rows(f"FROM parts WHERE key IN {AMONG}", {key for key, _ in keyed}):
            known[key] += [] if member is None else [Part(member, *rest)]
    if new := {key: container for key, container in keyed if key not in known}:
        known |= _unpack(run, new)
    for key, container in keyed:
        yield container, [_document(container, part) for part in known[key]] if key in known else None


def _unpack(run: Run, containers: dict[str, Document]) -> dict[str, list[Part]]:
    options = run.settings.parse_options
    futures = {
        key: run.pool.submit(list_parts, Origin(run.location(c), str(c.digest), str(c.format)), options)
        for key, c in containers.items()
    }
    unpacked: dict[str, list[Part]] = {}
    failures = []
    for key, future in futures.items():
        try:
            unpacked[key] = future.result()
        except PassingError as fault:
            run.faults.append(str(fault))
        except DocumentError as error:
            unpacked[key] = []
            had = error.lacks and run.keys.state_of(error.lacks)
            failures.append(quarantine.Failure(str(containers[key].parse_key), "unpack", str(error), error.lacks, had))
    rows = [{"key": key, **dataclasses.asdict(part)} for key, parts in unpacked.items() for part in parts]
    with run.manifest.transaction() as manifest:
        manifest.insert("parts", rows + [{"key": key} for key, parts in unpacked.items() if not parts])
        quarantine.add(manifest, failures)
    return unpacked


def _document(container: Document, part: Part) -> Document:
    document = Document(container.source, f"{container.path}!/{part.member}", container.file, part.member, part.size)
    if part.problem:
        return document._replace(obstacle=Obstacle.REFUSED, reason=part.problem)
    if part.format is None:
        return document._replace(obstacle=Obstacle.UNSUPPORTED, reason=unsupported_reason(part.member))
    return document._replace(digest=part.digest, format=part.format)

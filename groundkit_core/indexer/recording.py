"""Writing the map from paths to content, with the keys that apply now, and noting what changed for `explain`."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence

from groundkit_core.collection import amendments, documents
from groundkit_core.collection.binding import require_model
from groundkit_core.collection.documents import Document
from groundkit_core.collection.forgotten import REASON
from groundkit_core.collection.manifest import AMONG, Transaction, utc_now
from groundkit_core.indexer.run import Run

BySource = Mapping[str, Mapping[str, Document]]


def record(run: Run, manifest: Transaction, before: BySource, after: BySource) -> None:
    """Replace what was known of these documents. The caller holds the discovery lock."""
    # Nearly all are the very objects that were known, so nothing is built for those.
    amendments.inherit(
        manifest,
        [
            new
            for old, new in _pairs(before, after)
            if new is not old and new.digest and new.digest != (old and old.digest)
        ],
    )
    run.keys.refresh(manifest)
    keyed = run.keys.applied_to
    changed = [(old, new) for old, found in _pairs(before, after) if (new := keyed(found)) is not old and new != old]
    gone = [document for name, known in before.items() for path, document in known.items() if path not in after[name]]
    arrived = {new.digest for old, new in changed if new.digest and not (old and old.digest)}
    run.moved += sum(document.digest in arrived for document in gone)
    for name in before:
        manifest.delete_paths("documents", name, (document.path for document in gone if document.source == name))
    documents.replace(manifest, [new for _, new in changed])
    noted = (new._asdict() | {"change": change} for old, new in changed if (change := _change(old, new)))
    removed = ({"source": old.source, "path": old.path, "change": "removed"} for old in gone)
    manifest.insert("changes", itertools.chain(noted, removed), run=run.id, seen=utc_now())


def record_listing(run: Run, manifest: Transaction, before: BySource, after: BySource) -> None:
    """The same, unless the collection has been migrated since the run began, which would bring the old model back."""
    require_model(manifest, run.keys.model.identity)
    record(run, manifest, before, after)


def note_listed(manifest: Transaction, sources: Collection[str]) -> None:
    manifest.rows(f"DELETE FROM listings WHERE source IN {AMONG}", list(sources))
    manifest.rows(f"INSERT INTO listings SELECT *, ? FROM {AMONG}", utc_now(), list(sources))


def rekey(run: Run, batch: str | None = None) -> None:
    """Give listed documents the keys of the settings, readings and decisions as they are now."""
    with run.folder.lock("discovery"), run.manifest.transaction() as manifest:
        listed = by_source(documents.of_batch(manifest, batch))
        record_listing(run, manifest, listed, listed)


def by_source(listed: Sequence[Document]) -> dict[str, dict[str, Document]]:
    grouped: dict[str, dict[str, Document]] = {}
    for document in listed:
        grouped.setdefault(document.source, {})[document.path] = document
    return grouped


def _pairs(before: BySource, after: BySource) -> Iterator[tuple[Document | None, Document]]:
    for name, found in after.items():
        yield from zip(map(before[name].get, found), found.values(), strict=True)


def _change(old: Document | None, new: Document) -> str | None:
    if not (new.digest or new.obstacle):
        return None  # It is still being written.
    if old is None or not (old.digest or old.obstacle):
        return "added"
    differences = {
        "forgotten": new.reason == REASON != old.reason,
        "changed": (old.digest, old.format, old.obstacle) != (new.digest, new.format, new.obstacle),
        "parser": old.parse_key != new.parse_key,
        "amended": old.amendments != new.amendments,
        "chunker": old.chunk_key != new.chunk_key,
    }
    return next((change for change, differs in differences.items() if differs), None)

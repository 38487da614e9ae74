"""What the manifest serves, as a sink is filled from it and compared with it."""

import dataclasses
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from groundkit_core.collection import publication, served
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.parquet import ParquetFiles
from groundkit_core.collection.publication import Version
from groundkit_core.sinks.records import checksums, records
from groundkit_core.sinks.sink import Cursor, OvertakenError, Sink, Slot

if TYPE_CHECKING:
    import polars as pl


class Feed:
    """`target` is the cursor that a sink has once it is current."""

    def __init__(self, folder: Folder, manifest: Manifest, target: Cursor) -> None:
        self._files, self._manifest, self._target = ParquetFiles(folder), manifest, target

    def fill(self, sink: Sink, live: Cursor | None, staged: Cursor | None, stop: threading.Event | None) -> bool:
        """Go on from the live table or, failing that, the staged one or none. False if it was stopped."""
        slot: Slot = "live" if self.can_follow(live) else "staged"
        start = live if slot == "live" else staged if self.can_follow(staged) else None
        with self._manifest.transaction() as manifest:
            self._require_target()
            versions = publication.versions(manifest, after=start.revision if start else 0)
        if start is None:
            sink.stage(dataclasses.replace(self._target, revision=0))
        for group in served.in_groups(versions, self._target.dimensions):
            if stop and stop.is_set():
                return False
            cursor = dataclasses.replace(self._target, revision=group[-1].revision)
            sink.replace(slot, [_id(version) for version in group], self._rows(group), cursor)
        if slot == "staged":
            sink.switch()
        return True

    def can_follow(self, cursor: Cursor | None) -> bool:
        target = self._target
        return cursor is not None and cursor.edition == target.edition and cursor.revision <= target.revision

    def differences(self, sink: Sink, cursor: Cursor) -> Iterator[str]:
        """Among the documents that have not changed since `cursor`. It holds a number for each in memory."""
        with self._manifest.transaction() as manifest:
            versions = publication.versions(manifest)
        settled = [version for version in versions if version.revision <= cursor.revision]
        wanted: Counter[str] = Counter()
        for group in served.in_groups(settled, self._target.dimensions):
            if (rows := self._rows(group)) is not None:
                wanted.update(checksums(records(rows)))
        found = checksums(sink.scan())
        if missing := [v.path for v in settled if _id(v) in wanted and _id(v) not in found]:
            yield f"lacks {len(missing):,} of {len(wanted):,} documents, such as {missing[0]}"
        if wrong := [v.path for v in settled if found.get(_id(v), 0) not in (0, wanted[_id(v)])]:
            yield f"holds other chunks or vectors than it should for {len(wrong):,} documents, such as {wrong[0]}"
        if unknown := found.keys() - set(map(_id, versions)):
            yield f"holds {len(unknown):,} documents that the collection does not know"

    def _rows(self, group: Sequence[Version]) -> "pl.DataFrame | None":
        rows = served.served_chunks(self._files, group)
        try:
            return None if rows is None else served.with_vectors(rows, self._files, self._manifest)
        except served.MissingVectorsError:
            self._require_target()
            raise

    def _require_target(self) -> None:
        with self._manifest.transaction() as manifest:
            if publication.revision(manifest) != self._target.revision:
                raise OvertakenError


def _id(version: Version) -> str:
    return served.document_id(version.source, version.path)

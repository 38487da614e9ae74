"""Pictures of documents' pages, drawn from their sources in a child process."""

from pathlib import Path
from typing import Self

from groundkit_core.collection import documents
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.collection.originals import origin_of
from groundkit_core.errors import DocumentError
from groundkit_core.workers.picturing import LONGEST_SIDE, Picture, View, draw
from groundkit_core.workers.pool import WorkerPool


class Viewer:
    """Thread-safe. Close it to end its child processes."""

    def __init__(self, collection: str | Path | None = None) -> None:
        self._folder = Folder(collection)
        self._pool = WorkerPool.of(self._folder.settings({}))

    def picture(self, source: str, path: str, view: View, side: int = LONGEST_SIDE) -> Picture:
        """Raises `DocumentError` if there is none, and `PassingError` if the file has changed since it was listed."""
        settings = self._folder.settings({})
        with Manifest(self._folder).transaction() as manifest:
            document = documents.at(manifest, source, path)
        if not (document and document.digest):
            raise DocumentError(f"{path} has no content in this collection")
        origin = origin_of(document, settings, self._folder)
        (picture,) = self._pool.submit(draw, origin, settings.parse_options, [view], side).result()
        if isinstance(picture, str):
            raise DocumentError(f"{path} has no picture there: {picture}")
        return picture

    def close(self) -> None:
        self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

"""What the classes that read a collection's manifest and files have in common."""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest

if TYPE_CHECKING:
    from groundkit_core.collection.parquet import ParquetFiles

Row = dict[str, Any]


class CollectionReader:
    def __init__(self, collection: str | Path | None = None) -> None:
        self._folder = Folder(collection)
        self._folder.require()
        self._manifest = Manifest(self._folder)

    def _reading(self) -> AbstractContextManager[None]:
        """Counts as a run, so that no file is collected meanwhile."""
        return self._folder.running(self._folder.new_run_id())

    @cached_property
    def _files(self) -> "ParquetFiles":
        from groundkit_core.collection.parquet import ParquetFiles

        return ParquetFiles(self._folder)

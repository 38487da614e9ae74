"""Opening the embedded LanceDB index, for its writer and for searches."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import lancedb

from groundkit_core.collection.folder import Folder
from groundkit_core.errors import SetupError
from groundkit_core.sinks.state import index_folder, read_state

PARTITIONS = 256
"""Of the approximate index of vectors."""


def connect(folder: Folder, **options: Any) -> Any:
    return lancedb.connect(index_folder(folder), **options)


def live_table(folder: Folder) -> Any:
    """None until something has been indexed."""
    return connect(folder).open_table(state.table, version=state.pinned) if (state := read_state(folder)) else None


def one_of(column: str, hashes: Iterable[str]) -> str:
    """A filter on a column of hexadecimal ids."""
    return f"{column} IN ({', '.join(map(repr, hashes))})"


@contextlib.contextmanager
def plain_errors(folder: Folder) -> Iterator[None]:
    """LanceDB has no error types of its own."""
    try:
        yield
    except (RuntimeError, ValueError, OSError) as error:
        if not any(word in str(error).lower() for word in ("lance", "table 'chunks_")):
            raise
        raise SetupError(
            f"{index_folder(folder)} cannot be used. Free some disk space or, if it is damaged, run "
            f"`groundkit verify --repair`. LanceDB says: {error}"
        ) from None

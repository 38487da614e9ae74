"""The index's cursor. It lives beside the index, so that deleting the folder makes the next run rebuild it, and it is
a plain file, so that neither a search nor a run with nothing to do has to open anything else."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from groundkit_core.collection.folder import Folder, write_whole
from groundkit_core.embedding.binding import Binding
from groundkit_core.fingerprint import fingerprint
from groundkit_core.sinks.sink import Slot

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class IndexState:
    table: str
    edition: str
    revision: int
    binding: Binding
    language: str
    tidy: bool
    """Whether the indices have been maintained since the last write."""
    pinned: int | None = None
    """The version to read while documents are being replaced, which takes two commits. Otherwise, the latest."""


def index_folder(folder: Folder) -> Path:
    return folder.path / "index"


def state_file(folder: Folder, slot: Slot = "live") -> Path:
    return index_folder(folder) / ("state.json" if slot == "live" else "staged.json")


def read_state(folder: Folder, slot: Slot = "live") -> IndexState | None:
    """None until something has been indexed."""
    return read_json(state_file(folder, slot), IndexState)


def read_json(file: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def write_json(file: Path, value: object) -> None:
    write_whole(file, lambda opened: opened.write(msgspec.json.encode(value)))


def tag(kind: str, *values: str) -> str:
    """What filters match in the index. Being a hash, it keeps users' text out of the filter's syntax."""
    return fingerprint(kind, *values)[:16]

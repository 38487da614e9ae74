"""The index's cursor. It lives beside the index, so that deleting the folder makes the next run rebuild it, and it is
a plain file, so that neither a search nor a run with nothing to do has to open anything else."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from groundkit_core.collection.folder import Folder, write_whole
from groundkit_core.embedding.binding import Binding
from groundkit_core.fingerprint import fingerprint


@dataclass(frozen=True, slots=True)
class IndexState:
    revision: int
    binding: Binding
    language: str
    tidy: bool
    """Whether the indices have been maintained since the last write."""


def index_folder(folder: Folder) -> Path:
    return folder.path / "index"


def read_state(folder: Folder) -> IndexState | None:
    """None until something has been indexed."""
    try:
        return msgspec.json.decode((index_folder(folder) / "state.json").read_bytes(), type=IndexState)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def write_state(folder: Folder, state: IndexState) -> None:
    write_whole(index_folder(folder) / "state.json", lambda file: file.write(msgspec.json.encode(state)))


def forget_state(folder: Folder) -> None:
    """Searches find nothing until the index has been built again."""
    (index_folder(folder) / "state.json").unlink(missing_ok=True)


def tag(kind: str, *values: str) -> str:
    """What filters match in the index. Being a hash, it keeps users' text out of the filter's syntax."""
    return fingerprint(kind, *values)[:16]

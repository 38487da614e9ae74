"""Parsing on other machines. A parcel holds files' bytes, and its reply what became of them.

Both are MessagePack in a store that the machines share, so nothing that is read from it is ever run. Neither holds a
path or a password.
"""

import contextlib
import functools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import fsspec
import msgspec

from groundkit_core.errors import DocumentError, PassingError, SettingsError, SetupError
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parser_fingerprint
from groundkit_core.settings import Settings
from groundkit_core.sources.origin import Origin
from groundkit_core.sources.stores import connect
from groundkit_core.workers.jobs import Result, prepare
from groundkit_core.workers.pool import WorkerPool

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Enclosure:
    key: str
    digest: str
    format: str
    parser: str
    """The fingerprint of the parser that the key was made for."""
    data: bytes


@dataclass(frozen=True, slots=True)
class Parcel:
    options: ParseOptions
    timeout_s: float
    memory_mb: int
    enclosures: list[Enclosure]


@dataclass(frozen=True, slots=True)
class Reply:
    """By parse key. A file that needs a password or a converter is in neither: the collection's machine tries it."""

    parsed: dict[str, Result]
    failed: dict[str, str]


class FileStore:
    """A flat folder that every machine can reach."""

    def __init__(self, settings: Settings) -> None:
        self._root = settings.file_store or ""
        if self._root.startswith("s3://"):
            self._files = connect(self._root, {})
        elif self._root and "://" not in self._root:
            self._files = fsspec.filesystem("file", auto_mkdir=True)
        else:
            raise SettingsError("`file_store` must be a folder or an s3:// URL that all machines can reach.")

    def put(self, name: str, content: Parcel | Reply) -> None:
        with _reaching():
            self._files.pipe_file(self._path(name, type(content)), msgspec.msgpack.encode(content))

    def get(self, name: str, kind: type[T]) -> T | None:
        """None too for one whose writer was killed."""
        with _reaching(), contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._files.cat_file(self._path(name, kind)), type=kind)
        return None

    def names(self, start: str) -> set[str]:
        with _reaching(), contextlib.suppress(FileNotFoundError):
            found = (Path(path).stem for path in self._files.ls(self._root, detail=False))
            return {name for name in found if name.startswith(start)}
        return set()

    def remove(self, name: str) -> None:
        for kind in (Parcel, Reply):
            with _reaching(), contextlib.suppress(FileNotFoundError):
                self._files.rm_file(self._path(name, kind))

    def _path(self, name: str, kind: type) -> str:
        return f"{self._root.rstrip('/')}/{name}.{kind.__name__.lower()}"


@contextlib.contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each of fsspec's backends has errors of its own.
        raise PassingError(f"`file_store` cannot be used ({type(error).__name__}: {error})") from None


def answer(store: FileStore, name: str) -> Reply | None:
    """Parse a parcel's files and store the reply. None if there is no such parcel. Repeating it parses nothing."""
    if reply := store.get(name, Reply):
        return reply
    if not (parcel := store.get(name, Parcel)):
        return None
    reply, pool = Reply({}, {}), _pool(parcel.timeout_s, parcel.memory_mb)
    with tempfile.TemporaryDirectory(prefix="groundkit-") as folder:
        for enclosure in parcel.enclosures:
            if enclosure.parser != parser_fingerprint(enclosure.format, parcel.options):
                raise SetupError(
                    f"This worker's {enclosure.format} parser differs from that of the collection's machine. "
                    "Install the same versions on both."
                )
            (file := Path(folder, "file")).write_bytes(enclosure.data)
            origin = Origin(str(file), enclosure.digest, enclosure.format)
            try:
                if parsed := pool.submit(prepare, origin, parcel.options, None).result()[0]:
                    reply.parsed[enclosure.key] = parsed
            except DocumentError as error:
                if not error.lacks:
                    reply.failed[enclosure.key] = str(error)
    if store.names(name):  # Otherwise nobody waits for it any more, and nobody would remove it.
        store.put(name, reply)
    return reply


@functools.cache
def _pool(timeout_s: float, memory_mb: int) -> WorkerPool:
    """Kept from one parcel to the next, which spares loading the parsers again."""
    return WorkerPool(1, timeout_s, memory_mb)

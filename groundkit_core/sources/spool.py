"""Downloaded originals, kept under their digests until they have been parsed. Any of them can be fetched again."""

import contextlib
import os
import re
import uuid
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from groundkit_core.errors import PassingError


class Spool:
    """Several processes may use one at once. Making one touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def place(self, digest: str, name: str) -> Path:
        """It keeps the extension of `name`, which can settle a container's format."""
        extension = re.search(r"\.[a-z0-9]{1,16}\Z", name.lower())
        return self.path / f"{digest}{extension[0] if extension else ''}"

    def use(self, place: Path) -> bool:
        """Whether it is there. If so, it is now the last that would make room for another."""
        try:
            os.utime(place)
        except FileNotFoundError:
            return False
        return True

    @contextlib.contextmanager
    def arriving(self) -> Iterator[Path]:
        """Where to download to. Whatever has not been moved to its `place` by the end is deleted."""
        self.path.mkdir(exist_ok=True)
        partial = self.path / f".{uuid.uuid4().hex}"
        try:
            yield partial
        except FileNotFoundError:
            raise PassingError("the spool was emptied during a download") from None
        finally:
            partial.unlink(missing_ok=True)

    def size(self) -> int:
        return sum(status.st_size for _, status in self._files())

    def trim(self, most_bytes: int, spared: Collection[Path]) -> None:
        """Delete those that were used longest ago, until the rest fit."""
        files = sorted(self._files(), key=lambda file: file[1].st_mtime_ns)
        excess = sum(status.st_size for _, status in files) - most_bytes
        for path, status in files:
            if excess > 0 and path not in spared and not path.name.startswith("."):
                path.unlink(missing_ok=True)
                excess -= status.st_size

    def digests(self) -> set[str]:
        return {_digest(path) for path, _ in self._files()}

    def drop(self, is_unwanted: Callable[[str, float], bool]) -> None:
        """The test is given a digest, which is empty for an unfinished download, and when it was last used."""
        for path, status in self._files():
            if is_unwanted(_digest(path), status.st_mtime):
                path.unlink(missing_ok=True)

    def _files(self) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self.path.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                yield path, path.stat()


def _digest(path: Path) -> str:
    return path.name.partition(".")[0]

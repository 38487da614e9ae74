"""A collection's folder: its layout, format version, remembered settings and locks."""

import contextlib
import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from filelock import BaseFileLock, FileLock, Timeout

from groundkit_core.errors import SetupError
from groundkit_core.settings import OF_THE_MODEL, Given, Settings, Source, declared_collections, overlay, validate
from groundkit_core.sources.listing import COLLECTION_MARKER, matcher

FORMAT_VERSION = 1
DEFAULT_COLLECTION = ".groundkit"

Sources = dict[str, Source]


class Folder:
    """Making one touches nothing on disk. Reading settings needs no lock, so a search never waits here."""

    def __init__(self, path: str | Path | None = None) -> None:
        """`path` may also be the name of a collection in the settings file."""
        path = path or os.environ.get("GROUNDKIT_COLLECTION") or DEFAULT_COLLECTION
        declared = declared_collections() if Path(path).name == str(path) else {}
        self.path = declared.get(str(path)) or Path(path).expanduser().resolve()
        self.uploads = self.path / "uploads"
        """The one source within a collection, which `groundkit serve` manages."""
        self._marker = self.path / COLLECTION_MARKER

    def exists(self) -> bool:
        return self._marker.exists()

    def require(self) -> None:
        if not self.exists():
            raise SetupError(
                f"There is no collection at {self.path}. Run `groundkit ingest FOLDER`, or name one with -c."
            )
        self._read()

    @property
    def id(self) -> str:
        """Random, and the same for the collection's whole life."""
        return str(self._read()["id"])

    def settings(self, flags: Mapping[str, Any]) -> Settings:
        """Those remembered, overruled by the settings file, variables and `flags`."""
        return validate(_layered(self._read(), Given.read(flags, self.path)))

    def remember(self, flags: Mapping[str, Any], change: Callable[[Sources], Sources] = dict) -> Settings:
        """Store the settings, with any `change` to the sources, making the collection if need be.

        Defaults are stored too, so that a release with other defaults never embeds a collection again.
        """
        self._make_folder()
        with self.lock("settings"):
            stored, given = self._read(), Given.read(flags, self.path)
            settings = validate(_layered(stored, given))
            settings = settings.model_copy(update={"sources": change(settings.sources)})
            patterns = (source.include + source.exclude for source in settings.sources.values())
            matcher(sum(patterns, settings.include + settings.exclude))  # A bad pattern must not be remembered.
            updated = {
                "format_version": FORMAT_VERSION,
                "id": stored.get("id") or uuid.uuid4().hex,
                "uploads": str(self.uploads),
                "settings": settings.model_dump(mode="json"),
                "from_files": stored.get("from_files", {}) | ({given.file: given.file_keys} if given.file else {}),
            }
            if updated != stored:
                self._write(updated)
        return settings

    def lock(self, name: str) -> BaseFileLock:
        """Held against other threads and processes, and released by the system if its holder dies."""
        return FileLock(self.path / "locks" / name, thread_local=False, poll_interval=0.01)

    def is_locked(self, name: str) -> bool:
        """Whether the lock's holder is alive."""
        lock = self.lock(name)
        try:
            with lock.acquire(blocking=False) if Path(lock.lock_file).exists() else contextlib.nullcontext():
                return False
        except Timeout:
            return True

    def is_abandoned(self, name: str) -> bool:
        """Whether a `presence` began and its process died. One that ends well takes its file away first."""
        file = Path(self.lock(name).lock_file)
        return file.exists() and not self.is_locked(name) and file.exists()

    @contextlib.contextmanager
    def presence(self, name: str) -> Iterator[None]:
        """Holds a lock that is this caller's alone, so that others can tell by `is_locked` whether it still lives."""
        with self.lock(name) as lock:
            try:
                yield
            finally:
                with contextlib.suppress(OSError):  # Windows cannot remove a file that is open.
                    Path(lock.lock_file).unlink()

    @staticmethod
    def new_run_id() -> str:
        return uuid.uuid4().hex[:16]

    def running(self, run: str) -> contextlib.AbstractContextManager[None]:
        """Within the block, no file that the manifest has named since it began is deleted."""
        return self.presence(f"run-{run}")

    def is_running(self, run: str) -> bool:
        return self.is_locked(f"run-{run}")

    def runs_under_way(self) -> set[str]:
        return {run for file in self.path.glob("locks/run-*") if self.is_running(run := file.name.removeprefix("run-"))}

    def make(self) -> None:
        """A collection that remembers nothing yet, unless there is one."""
        self._make_folder()
        with self.lock("settings"):
            if not self.exists():
                self._write({"format_version": FORMAT_VERSION, "id": uuid.uuid4().hex, "settings": {"sources": {}}})

    def _write(self, stored: Mapping[str, Any]) -> None:
        write_whole(self._marker, lambda file: file.write(json.dumps(stored, indent=2).encode()))

    def _make_folder(self) -> None:
        if self.exists():
            return
        if self.path.is_file() or (
            self.path.is_dir() and any(self.path.iterdir()) and not (self.path / "locks").is_dir()
        ):
            raise SetupError(f"{self.path} holds other files. Give the collection a new or empty folder with -c.")
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / "locks").mkdir(exist_ok=True)
        (self.path / ".gitignore").write_text("*\n")

    def _read(self) -> dict[str, Any]:
        try:
            stored: dict[str, Any] = json.loads(self._marker.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except ValueError:
            raise SetupError(f"{self._marker} is damaged; restore it from a backup.") from None
        if stored["format_version"] > FORMAT_VERSION:
            raise SetupError(
                f"{self.path} has format version {stored['format_version']}, and this groundkit reads up to "
                f"{FORMAT_VERSION}. Upgrade groundkit."
            )
        for source in stored["settings"]["sources"].values():
            if source["path"] == stored.get("uploads"):  # They go along when the collection is moved or copied.
                source["path"] = str(self.uploads)
        return stored


def _layered(stored: dict[str, Any], given: Given) -> dict[str, Any]:
    """A key that has been taken out of the settings file goes back to its default, as do those of another model."""
    remembered = stored.get("settings", {})
    forgotten = set(stored.get("from_files", {}).get(given.file, ()))
    if "embedder" in given.values and "embedder" in remembered:
        before, after = (validate({"embedder": values["embedder"]}).embedder for values in (remembered, given.values))
        # A model's folder can be moved.
        forgotten |= set() if Path(before).name == Path(after).name else OF_THE_MODEL
    return overlay({key: value for key, value in remembered.items() if key not in forgotten}, given.values)


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """After a crash at any moment, `path` is either as it was or complete."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

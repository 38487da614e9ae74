"""Listing and downloading a source that is a URL. A key is only ever text: it never becomes a path on this machine."""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from fsspec.callbacks import Callback

from groundkit_core.errors import GroundkitError, PassingError, SetupError
from groundkit_core.parsing import formats
from groundkit_core.settings import Source
from groundkit_core.sources.content import WithheldError, too_large
from groundkit_core.sources.listing import COLLECTION_MARKER, File, Listing, Rules, SourceUnavailableError
from groundkit_core.sources.origin import OF_THE_MACHINE
from groundkit_core.sources.stores import connect

_VERSIONS = ("ETag", "etag", "generation", "LastModified", "seconds")
"""The fields that the stores have for telling an object's versions apart."""
_PEEK_BYTES = 64 << 10

Entry = dict[str, Any]


class Remote:
    """Connected within its `with` block. Several threads may download at once."""

    def __init__(self, source: Source) -> None:
        self.url, self._options = str(source.path), source.options
        scheme, _, rest = self.url.partition("://")
        self._has_folders = scheme == "sftp"
        self._root = f"/{rest.partition('/')[2]}" if self._has_folders else rest
        self._peeking, self._is_closed = threading.Lock(), False

    def __enter__(self) -> Self:
        with self._reaching():
            self._files = connect(self.url, self._options)
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_closed = True
        if self._has_folders:
            self._files.close()

    def listing(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Listing:
        """As `discover_files`. It is complete, or it raises."""
        listing, rules = Listing(), Rules(include, exclude)
        with self._reaching():
            for path, within, entry in self._walk(rules, listing) if self._has_folders else self._scan(rules, listing):
                if not rules.is_included(path):
                    continue
                if entry["type"] == "file":
                    listing.files.append(_file(path, within, entry))
                else:
                    is_link = entry["type"] == "link"
                    listing.passed_over[path] = "a link is not followed" if is_link else "not a regular file"
        listing.files.sort()
        return listing

    def format_of(self, file: File) -> str | None:
        """From a few ranges of the object, so that a film is not downloaded to learn that it is one."""
        key = self._key(file.location)
        with self._reading(file.location), self._peeking, self._files.open(key, "rb", block_size=_PEEK_BYTES) as opened:
            return formats.resolve_format(file.path, opened)

    def download(self, within: str, target: Path, max_mb: int) -> None:
        """Streamed. It is cut off if the object has grown past the limit since it was listed."""

        def watch(size: int | None, value: int) -> None:
            if value > max_mb << 20:
                raise too_large(max_mb)
            if self._is_closed:
                raise PassingError("the download was stopped")

        with self._reading(within):
            self._files.get_file(self._key(within), str(target), callback=Callback(hooks={"watch": watch}))

    def url_of(self, within: str) -> str:
        return f"{self.url}/{within}" if within else self.url

    def _key(self, within: str) -> str:
        return f"{self._root.rstrip('/')}/{within}" if within else self._root

    def _scan(self, rules: Rules, listing: Listing) -> Iterator[tuple[str, str, Entry]]:
        """An object store gives all keys below a prefix in one series of pages."""
        found, start = self._files.find(self._root, detail=True), len(self._root) + 1
        if list(found) == [self._root]:
            entry = found[self._root] if isinstance(found, dict) else self._files.info(self._root)
            if entry["size"]:  # Or else it marks an empty folder.
                yield self._root.rpartition("/")[2], "", entry
            return
        entries = {key[start:]: entry for key, entry in found.items() if key.startswith(f"{self._root}/")}
        folders = {path.rpartition("/")[0] for path in entries}

        @functools.cache
        def is_skipped(folder: str) -> bool:
            parent, _, name = folder.rpartition("/")
            if f"{folder}/{COLLECTION_MARKER}".lstrip("/") in entries:
                return True
            return bool(folder) and (is_skipped(parent) or (name not in ".." and rules.skips(name, f"{folder}/")))

        for path, entry in entries.items():
            folder, _, name = path.rpartition("/")
            is_marker = not name or (not entry["size"] and (path in folders or name.endswith("_$folder$")))
            if is_marker or entry["type"] != "file" or is_skipped(folder) or rules.skips(name, path):
                continue
            if self._is_addressable(path):
                yield path, path, entry
            elif rules.is_included(path):
                listing.passed_over[path] = "a request for this key could reach another object; rename it"

    def _is_addressable(self, path: str) -> bool:
        """Servers and proxies resolve `..` and `//`, and a library may take the end of a key for a version."""
        if not {"", ".", ".."}.isdisjoint(path.split("/")):
            return False
        return not re.search(r"[?#\s]", path) or "/".join(self._files.split_path(key := self._key(path))[:2]) == key

    def _walk(self, rules: Rules, listing: Listing) -> Iterator[tuple[str, str, Entry]]:
        if (top := self._files.info(self._root))["type"] != "directory":
            yield self._root.rpartition("/")[2], "", top
            return
        folders = [""]
        while folders:
            prefix = folders.pop()
            try:
                entries = self._files.ls(self._key(prefix))
            except (PermissionError, FileNotFoundError, UnicodeDecodeError) as error:
                if not prefix:
                    raise
                listing.unreadable[prefix] = f"the folder cannot be listed: {_cause(error)}"
                continue
            if not listing.enters(prefix, [entry["name"] for entry in entries]):
                continue
            for entry in entries:
                is_folder = entry["type"] == "directory"
                path = prefix + entry["name"] + "/" * is_folder
                if rules.skips(entry["name"], path):
                    continue
                if is_folder:
                    folders.append(path)
                else:
                    yield path, path, entry

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        """Only a store that says so is missing, which is all that `--confirm-deletes` can act on."""
        try:
            yield
        except GroundkitError:
            raise
        except FileNotFoundError as error:
            raise SourceUnavailableError(f"{self.url} does not exist ({_cause(error)}).") from None
        except Exception as error:  # Each library has errors of its own.
            raise (SetupError if isinstance(error, PermissionError) else PassingError)(
                f"{self.url} cannot be read: {_cause(error)}. Nothing was removed. Check the credentials, the "
                "endpoint and the network, then run again"
            ) from None

    @contextlib.contextmanager
    def _reading(self, within: str) -> Iterator[None]:
        try:
            yield
        except GroundkitError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in OF_THE_MACHINE:
                raise SetupError(f"A download ran out of a resource: {error}. Mend that, then run again.") from None
            kind = WithheldError if isinstance(error, PermissionError | FileNotFoundError) else PassingError
            raise kind(f"{self.url_of(within)} could not be downloaded: {_cause(error)}") from None


def _file(path: str, within: str, entry: Entry) -> File:
    marks = (formats.VERSION, entry["size"], *(entry[field] for field in _VERSIONS if field in entry))
    # An object is replaced whole, so only a file on a server can be caught while it is being written.
    changed = (seconds * 10**9,) if (seconds := entry.get("seconds")) else ()
    return File(path, within, entry["size"], ":".join(map(str, marks)), changed)


def _cause(error: Exception) -> str:
    """Without any URL's query, which may hold a signature or a token."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return re.sub(r"\?[^\s'\"]+", "", text).partition("\n")[0][:300].rstrip(".")

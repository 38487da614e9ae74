"""Listing a folder or a single file."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.settings import absolute
from groundkit_core.sources.content import signature

COLLECTION_MARKER = "groundkit-collection.json"
"""A folder that holds this file is a collection, and is never a source of documents."""

_LITTER = re.compile(
    r"""\..*                                  # hidden, with the lock files of LibreOffice, Vim and Emacs
      | ~\$.* | ~.*\.tmp | .*~ | \#.*\#       # Microsoft Office's lock files, editors' backups
      | .*\.(crdownload|part)                 # downloads under way
      | thumbs\.db | desktop\.ini | __macosx | __pycache__""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


class SourceUnavailableError(SetupError):
    """The source as a whole is missing or cannot be listed."""


class File(NamedTuple):
    """A file that was found."""

    path: str
    """Within its source, with forward slashes. Bytes that are not UTF-8 are written as escapes."""
    location: str
    """On this machine, or else within the source's URL."""
    size: int
    signature: str
    changed_ns: tuple[int, ...]


@dataclass(slots=True)
class Listing:
    """Everything below a source. The mappings give a reason for each path."""

    files: list[File] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    empty_folders: set[str] = field(default_factory=set)
    """Each ends with a slash, but for the top one."""

    def enters(self, folder: str, names: Sequence[str]) -> bool:
        """Take note of a folder that holds these names, and tell whether they may be documents."""
        if all(name.startswith(".") for name in names):
            self.empty_folders.add(folder)
        return COLLECTION_MARKER not in names


class Rules:
    """What a listing leaves out, wherever the source is."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self.is_included: Callable[[str], bool] = matcher(include) if include else bool
        self._is_excluded = matcher(exclude)

    def skips(self, name: str, path: str) -> bool:
        """A folder's path ends with a slash."""
        return bool(_LITTER.fullmatch(name)) or self._is_excluded(path)


def discover_files(root: str | Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> Listing:
    """List `root` in path order, without hidden files, editors' litter and collections.

    Patterns are gitignore's, in any letter case. Links to folders, and links that leave `root`, are not followed.
    """
    root = absolute(root)
    listing, rules = Listing(), Rules(include, exclude)
    try:
        if root.is_dir():
            for path, entry in _walk(root, rules, listing):
                if rules.is_included(path):
                    _take(path, entry.path, root.resolve() if entry.is_symlink() else None, listing)
        else:
            root.stat()
            _take(as_text(root.name), str(root), None, listing)
    except OSError as error:
        raise SourceUnavailableError(f"{root} cannot be read: {error.strerror}.") from None
    listing.files.sort(key=itemgetter(0))
    return listing


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of paths against gitignore patterns that ignores letter case, as `*.pdf` is meant to.

    An archive or a mail counts as a folder of its parts.
    """
    lines = [pattern.casefold() for pattern in patterns if pattern]
    if not lines:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise SettingsError(f"A path pattern is not valid: {error}") from None
    return lambda path: any(map(spec.match_file, {path.casefold(), path.casefold().replace("!/", "/")}))


def _walk(root: Path, rules: Rules, listing: Listing) -> Iterator[tuple[str, os.DirEntry[str]]]:
    folders = [("", str(root))]
    while folders:
        prefix, folder = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            if not prefix:
                raise
            listing.unreadable[prefix] = f"the folder cannot be listed: {error.strerror}"
            continue
        if not listing.enters(prefix, [entry.name for entry in entries]):
            continue
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + as_text(entry.name) + "/" * is_folder
            if rules.skips(entry.name, path):
                continue
            if is_folder:
                folders.append((path, entry.path))
            else:
                yield path, entry


def _take(path: str, location: str, link_within: Path | None, listing: Listing) -> None:
    if link_within and not Path(os.path.realpath(location)).is_relative_to(link_within):
        listing.passed_over[path] = "a link that leaves the source is not followed"
        return
    try:
        status = os.stat(location)  # noqa: PTH116 - building a Path for each file doubles the time of a listing
    except OSError as error:
        if link_within:
            listing.passed_over[path] = "a link that leads nowhere"
        elif not isinstance(error, FileNotFoundError):
            listing.unreadable[path] = f"the file cannot be read: {error.strerror}"
        return
    if stat.S_ISREG(status.st_mode):
        changed_ns = status.st_mtime_ns, status.st_ctime_ns
        listing.files.append(File(path, location, status.st_size, signature(status), changed_ns))
    elif stat.S_ISDIR(status.st_mode):
        listing.passed_over[path] = "a link to a folder is not followed"
    else:
        listing.passed_over[path] = "not a regular file"


def as_text(name: str) -> str:
    """No two names give the same text: one that only looks like an escape has its backslash escaped."""
    if "\\" in name:
        name = re.sub(r"\\(?=x[0-9a-f]{2})", r"\\x5c", name)
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")

"""Expands a container, and the containers in it, in memory and within limits."""

import importlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError, Lack
from groundkit_core.parsing.containers.parts import Part
from groundkit_core.parsing.formats import CONTAINERS, resolve_format
from groundkit_core.parsing.metadata import storable
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import PARSERS

MAX_TOTAL_BYTES = 2**30
"""Of all members together, at every depth. They are held in memory."""
MAX_MEMBERS = 100_000
MAX_DEPTH = 8
"""Containers within containers. A mail that was forwarded as an attachment several times needs a few."""

_NEXT_STEP = "extract it and ingest the folder"
_SYSTEM_FILES = frozenset({"__MACOSX", "Thumbs.db", "desktop.ini"})


@dataclass(frozen=True, slots=True)
class Member:
    """A file from a container."""

    path: str
    """Unique within the container. That of a member of an inner container is like `inner.zip!/a.pdf`."""
    data: bytes
    format: str | None
    """None if it is unsupported, or could not be extracted."""
    problem: str | None = None
    """Why it could not be extracted or, for an inner container, expanded."""
    lacks: Lack | None = None
    """What would solve the problem."""


def unpack(data: bytes, format: str, options: ParseOptions) -> Iterator[Member]:
    """Every member, each inner container just before its own.

    Raises `DocumentError`, possibly after some members, if this container is damaged or past a limit.
    """
    return _Expansion(options).members(data, format, "", 1)


class _Expansion:
    """One allowance is shared by all depths, and what an abandoned inner container used stays spent."""

    def __init__(self, options: ParseOptions) -> None:
        self.options = options
        self.bytes_left = MAX_TOTAL_BYTES
        self.members_left = MAX_MEMBERS

    def members(self, data: bytes, format: str, prefix: str, depth: int) -> Iterator[Member]:
        if depth > MAX_DEPTH:
            raise DocumentError(f"containers nest past the limit of {MAX_DEPTH} levels; {_NEXT_STEP}")
        reader = importlib.import_module(f"groundkit_core.parsing.{PARSERS[format].module}")
        names = _Names()
        parts: Iterable[Part] = reader.parts(data, format, self.options)
        if format == "zip":  # It has a table of contents, so an excess shows before anything is inflated.
            parts = list(parts)
            self.admit(len(parts), sum(part.size for part in parts))
        for part in parts:
            self.admit(1, part.size)
            self.members_left -= 1
            self.bytes_left -= part.size
            if name := names.assign(part.name):
                yield from self.expanded(self.extract(part, prefix + name), depth)

    def extract(self, part: Part, path: str) -> Member:
        limit = self.bytes_left + part.size + 1
        try:
            is_endless = part.measure is not None and part.measure(limit) == limit
            data = b"" if is_endless else part.read(limit)
        except DocumentError as error:
            return Member(path, b"", None, str(error), error.lacks)
        self.bytes_left -= (limit if is_endless else len(data)) - part.size
        self.admit(0, 0)
        heartbeat.beat()
        return Member(path, data, resolve_format(path, BytesIO(data)))

    def admit(self, count: int, size: int) -> None:
        if count > self.members_left:
            raise DocumentError(f"holds more than the limit of {MAX_MEMBERS:,} files; {_NEXT_STEP}")
        if size > self.bytes_left:
            raise DocumentError(f"expands past the limit of {MAX_TOTAL_BYTES // 2**20:,} MB; {_NEXT_STEP}")

    def expanded(self, member: Member, depth: int) -> list[Member]:
        if member.format is None or member.format not in CONTAINERS:
            return [member]
        try:
            return [member, *self.members(member.data, member.format, f"{member.path}!/", depth + 1)]
        except DocumentError as error:
            return [Member(member.path, member.data, member.format, str(error), error.lacks)]


class _Names:
    """Gives the parts of one container relative, distinct paths."""

    def __init__(self) -> None:
        self.uses: dict[str, int] = {}

    def assign(self, name: str) -> str | None:
        """None for a hidden file, or one that an operating system left behind."""
        name = re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", storable(name)))
        steps = [step for step in re.split(r"!*[/\\]", name) if step not in ("", ".", "..")]
        if any(step.startswith((".", "~$")) or step in _SYSTEM_FILES for step in steps):
            return None
        path = PurePosixPath(*steps or ["unnamed"])
        unique = first = str(path)
        while unique in self.uses:
            self.uses[first] += 1
            unique = str(path.with_stem(f"{path.stem} ({self.uses[first]})"))
        self.uses[unique] = 1
        return unique

"""Narrowing a search."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from groundkit_core.errors import SettingsError
from groundkit_core.sinks.state import tag

_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?", re.ASCII)
_MOST_VALUES = 1000
_MOST_PATH_CHARACTERS = 4096
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True, slots=True)
class Filters:
    """A chunk has to meet every filter that is set, and any one value of a list."""

    sources: Sequence[str] = ()
    """Names of sources."""
    paths: Sequence[str] = ()
    """Files or folders, with `*`, `**` and `?`. One without a slash matches at any depth."""
    since: str | None = None
    until: str | None = None
    """`2025`, `2025-11` or `2025-11-03`, both ends included. A document without a date meets neither."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[str] | None = None
    """When set, only documents that carry one of these access labels."""

    def __post_init__(self) -> None:
        for date in (self.since, self.until):
            if date is not None and not _DATE.fullmatch(date):
                raise SettingsError(f"`{date}` is not a date; write 2025, 2025-11 or 2025-11-03.")
        if any(isinstance(values, str) for values in (self.sources, self.paths, self.labels)):
            raise SettingsError("The filters `sources`, `paths` and `labels` each take a list.")
        values = len(self.sources) + len(self.paths) + len(self.metadata) + len(self.labels or ())
        if values > _MOST_VALUES or sum(map(len, self.paths)) > _MOST_PATH_CHARACTERS:
            raise SettingsError(
                f"Filters take up to {_MOST_VALUES:,} values, with up to {_MOST_PATH_CHARACTERS:,} characters of paths."
            )

    @property
    def sql(self) -> str | None:
        """For the index. What users typed appears only as hashes, checked dates and escaped code points."""
        return " AND ".join(f"({condition})" for condition in self._conditions()) or None

    def _conditions(self) -> Iterator[str]:
        if self.sources:
            yield _has_tag(tag("source", name) for name in self.sources)
        if self.paths:
            yield f"regexp_like(source, '(?is)^({'|'.join(map(_path_pattern, self.paths))})($|!?/)')"
        if self.since:
            # A date known only to the year or month may fall anywhere within it.
            yield f"date >= '{self.since}' OR date IN ('{self.since[:4]}', '{self.since[:7]}')"
        if self.until:
            yield f"date < '{self.until}~'"
        for key, value in self.metadata.items():
            yield _has_tag([tag("metadata", key, value)])
        if self.labels is not None:
            yield _has_tag(tag("label", label) for label in self.labels) if self.labels else "false"


def _has_tag(tags: Iterable[str]) -> str:
    return f"array_has_any(tags, [{', '.join(map(repr, tags))}])"


def _path_pattern(pattern: str) -> str:
    pattern = pattern.encode(errors="replace").decode().removeprefix("./").rstrip("/")
    parts = re.findall(r"\*\*/|\*\*|.", pattern.lstrip("/"), re.DOTALL)
    depth = "" if "/" in pattern else _WILDCARDS["**/"]
    return depth + "".join(_WILDCARDS.get(part) or rf"\x{{{ord(part):x}}}" for part in parts)

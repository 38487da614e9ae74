"""Giving a location the name under which its documents are kept."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from groundkit_core.settings import Source


def names_for(locations: Iterable[Path | str], known: Mapping[str, Source]) -> list[str]:
    """The name that each location already has, or else a free one: `docs`, then `papers-docs`, then `docs-2`."""
    names = {_resolved(source.path): name for name, source in known.items()}
    taken, given = set(known), []
    for location in locations:
        if (place := _resolved(location)) not in names:
            names[place] = next(name for name in _candidates(location) if name not in taken)
            taken.add(names[place])
        given.append(names[place])
    return given


def _resolved(location: Path | str) -> Path | str:
    return location.resolve() if isinstance(location, Path) else location


def _candidates(place: Path | str) -> Iterator[str]:
    location = place if isinstance(place, Path) else PurePosixPath(str(urlsplit(place).hostname), *place.split("/")[3:])
    stem, parent = (part.encode(errors="replace").decode() for part in (location.name or "root", location.parent.name))
    return itertools.chain((stem, f"{parent}-{stem}"), (f"{stem}-{number}" for number in itertools.count(2)))

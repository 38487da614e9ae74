"""Giving a location the name under which its documents are kept."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from groundkit_core.settings import Source


def name_for(location: Path, known: Mapping[str, Source]) -> str:
    """The name that `location` already has, or else a free one: `docs`, then `papers-docs`, then `docs-2`."""
    for name, source in known.items():
        if source.path == location:
            return name
    stem, parent = (part.encode(errors="replace").decode() for part in (location.name or "root", location.parent.name))
    candidates = itertools.chain((stem, f"{parent}-{stem}"), (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in known)

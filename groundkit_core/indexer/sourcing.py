"""Adding, moving and forgetting the sources that a collection remembers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from groundkit_core.collection.folder import Folder, Sources
from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.settings import Given, Settings, Source, overlay
from groundkit_core.settings.sources import place_of
from groundkit_core.sources.listing import Listing
from groundkit_core.sources.naming import names_for


class Sourcing:
    """The settings that an `Indexer` was given, and the sources that have been added through it since."""

    def __init__(self, folder: Folder, given: Mapping[str, Any]) -> None:
        self._folder, self._given = folder, given
        self._added: Sources = {}
        self._reached: set[Path | str] = set()

    @property
    def flags(self) -> dict[str, Any]:
        """A source added here outranks its entry in the settings file, as other arguments do."""
        return overlay(self._given, {"sources": self._added})

    @property
    def settings(self) -> Settings:
        return self._folder.settings(self.flags)

    def named(
        self, paths: Sequence[str | Path], name: str | None, patterns: Mapping[str, Any], known: Sources
    ) -> Sources:
        """The sources that these places would be among those `known`. Patterns that are None stay as they were."""
        locations, places = list(map(place_of, paths)), {source.path for source in known.values()}
        for path, location in zip(paths, locations, strict=True):
            if isinstance(location, str):
                continue
            if not location.exists() and location not in places:
                raise SetupError(f"{path} does not exist.")
            if location.resolve().is_relative_to(self._folder.path) and location != self._folder.uploads:
                raise SettingsError(f"{path} is within the collection. Give the collection its own folder with -c.")
        given, sources = {key: value for key, value in patterns.items() if value is not None}, {}
        for chosen, location in zip([name] if name else names_for(locations, known), locations, strict=True):
            earlier = known[chosen].model_dump() if chosen in known else {}
            if earlier and known[chosen].scheme != Source(path=location).scheme:
                del earlier["options"]
            sources[chosen] = source = Source.model_validate(earlier | given | {"path": location})
            if source.is_remote and location not in places and location not in self._reached:
                _require_something(source)
                self._reached.add(location)
        return sources

    def add(self, paths: Sequence[str | Path], name: str | None, patterns: Mapping[str, Any]) -> list[str]:
        added = self.named(paths, name, patterns, self.settings.sources)  # Refused before any collection is made.

        def add(known: Sources) -> Sources:
            added.clear()
            added.update(self.named(paths, name, patterns, known))
            return known | added

        self._folder.remember(self.flags, add)
        filed = Given.read(self._given, self._folder.path).values.get("sources", {})
        self._added |= {chosen: source for chosen, source in added.items() if chosen in filed}
        return list(added)

    def forget(self, names: Sequence[str]) -> None:
        self._added = {name: source for name, source in self._added.items() if name not in names}
        self._folder.remember(self.flags, lambda known: {n: source for n, source in known.items() if n not in names})

    def forget_missing(self, names: Sequence[str]) -> None:
        """After their documents have been removed on purpose."""
        sources = self.settings.sources
        self.forget([name for name in names if name in sources and sources[name].is_missing])


def _require_something(source: Source) -> None:
    """A mistyped prefix is not missing but empty, and must not be remembered either."""
    from groundkit_core.sources.remote import Remote

    with Remote(source) as remote:
        if remote.listing() == Listing():
            raise SetupError(f"There is nothing at {source.path}.")

"""The layers that fill the settings: a file, variables and flags."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from groundkit_core.errors import SettingsError
from groundkit_core.settings.model import Settings
from groundkit_core.settings.sources import located

SETTINGS_FILE = "groundkit.toml"
_PREFIX = "GROUNDKIT_"
_NOT_SETTINGS = {"GROUNDKIT_COLLECTION", "GROUNDKIT_SETTINGS", "GROUNDKIT_TOKEN"}
_OF_ONE_COLLECTION = ("sources", "sinks")
"""At the top of the file, these reach no collection that has a table of its own."""


@dataclass(frozen=True, slots=True)
class Given:
    """What the user has set for this run."""

    values: dict[str, Any]
    file: str | None
    file_keys: list[str]

    @classmethod
    def read(cls, flags: Mapping[str, Any], collection: Path | None = None) -> "Given":
        """The settings file, then variables, then `flags`, where None is unset."""
        variables = {
            name.removeprefix(_PREFIX).lower(): value
            for name, value in os.environ.items()
            if name.startswith(_PREFIX) and name not in _NOT_SETTINGS and value
        }
        # It may be set for another program, so anything that is meant for groundkit outranks it.
        ambient = {"base_url": url} if (url := os.environ.get("OPENAI_BASE_URL")) else {}
        file = _settings_file()
        filed = _filed_for(collection, file) if file else {}
        values = overlay(ambient, filed, variables, {key: value for key, value in flags.items() if value is not None})
        return cls(values, str(file) if file else None, sorted(filed.keys() - {"sources"}))


def overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key, except that sources add up."""
    merged: dict[str, Any] = {}
    for layer in layers:
        earlier = merged.get("sources")
        merged |= layer
        if isinstance(earlier, dict) and isinstance(merged["sources"], dict):
            merged["sources"] = earlier | merged["sources"]
    return merged


def validate(values: Mapping[str, Any]) -> Settings:
    """Build the model, or raise `SettingsError` naming each bad key. Values are never echoed: one may be a secret."""
    # An empty value asks for the default, except where it is a value: a model can be used without its prefix.
    chosen = {k: v for k, v in values.items() if v != "" or k.endswith("_prefix") or k not in Settings.model_fields}
    try:
        return Settings.model_validate({"embedder": "local", **chosen})
    except ValidationError as error:
        problems = [
            f"`{'.'.join(map(str, problem['loc']))}`: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        ]
        raise SettingsError(
            f"Bad settings in {SETTINGS_FILE}, a {_PREFIX}* variable or a flag. {'; '.join(problems)}"
        ) from None


def declared_collections() -> dict[str, Path]:
    """The folder of each `[collections.NAME]` table in the settings file."""
    file = _settings_file()
    return {name: folder for name, (folder, _) in _read(file)[1].items()} if file else {}


def _settings_file() -> Path | None:
    named = os.environ.get("GROUNDKIT_SETTINGS")
    return Path(named or SETTINGS_FILE).resolve() if named or Path(SETTINGS_FILE).exists() else None


def _filed_for(collection: Path | None, file: Path) -> dict[str, Any]:
    values, tables = _read(file)
    for folder, own in tables.values():
        if folder == collection:
            values = {key: value for key, value in values.items() if key not in _OF_ONE_COLLECTION} | own
    settings = validate(values)
    for key, places in (("sources", settings.sources), ("sinks", settings.sinks)):
        for name in (name for name, place in places.items() if place.path):
            values[key][name] = located(values[key][name], file.parent)
    return values


def _read(file: Path) -> tuple[dict[str, Any], dict[str, tuple[Path, dict[str, Any]]]]:
    """The top of the file, and each collection's folder and table."""
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{file} cannot be read as TOML: {error}") from None
    tables = values.pop("collections", {})
    if not isinstance(tables, dict) or not all(
        isinstance(table, dict) and re.fullmatch(r"\w+", name, re.ASCII) for name, table in tables.items()
    ):
        raise SettingsError(f"{file}: write each collection as [collections.NAME], in letters, digits and underscores.")
    folders = {
        name: (file.parent / Path(str(table.pop("path", f".groundkit-{name}"))).expanduser()).resolve()
        for name, table in tables.items()
    }
    if len(set(folders.values())) < len(folders):
        raise SettingsError(f"{file}: two collections have the same `path`.")
    return values, {name: (folders[name], table) for name, table in tables.items()}

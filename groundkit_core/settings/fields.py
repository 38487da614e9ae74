"""The types that settings are made of. A field with `exclude=True` is never stored in a collection."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Strict(BaseModel):
    # Only the model that joins all groups is ever built, which every command has to wait for.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def absolute(path: str | Path) -> Path:
    """Links are kept, so that a source such as `current` follows its link from one release to the next."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _from_text(value: object) -> object:
    """A variable holds a list as JSON, or a single item as it is."""
    if isinstance(value, str):
        value = json.loads(value) if re.match(r'\s*\[\s*["{\]]', value) else [value]
    return [item for item in value if item != ""] if isinstance(value, list | tuple) else value


def _without_secret(value: str | None) -> str | None:
    if not value:
        return None
    url = urlsplit(value)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("use a URL such as http://localhost:8080")
    if url.username or url.password or url.query:
        raise ValueError("the URL is stored, so it may hold no password or query; put the key in its variable")
    return value


T = TypeVar("T")
Listed = Annotated[tuple[T, ...], BeforeValidator(_from_text)]
Patterns = Listed[str]
Share = Annotated[float, Field(ge=0, le=1)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Url = Annotated[str | None, AfterValidator(_without_secret)]

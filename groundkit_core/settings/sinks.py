"""Where chunks are served from."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from groundkit_core.settings.fields import Strict, absolute

KINDS = {
    "pgvector": (("postgresql", "postgres"), r"([^.\0]+\.)?[^.\0]+", "PGPASSWORD"),
    "qdrant": (("http", "https", None), r"[A-Za-z0-9][\w-]*", "QDRANT_API_KEY"),
}
"""Each is a module of `groundkit_core.sinks`: its URL schemes (None for a `path`), table names and usual secret."""

_LONGEST_TABLE = 48
"""Bytes. Postgres cuts a name at 63, and a rebuild adds a suffix."""

Language = Annotated[
    Literal[
        "arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian",
        "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish", "none",
    ],
    BeforeValidator(lambda name: str(name).lower()),
]  # fmt: skip


class Place(Strict):
    """A sink beside the embedded index. Its name is its key in `Settings.sinks`."""

    kind: str
    url: str | None = None
    path: Annotated[Path, AfterValidator(absolute)] | None = None
    table: str = "groundkit_chunks"
    """In Qdrant, the collection."""
    secret_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the variable that holds the password or key, if it is not the kind's usual one."""

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f"`kind` is one of {', '.join(KINDS)}")
        schemes, tables, variable = KINDS[self.kind]
        try:
            url = urlsplit(self.url or "")
            # A password with a slash or a question mark in it ends the host early.
            has_secret = url.password is not None or "@" in url.path + url.query + url.fragment
        except ValueError:  # Its message may quote the URL.
            raise ValueError("`url` is not a URL") from None
        if bool(self.url) == bool(self.path) or (url.scheme if self.url else None) not in schemes:
            raise ValueError(f"give a `url` that starts with {schemes[0]}://" + ", or a `path`" * (None in schemes))
        has_secret |= any(re.search("password|secret|token|(?<!ssl)key", name) for name in parse_qs(url.query.lower()))
        if has_secret or (url.scheme.startswith("http") and url.username):
            raise ValueError(f"the URL is stored, so it may hold no secret; put that in {variable}")
        if not re.fullmatch(tables, self.table, re.ASCII) or any(
            len(part.encode()) > _LONGEST_TABLE for part in self.table.split(".")
        ):
            raise ValueError(f"`table` must match {tables} and have at most {_LONGEST_TABLE} bytes")
        return self


Places = Annotated[dict[str, Place], BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)]


class SinkSettings(Strict):
    language: Language = Field("english", description="Stemming and stop words of keyword search; `none` for neither.")
    sinks: Places = Field({}, description="More stores to fill, by name, each a table with a `kind` and a `url`.")

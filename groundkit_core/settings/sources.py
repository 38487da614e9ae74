"""Where documents come from."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from groundkit_core.errors import SettingsError
from groundkit_core.settings.fields import Listed, Patterns, Share, Strict, absolute

_OPTIONS: dict[str, dict[str, type]] = {
    "s3": {"endpoint_url": str, "region": str, "profile": str, "anon": bool, "requester_pays": bool},
    "gs": {"endpoint_url": str, "project": str, "anon": bool, "requester_pays": bool},
    "az": {"account_name": str, "anon": bool},
    "sftp": {"key_filename": str, "known_hosts": str},
}
"""By scheme. Options are stored, so only those that hold no secret are allowed."""
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+]+)://([^/]*)(.*)", re.DOTALL)
_BUCKET = re.compile(r"[\w.$-]+")
_SERVER = re.compile(r"([\w.@+\\-]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?")


def place_of(path: str | Path) -> Path | str:
    """A URL as text, or else an absolute path. A URL that is refused is never echoed: it may hold a secret."""
    if not (url := _URL.fullmatch(path) if isinstance(path, str) else None):
        return absolute(path)
    scheme, host, within = url[1].lower(), url[2], url[3]
    if scheme not in _OPTIONS:
        raise SettingsError(f"A source cannot be a {scheme}:// URL. Use one of {'://, '.join(_OPTIONS)}://.")
    if "?" in within or not (_SERVER if scheme == "sftp" else _BUCKET).fullmatch(host):
        form = "USER@HOST:PORT/FOLDER" if scheme == "sftp" else "BUCKET/PREFIX"
        raise SettingsError(
            f"Write the source as {scheme}://{form}. The URL is stored, so it may hold no password or query; "
            "put credentials in their variables."
        )
    return f"{scheme}://{host}{within.rstrip('/')}"


class Source(Strict):
    """A folder, a single file, or the URL of either. Its name is its key in `Settings.sources`."""

    path: Annotated[Path | str, BeforeValidator(lambda path: place_of(path) if isinstance(path, str | Path) else path)]
    """Text only if it is a URL."""
    options: dict[str, str | bool] = Field(default={})
    """How to reach a URL."""
    include: Patterns = ()
    exclude: Patterns = ()
    hold_below: Share | None = None
    vision_below: Share | None = None
    """These two overrule the settings of the same names."""
    vision: bool = True
    """False keeps this source's images from the vision model."""

    @property
    def is_remote(self) -> bool:
        return isinstance(self.path, str)

    @property
    def scheme(self) -> str:
        return self.path.partition("://")[0] if isinstance(self.path, str) else "file"

    @property
    def is_missing(self) -> bool:
        """Whether it is a local place that is not there."""
        return isinstance(self.path, Path) and not self.path.exists()

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        allowed = _OPTIONS.get(self.scheme, {})
        for name, value in self.options.items():
            if name not in allowed:
                choice = f"use {', '.join(allowed)}" if allowed else "only a URL has options"
                raise ValueError(f"`{name}` is no option of this source; {choice}. Credentials go in their variables")
            if not isinstance(value, allowed[name]):
                raise ValueError(f"`{name}` must be {'true or false' if allowed[name] is bool else 'text'}")
            if name == "endpoint_url" and not re.fullmatch(r"https?://[^@?]+", str(value)):
                raise ValueError("`endpoint_url` must be an http(s) URL without a password or a query")
        return self


class Attachment(Strict):
    """Metadata and access labels for the documents whose paths match."""

    paths: Patterns
    source: str | None = None
    metadata: dict[str, str] = Field({})
    labels: Patterns = ()


class SourceSettings(Strict):
    sources: dict[str, Source] = Field({}, description="Sources by name, each a table with a `path`.")
    include: Patterns = Field((), description="Read only the files that match these gitignore patterns.")
    exclude: Patterns = Field((), description="Leave out the files and folders that match these patterns.")
    attach: Listed[Attachment] = Field((), description="Metadata and access labels by path pattern.")
    downloads: int = Field(8, ge=1, le=64, description="Objects that are downloaded at once from a source's URL.")
    spool_mb: int = Field(4096, ge=1, description="Disk space for downloads that wait to be parsed.")


def located(source: dict[str, object], folder: Path) -> dict[str, object]:
    """A source as a settings file in `folder` gives it, with its path made absolute."""
    path = str(source["path"])
    return source if _URL.fullmatch(path) else source | {"path": folder / Path(path).expanduser()}

"""Every setting, in one validated model, and the layers that fill it."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
)

from groundkit_core.errors import SettingsError
from groundkit_core.parsing.options import ModelPages, ParseOptions

SETTINGS_FILE = "groundkit.toml"
DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MAX_CONCURRENT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_PREFIX = "GROUNDKIT_"
_NOT_SETTINGS = {"GROUNDKIT_COLLECTION", "GROUNDKIT_SETTINGS", "GROUNDKIT_TOKEN"}
NOT_REMEMBERED = {"passwords", "tokens", "workers"}
"""Secrets, and what belongs to the machine."""
OF_THE_MODEL = {"dimensions", "tokenizer", "token_limit", "model_file", "pooling", "query_prefix", "document_prefix"}
"""Settings that are forgotten when the embedder changes."""


def absolute(path: str | Path) -> Path:
    """Links are kept, so that a source such as `current` follows its link from one release to the next."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _from_text(value: object) -> object:
    """A variable holds a list as JSON, or a single item as it is."""
    if isinstance(value, str):
        value = json.loads(value) if re.match(r'\s*\[\s*["{\]]', value) else [value]
    return [item for item in value if item != ""] if isinstance(value, list | tuple) else value


T = TypeVar("T")
Listed = Annotated[tuple[T, ...], BeforeValidator(_from_text)]
Patterns = Listed[str]
Language = Annotated[
    Literal[
        "arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian",
        "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish", "none",
    ],
    BeforeValidator(lambda name: str(name).lower()),
]  # fmt: skip
Share = Annotated[float, Field(ge=0, le=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Source(_Strict):
    """A folder or a single file. Its name is its key in `Settings.sources`."""

    path: Annotated[Path, AfterValidator(absolute)]
    include: Patterns = ()
    exclude: Patterns = ()


class Attachment(_Strict):
    """Metadata and access labels for the documents whose paths match."""

    paths: Patterns
    source: str | None = None
    metadata: dict[str, str] = {}
    labels: Patterns = ()


class Token(_Strict):
    """A bearer token of the HTTP service."""

    secret: Annotated[SecretStr, Field(min_length=16)]
    write: bool = False
    labels: Patterns | None = None


class Settings(_Strict):
    """What groundkit reads, how, and with which model."""

    sources: dict[str, Source] = Field({}, description="Sources by name, each with `path`, `include` and `exclude`.")
    include: Patterns = Field((), description="Read only the files that match these gitignore patterns.")
    exclude: Patterns = Field((), description="Leave out the files and folders that match these patterns.")
    attach: Listed[Attachment] = Field((), description="Metadata and access labels by path pattern.")

    workers: int = Field(DEFAULT_MAX_CONCURRENT, ge=1, description="Child processes that parse and chunk.")
    parse_timeout: float = Field(300, gt=0, description="Seconds a parser may go without finishing a page.")
    parse_memory_mb: int = Field(4096, ge=64, description="Memory at which a parser is killed.")
    max_file_mb: int = Field(1024, ge=1, description="A larger file is quarantined unread.")
    passwords: Listed[SecretStr] = Field((), description="Passwords to try on locked files. Never stored.")
    ocr: bool = Field(True, description="Read scans and images. When off, such pages are held.")
    ocr_language: str = Field("en", description="The language of scanned text.")
    layout_models: ModelPages = Field("off", description="PDF pages for Docling's models: `off`, `flagged` or `all`.")
    include_hidden: bool = Field(False, description="Keep hidden text, sheets and slides.")

    hold_below: Share = Field(0.5, description="A page that scores less is held. 0.5 is where POOR ends.")
    max_held_share: Share = Field(1, description="Dagster's confidence check blocks a batch with more pages held.")
    chunk_tokens: int = Field(256, ge=32, description="The most tokens in a chunk, header included.")

    embedder: str = Field("local", description="`local`, `local:REPO`, `local:FOLDER` or `openai:MODEL`.")
    dimensions: int | None = Field(None, ge=1, description="Ask the API for shorter vectors.")
    base_url: str | None = Field(None, description="An OpenAI-compatible API. `OPENAI_BASE_URL` sets it too.")
    tokenizer: str | None = Field(None, description="Hub repository or folder of a compatible API's tokenizer.")
    token_limit: int | None = Field(None, ge=32, description="The model's input limit, if it does not declare one.")
    model_file: str | None = Field(None, description="The ONNX file within a local model's repository.")
    pooling: Literal["mean", "cls", "last"] | None = Field(None, description="For a local model that declares none.")
    query_prefix: str | None = Field(None, description="Put before each query, for models trained with one.")
    document_prefix: str | None = Field(None, description="Put before each chunk, for models trained with one.")
    embed_concurrency: int = Field(8, ge=1, description="API requests in flight.")
    embed_batch: int = Field(128, ge=1, le=2048, description="Inputs in one API request.")
    embed_retries: int = Field(6, ge=0, description="Further tries after a 429, a 5xx, a timeout or a bad reply.")
    embed_timeout: float = Field(60, gt=0, description="Seconds to wait for one reply.")

    language: Language = Field("english", description="Stemming and stop words of keyword search; `none` for neither.")
    tokens: Listed[Token] = Field((), description="Bearer tokens of `groundkit serve`. Never stored.")
    max_upload_mb: int = Field(100, ge=1, description="The largest upload that `groundkit serve` takes.")

    @field_validator("embedder")
    @classmethod
    def _name_provider_and_model(cls, value: str) -> str:
        provider, _, model = value.partition(":")
        if provider == "local":
            is_folder = model.startswith((".", "~")) or Path(model).is_absolute()
            return f"local:{Path(model).expanduser().resolve() if is_folder else model or DEFAULT_LOCAL_MODEL}"
        if provider == "openai":
            return f"openai:{model or 'text-embedding-3-small'}"
        raise ValueError("use `local`, `local:MODEL` or `openai:MODEL`, such as openai:text-embedding-3-small")

    @field_validator("base_url")
    @classmethod
    def _hold_no_secret(cls, value: str | None) -> str | None:
        if not value:
            return None
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("use a URL such as http://localhost:8080/v1")
        if url.username or url.password or url.query:
            raise ValueError("the URL is stored, so it may hold no password or query; put the key in OPENAI_API_KEY")
        return value

    @property
    def parse_options(self) -> ParseOptions:
        passwords = tuple(password.get_secret_value() for password in self.passwords)
        return ParseOptions(passwords, self.ocr, self.ocr_language, self.layout_models, self.include_hidden)


@dataclass(frozen=True, slots=True)
class Given:
    """What the user has set for this run."""

    values: dict[str, Any]
    file: str | None
    file_keys: list[str]

    @classmethod
    def read(cls, flags: Mapping[str, Any]) -> "Given":
        """The settings file, then variables, then `flags`, where None is unset."""
        variables = {
            name.removeprefix(_PREFIX).lower(): value
            for name, value in os.environ.items()
            if name.startswith(_PREFIX) and name not in _NOT_SETTINGS and value
        }
        # It may be set for another program, so anything that is meant for groundkit outranks it.
        ambient = {"base_url": url} if (url := os.environ.get("OPENAI_BASE_URL")) else {}
        named = os.environ.get("GROUNDKIT_SETTINGS")
        file = Path(named or SETTINGS_FILE).resolve() if named or Path(SETTINGS_FILE).exists() else None
        filed = _read_file(file) if file else {}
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


def _read_file(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{file} cannot be read as TOML: {error}") from None
    for name in validate(values).sources:
        values["sources"][name]["path"] = file.parent / Path(values["sources"][name]["path"]).expanduser()
    return values

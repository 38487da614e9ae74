"""Embedding through OpenAI's API or one that is compatible with it."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from groundkit_core.embedding.embedder import unit_vectors
from groundkit_core.embedding.model import OPENAI_MODELS, Model
from groundkit_core.embedding.model_files import fetch
from groundkit_core.embedding.tokens import Counting
from groundkit_core.errors import SetupError
from groundkit_core.hosted import HostedApi, TryAgainError
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    import openai

    from groundkit_core.embedding.embedder import Vectors

_INPUT_LIMIT = 8191


class _Row(msgspec.Struct):
    index: int
    embedding: bytes | list[float]
    """Some compatible servers ignore the request for base64."""


class _Reply(msgspec.Struct):
    data: list[_Row]


class Provider:
    batch_tokens = 250_000
    """Under the API's 300,000, which it checks with an estimate of its own."""

    def __init__(self, settings: Settings) -> None:
        self.concurrency, self.batch_inputs = settings.embed_concurrency, settings.embed_batch
        self.checksum = None
        self._settings, self._model = settings, Model.of(settings)
        self.api = HostedApi(
            settings.base_url, self._model.name, settings.embed_retries, settings.embed_timeout, "OPENAI_API_KEY"
        )

    @cached_property
    def counting(self) -> Counting:
        name = self._settings.tokenizer
        if name and Path(name).is_dir():
            name = str(Path(name).resolve())
        tokenizer = fetch(name, ("tokenizer.json",)) / "tokenizer.json" if name else None
        return Counting(tokenizer, self._settings.token_limit or _INPUT_LIMIT, self._settings.document_prefix or "")

    def load(self) -> None:
        self.api.load()

    def embed(self, texts: Sequence[str]) -> "Vectors":
        return self._embed(self.body(texts))

    def embed_query(self, query: str) -> "Vectors":
        return self._embed(self.body([]) | {"input": [(self._settings.query_prefix or "") + query]})

    def stop(self) -> None:
        self.api.stop()

    def body(self, texts: Sequence[str]) -> dict[str, Any]:
        """The request for these chunks."""
        inputs = [(self._settings.document_prefix or "") + text for text in texts]
        body: dict[str, Any] = {"model": self._model.name, "input": inputs, "encoding_format": "base64"}
        if self._settings.dimensions not in (None, OPENAI_MODELS.get(self._model.name)):
            body["dimensions"] = self._settings.dimensions
        return body

    def vectors_in(self, reply: bytes, count: int) -> "Vectors":
        """Raises `TryAgainError` unless the reply holds `count` sound vectors."""
        import numpy as np

        try:
            rows = sorted(msgspec.json.decode(reply, type=_Reply).data, key=lambda row: row.index)
            if [row.index for row in rows] != list(range(count)):
                raise TryAgainError(f"sent {len(rows)} vectors for {count} inputs")
            values = (row.embedding for row in rows)
            raw = np.array([np.frombuffer(each, "<f4") if isinstance(each, bytes) else each for each in values], "f4")
            width, vectors = raw.shape[1], unit_vectors(raw)
        except (msgspec.DecodeError, ValueError, LookupError):
            raise TryAgainError("sent a reply that holds no embeddings") from None
        if self._model.dimensions not in (None, width):
            raise SetupError(
                f"{self.api.url} sent {width} dimensions for {self._model.identity}; check that it serves it."
            )
        if vectors is None:
            raise TryAgainError("sent a vector that is zero or not a number")
        return vectors

    def _embed(self, body: dict[str, Any]) -> "Vectors":
        harmless = partial(self._request, body | {"input": ["ok"]})
        return self.api.call_checking(partial(self._request, body), harmless, "`embedder` and `dimensions`")

    def _request(self, body: dict[str, Any], client: "openai.OpenAI") -> "Vectors":
        # The typed call would turn every vector into a list of Python floats.
        return self.vectors_in(client.post("/embeddings", body=body, cast_to=bytes), len(body["input"]))

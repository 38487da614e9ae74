"""Embedding through OpenAI's API or one that is compatible with it."""

import base64
import contextlib
import json
import os
import random
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundkit_core.embedding.embedder import InputRejectedError, unit_vectors
from groundkit_core.embedding.model import OPENAI_MODELS, Model
from groundkit_core.embedding.model_files import fetch
from groundkit_core.embedding.tokens import Counting
from groundkit_core.errors import GroundkitError, PassingError, SetupError
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    import openai

    from groundkit_core.embedding.embedder import Vectors

_OPENAI_URL = "https://api.openai.com/v1"
_INPUT_LIMIT = 8191
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60.0
_PASSING_STATUSES = (408, 409, 429)
_REJECTING_STATUSES = (400, 413, 422)


class _TryAgainError(PassingError):
    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class Provider:
    """Retries are made here rather than by the client, which would accept a short reply and retry a spent quota."""

    batch_tokens = 250_000
    """Under the API's 300,000, which it checks with an estimate of its own."""

    def __init__(self, settings: Settings) -> None:
        self.concurrency, self.batch_inputs = settings.embed_concurrency, settings.embed_batch
        self.checksum = None
        self._settings, self._model = settings, Model.of(settings)
        self._url = settings.base_url or _OPENAI_URL
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._stopped = threading.Event()
        self._loading = threading.Lock()

    @cached_property
    def counting(self) -> Counting:
        name = self._settings.tokenizer
        if name and Path(name).is_dir():
            name = str(Path(name).resolve())
        tokenizer = fetch(name, ("tokenizer.json",)) / "tokenizer.json" if name else None
        return Counting(tokenizer, self._settings.token_limit or _INPUT_LIMIT, self._settings.document_prefix or "")

    def embed(self, texts: Sequence[str]) -> "Vectors":
        return self._embed([(self._settings.document_prefix or "") + text for text in texts])

    def embed_query(self, query: str) -> "Vectors":
        return self._embed([(self._settings.query_prefix or "") + query])

    def stop(self) -> None:
        self._stopped.set()

    def _embed(self, texts: list[str]) -> "Vectors":
        try:
            return self._with_retries(texts)
        except InputRejectedError:
            # The same status answers a bad input and a bad request. A harmless input tells them apart.
            try:
                self._with_retries(["ok"])
            except InputRejectedError as error:
                raise SetupError(f"Every input is refused, so check `embedder` and `dimensions`: {error}") from None
            raise

    def _with_retries(self, texts: list[str]) -> "Vectors":
        tries = 0
        while not self._stopped.is_set():
            try:
                return self._request(texts)
            except _TryAgainError as fault:
                if tries == self._settings.embed_retries:
                    raise PassingError(f"{self._url} {fault}" + f", in {tries + 1} tries" * bool(tries)) from None
                backoff = _FIRST_WAIT_S * 2**tries * random.uniform(0.75, 1.25)
                self._stopped.wait(min(max(backoff, fault.wait_s), _LONGEST_WAIT_S))
                tries += 1
        raise PassingError("the run was stopped")

    def _request(self, texts: list[str]) -> "Vectors":
        with self._loading:
            client = self._client
        import openai

        body: dict[str, Any] = {"model": self._model.name, "input": texts, "encoding_format": "base64"}
        if self._settings.dimensions not in (None, OPENAI_MODELS.get(self._model.name)):
            body["dimensions"] = self._settings.dimensions
        try:
            # The typed call would turn every vector into a list of Python floats.
            reply = client.post("/embeddings", body=body, cast_to=bytes)
        except openai.APITimeoutError:
            raise _TryAgainError(f"did not answer within {self._settings.embed_timeout:g} s") from None
        except openai.APIConnectionError:
            raise _TryAgainError("could not be reached") from None
        except openai.APIStatusError as error:
            raise self._classify(error) from None
        return self._decode(reply, len(texts))

    def _classify(self, error: "openai.APIStatusError") -> GroundkitError:
        status = error.status_code
        if status in (401, 403):  # The reply may quote the key, so none of it is shown.
            return SetupError(f"{self._url} refused the API key (HTTP {status}). Set OPENAI_API_KEY to a valid one.")
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return SetupError(f"The account at {self._url} has no quota left. Add credit, then run again.")
        if status in _PASSING_STATUSES or status >= 500:
            wait_s = 0.0
            with contextlib.suppress(ValueError):
                wait_s = float(error.response.headers.get("retry-after", 0))
            return _TryAgainError(f"answered HTTP {status}", wait_s)
        said = str(error.body.get("message", "")) if isinstance(error.body, dict) else ""
        said = (said.replace(self._key, "***") if self._key else said)[:200]
        if status in _REJECTING_STATUSES:
            return InputRejectedError(f"the embedding API refused it (HTTP {status}: {said})")
        return SetupError(f"{self._url} answered HTTP {status} for {self._model.name}; check both. {said}")

    def _decode(self, reply: bytes, count: int) -> "Vectors":
        import numpy as np

        try:
            rows = sorted(json.loads(reply)["data"], key=lambda row: row["index"])
            if [row["index"] for row in rows] != list(range(count)):
                raise _TryAgainError(f"sent {len(rows)} vectors for {count} inputs")
            # Some compatible servers ignore the request for base64.
            values = (row["embedding"] for row in rows)
            raw = np.array([np.frombuffer(base64.b64decode(v), "<f4") if isinstance(v, str) else v for v in values])
            width, vectors = raw.shape[1], unit_vectors(raw.astype(np.float32))
        except (ValueError, LookupError, TypeError):
            raise _TryAgainError("sent a reply that holds no embeddings") from None
        if self._model.dimensions not in (None, width):
            raise SetupError(
                f"{self._url} sent {width} dimensions for {self._model.identity}; check that it serves it."
            )
        if vectors is None:
            raise _TryAgainError("sent a vector that is zero or not a number")
        return vectors

    @cached_property
    def _client(self) -> "openai.OpenAI":
        if not self._key and self._url == _OPENAI_URL:
            raise SetupError("OPENAI_API_KEY is not set. Set it, or use `--embedder local`, which needs no key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError("OPENAI_API_KEY holds characters that no key has; copy it again.")
        import openai

        return openai.OpenAI(
            api_key=self._key or "none", base_url=self._url, max_retries=0, timeout=self._settings.embed_timeout
        )

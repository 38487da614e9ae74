"""Embedding on this machine with an ONNX model."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from groundkit_core.chunking.budget import EmbeddingTooLong
from groundkit_core.embedding.embedder import unit_vectors
from groundkit_core.embedding.model_files import LocalModel, locate
from groundkit_core.embedding.tokens import Counting, load_tokenizer
from groundkit_core.errors import PassingError, SetupError
from groundkit_core.hosted import InputRejectedError
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors


class Provider:
    """Runs one text at a time on each core. Nothing is padded, so a text's vector never depends on its batch."""

    batch_inputs = 64
    batch_tokens = 1 << 30

    def __init__(self, settings: Settings) -> None:
        self.concurrency = settings.workers
        self._settings = settings
        self._stopped = threading.Event()
        self._loading = threading.Lock()

    @cached_property
    def counting(self) -> Counting:
        return Counting(self._model.tokenizer, self._model.limit, self._model.document_prefix)

    @cached_property
    def checksum(self) -> str:
        with self._model.weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def embed(self, texts: Sequence[str]) -> "Vectors":
        return self._vectors([self._model.document_prefix + text for text in texts])

    def embed_query(self, query: str) -> "Vectors":
        return self._vectors([self._model.query_prefix + query])

    def stop(self) -> None:
        self._stopped.set()

    def _vectors(self, texts: list[str]) -> "Vectors":
        vectors = unit_vectors(np.stack([self._pooled(text) for text in texts]))
        if vectors is None:
            raise InputRejectedError("the model gave a vector that is zero or not a number")
        return vectors

    def _pooled(self, text: str) -> "Vectors":
        if self._stopped.is_set():
            raise PassingError("the run was stopped")
        with self._loading:
            session = self._session
        ids = np.array([load_tokenizer(self._model.tokenizer).encode(text).ids], dtype=np.int64)
        if ids.size > self._model.limit:
            raise EmbeddingTooLong(f"{ids.size} tokens do not fit the model's limit of {self._model.limit}")
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        wanted = [feed.name for feed in session.get_inputs()]
        if unknown := [name for name in wanted if name not in known]:
            raise SetupError(f"{self._model.weights} takes `{unknown[0]}`, so it is not an export for text embedding.")
        states: Vectors = session.run(None, {name: known[name] for name in wanted})[0][0]
        if states.ndim == 1:
            return states
        pooled: Vectors = {"mean": states.mean(axis=0), "cls": states[0], "last": states[-1]}[self._model.pooling]
        return pooled

    @cached_property
    def _model(self) -> LocalModel:
        return locate(self._settings)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            return onnxruntime.InferenceSession(self._model.weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base class.
            raise SetupError(f"{self._model.weights} cannot be loaded as an ONNX model: {error}") from None

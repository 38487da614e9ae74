"""Embedding on this machine with an ONNX model."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from groundkit_core.chunking.budget import EmbeddingTooLong
from groundkit_core.embedding.embedder import unit_vectors
from groundkit_core.embedding.model_files import LocalModel, locate
from groundkit_core.embedding.tokens import Counting, load_tokenizer
from groundkit_core.errors import PassingError
from groundkit_core.hosted import InputRejectedError
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors
    from groundkit_core.embedding.encoder import Encoder, Tokens
    from groundkit_core.embedding.gpu import Gpu


class Provider:
    """Runs one text at a time on each core: on a CPU a batch is no faster, and would change an 8-bit model's vectors.

    Queries stay on the CPU, which answers one sooner than a GPU starts.
    """

    batch_inputs = 64
    batch_tokens = 1 << 30

    def __init__(self, settings: Settings) -> None:
        self.concurrency = settings.workers
        self._settings = settings
        self._cores = ThreadPoolExecutor(settings.workers, "groundkit-model")
        """Shared by all calls, so that no core idles while another ends a batch."""
        self._stopped = threading.Event()
        self._loading = threading.Lock()

    @cached_property
    def counting(self) -> Counting:
        return Counting(self._model.tokenizer, self._model.limit, self._model.document_prefix)

    @cached_property
    def checksum(self) -> str:
        return self._model.checksum()

    def load(self) -> None:
        with self._loading:
            _ = self._cpu

    def embed(self, texts: Sequence[str]) -> "Vectors":
        self._require_running()
        tokens = [self._tokens(self._model.document_prefix + text) for text in texts]
        with self._loading:
            gpu = self._gpu
        return _unit(gpu.encode(tokens) if gpu else np.concatenate(list(self._cores.map(self._alone, tokens))))

    def embed_query(self, query: str) -> "Vectors":
        return _unit(self._alone(self._tokens(self._model.query_prefix + query)))

    def stop(self) -> None:
        self._stopped.set()

    def _tokens(self, text: str) -> "Tokens":
        with self._loading:
            tokenizer = load_tokenizer(self._model.tokenizer)
        ids = tokenizer.encode(text).ids
        if len(ids) > self._model.limit:
            raise EmbeddingTooLong(f"{len(ids)} tokens do not fit the model's limit of {self._model.limit}")
        return ids

    def _alone(self, tokens: "Tokens") -> "Vectors":
        self._require_running()
        with self._loading:
            cpu = self._cpu
        return cpu.together([tokens])

    def _require_running(self) -> None:
        if self._stopped.is_set():
            raise PassingError("the run was stopped")

    @cached_property
    def _model(self) -> LocalModel:
        return locate(self._settings)

    @cached_property
    def _cpu(self) -> "Encoder":
        from groundkit_core.embedding.encoder import Encoder

        return Encoder(self._model)

    @cached_property
    def _gpu(self) -> "Gpu | None":
        from groundkit_core.embedding.gpu import open_gpu

        return open_gpu(self._model, self._cpu) if self._settings.embed_on_gpu else None


def _unit(pooled: "Vectors") -> "Vectors":
    if (vectors := unit_vectors(pooled)) is None:
        raise InputRejectedError("the model gave a vector that is zero or not a number")
    return vectors

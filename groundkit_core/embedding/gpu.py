"""Running a local model on an NVIDIA GPU, where that gives each text the vector that it gets alone on the CPU."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime

from groundkit_core.embedding.encoder import Encoder, Tokens
from groundkit_core.embedding.model_files import LocalModel
from groundkit_core.embedding.tokens import load_tokenizer
from groundkit_core.errors import SetupError

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

PROVIDER = "CUDAExecutionProvider"
BATCH_TOKENS = 8192
"""With padding. It bounds the memory that a batch takes."""
_OPTIONS = {"use_tf32": "0"}
"""Recent GPUs would otherwise multiply with 10 bits of each number."""
_ROUNDING = 0.01
"""Of a vector's length. Half precision should move a vector less than this; 8-bit activations move it by a tenth."""
_PROBES = (
    "Tide tables",
    "Revenue fell by 12% in 2024.",
    "The harbour closes at dusk, and ships that come later wait outside until the pilot returns at dawn.",
)

log = logging.getLogger("groundkit.embedding")


class Gpu:
    """Runs one batch at a time, whatever the number of callers."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._busy = encoder, threading.Lock()

    def encode(self, texts: Sequence[Tokens]) -> "Vectors":
        order = sorted(range(len(texts)), key=lambda at: -len(texts[at]))
        with self._busy:
            vectors = [self._encoder.together(batch) for batch in _batches([texts[at] for at in order])]
        return np.concatenate(vectors)[np.argsort(order)]


def open_gpu(model: LocalModel, cpu: Encoder) -> Gpu | None:
    """None if there is none to use. If ONNX Runtime was built for one, a warning says why."""
    if PROVIDER not in onnxruntime.get_available_providers():
        return None
    probes = [load_tokenizer(model.tokenizer).encode(text).ids[: model.limit] for text in _PROBES]
    alone = np.concatenate([cpu.together([tokens]) for tokens in probes])
    try:
        if not _can_batch(cpu, probes, alone):
            raise SetupError(
                f"{model.weights.name} gives a text another vector in a batch than alone, as 8-bit files do. For the "
                'GPU, choose a file with full weights, such as `model_file = "onnx/model.onnx"`.'
            )
        with contextlib.redirect_stdout(sys.stderr):  # It prints which libraries are missing.
            onnxruntime.preload_dlls()
        encoder = Encoder(model, PROVIDER, _OPTIONS)
        if not _agree(encoder.together(probes), alone):
            raise SetupError("The GPU gives other vectors than the CPU.")
    except SetupError as reason:
        log.warning("Embedding on the CPU: %s With `embed_on_gpu = false` the GPU is not tried.", reason)
        return None
    return Gpu(encoder)


def _can_batch(cpu: Encoder, probes: Sequence[Tokens], alone: "Vectors") -> bool:
    """Not a model that quantises each batch as a whole, one without a mask, or one exported for single texts."""
    try:
        return _agree(cpu.together(probes), alone)
    except SetupError:
        return False


def _agree(vectors: "Vectors", others: "Vectors") -> bool:
    return bool((np.linalg.norm(vectors - others, axis=1) <= _ROUNDING * np.linalg.norm(others, axis=1)).all())


def _batches(longest_first: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    start = 0
    while start < len(longest_first):
        count = max(1, BATCH_TOKENS // len(longest_first[start]))
        yield longest_first[start : start + count]
        start += count

"""A local model loaded in ONNX Runtime: token ids go in, and one vector for each text comes out."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime

from groundkit_core.embedding.model_files import LocalModel
from groundkit_core.errors import SetupError

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

CPU = "CPUExecutionProvider"
Tokens = Sequence[int]

_FATAL_ONLY = 4
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")


class Encoder:
    """Works on the caller's thread alone, and is safe to call from several."""

    def __init__(self, model: LocalModel, provider: str = CPU, options: Mapping[str, str] | None = None) -> None:
        self._model = model
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        settings.log_severity_level = _FATAL_ONLY
        try:
            self._session = onnxruntime.InferenceSession(
                model.weights, settings, [(provider, dict(options or {}))], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no other base class.
            raise SetupError(f"{model.weights} cannot be loaded as an ONNX model: {error}") from None
        if provider not in self._session.get_providers():  # It goes on without one whose libraries are missing.
            raise SetupError(f"ONNX Runtime could not start its {provider}.")
        self._wanted = [feed.name for feed in self._session.get_inputs()]
        if unknown := [name for name in self._wanted if name not in _INPUTS]:
            raise SetupError(f"{model.weights} takes `{unknown[0]}`, so it is not an export for text embedding.")

    def together(self, texts: Sequence[Tokens]) -> "Vectors":
        """In one run, padded on the right. Padding is masked in the model and left out of the pooling."""
        lengths = [len(tokens) for tokens in texts]
        positions = np.tile(np.arange(max(lengths), dtype=np.int64), (len(texts), 1))
        mask, ids = positions < np.array(lengths)[:, None], np.zeros_like(positions)
        ids[mask] = np.concatenate(texts)
        feeds = dict(zip(_INPUTS, (ids, mask.astype(np.int64), np.zeros_like(ids), positions), strict=True))
        try:
            output = self._session.run(None, {name: feeds[name] for name in self._wanted})[0]
        except Exception as error:
            raise SetupError(
                f"{self._model.weights} failed on a text of {max(lengths)} tokens. Lower `token_limit` if the model "
                f"takes fewer; if a GPU ran out of memory, set `embed_on_gpu = false`. ONNX Runtime says: {error}"
            ) from None
        states: Vectors = output.astype(np.float32, copy=False)
        if states.ndim == 2:  # The model pools for itself.
            return states
        return np.stack([self._pooled(row[:length]) for row, length in zip(states, lengths, strict=True)])

    def _pooled(self, states: "Vectors") -> "Vectors":
        pooling = self._model.pooling
        pooled: Vectors = states.mean(axis=0) if pooling == "mean" else states[0 if pooling == "cls" else -1]
        return pooled

"""What the rest of groundkit knows of an embedder."""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from groundkit_core.embedding.model import Model
from groundkit_core.embedding.tokens import Counting
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt

    Vectors = npt.NDArray[np.float32]

_PROVIDERS = {"local": "groundkit_core.embedding.local", "openai": "groundkit_core.embedding.openai_api"}
"""Each module has a class `Provider` that is an `Embedder`."""


class Embedder(Protocol):
    """Cheap to make: the model or the client is loaded at the first call. Safe to call from `concurrency` threads."""

    concurrency: int
    batch_inputs: int
    batch_tokens: int

    @property
    def counting(self) -> Counting:
        """The model's tokenizer and its limit on one input."""

    @property
    def checksum(self) -> str | None:
        """Of the weights, where they can be seen, since files can change under one name."""

    def load(self) -> None:
        """Do now what the first call would otherwise have to."""

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """A unit vector for each text, in order. Never cuts a text: one past the limit is an error."""

    def embed_query(self, query: str) -> "Vectors": ...

    def stop(self) -> None:
        """Make the calls under way give up at their next chance."""


def open_embedder(settings: Settings) -> Embedder:
    embedder: Embedder = importlib.import_module(_PROVIDERS[Model.of(settings).provider]).Provider(settings)
    return embedder


def chunk_counting(embedder: Embedder, settings: Settings) -> Counting:
    """The model's counting, with the limit lowered to the chunk size."""
    counting = embedder.counting
    return dataclasses.replace(counting, limit=min(counting.limit, settings.chunk_tokens))


def unit_vectors(vectors: "Vectors") -> "Vectors | None":
    """Scaled to length 1, or None if any is zero or not finite."""
    import numpy as np

    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / lengths).astype(np.float32, copy=False) if np.isfinite(lengths).all() and lengths.all() else None

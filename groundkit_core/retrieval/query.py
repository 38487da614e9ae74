"""Embedding a query of any length."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from groundkit_core.chunking.budget import EmbeddingTooLong
from groundkit_core.embedding.embedder import Embedder
from groundkit_core.embedding.tokens import Counting, load_budget

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_ROOM_FOR_PREFIX = 24


def query_vector(embedder: Embedder, query: str) -> "Vectors":
    """A query past the model's limit is embedded in parts, whose mean stands for it. None of it is dropped."""
    import numpy as np

    total = np.sum(list(_weighted_parts(embedder, query)), axis=0)
    vector: Vectors = (total / np.linalg.norm(total)).astype(np.float32)
    return vector


def _weighted_parts(embedder: Embedder, query: str) -> Iterator["Vectors"]:
    if len(query) == 1 or _fits(query, embedder.counting):
        try:
            yield embedder.embed_query(query)[0] * len(query)
            return
        except EmbeddingTooLong:  # The model's prefix is longer than most.
            if len(query) == 1:
                raise
    middle = len(query) // 2
    space = query.rfind(" ", middle // 2 + 1, middle + 1)
    at = space if space > 0 else middle
    yield from _weighted_parts(embedder, query[:at])
    yield from _weighted_parts(embedder, query[at:])


def _fits(query: str, counting: Counting) -> bool:
    room = counting.limit - _ROOM_FOR_PREFIX
    # No token is shorter than a byte, so most queries need no tokenizer here.
    return len(query.encode()) <= room or load_budget(counting).count(query) <= room

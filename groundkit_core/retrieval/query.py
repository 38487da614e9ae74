"""Embedding a query of any length."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from groundkit_core.embedding.embedder import Embedder
from groundkit_core.embedding.tokens import Counting, load_budget

if TYPE_CHECKING:
    from groundkit_core.embedding.embedder import Vectors

_ROOM_FOR_PREFIX = 24


def query_vector(embedder: Embedder, query: str) -> "Vectors":
    """A query past the model's limit is embedded in parts, whose mean stands for it. None of it is dropped."""
    import numpy as np

    total = sum(embedder.embed_query(part)[0] * len(part) for part in _parts(query, embedder.counting))
    vector: Vectors = (total / np.linalg.norm(total)).astype(np.float32)
    return vector


def _parts(query: str, counting: Counting) -> Iterator[str]:
    room = counting.limit - _ROOM_FOR_PREFIX
    # No token is shorter than a byte, so most queries need no tokenizer here.
    if len(query.encode()) <= room or len(query) == 1 or load_budget(counting).count(query) <= room:
        yield query
        return
    middle = len(query) // 2
    space = query.rfind(" ", middle // 2 + 1, middle + 1)
    at = space if space > 0 else middle
    yield from _parts(query[:at], counting)
    yield from _parts(query[at:], counting)

"""Measuring text against the embedding model's limit."""

from collections.abc import Callable
from dataclasses import dataclass

from groundkit_core.errors import GroundkitError

NO_ROOM = "`chunk_tokens` leaves no room for text beside the context header; raise it."
_MOST_CHARACTERS_A_TOKEN = 12
"""WordPiece counts any endless word as one unknown token, so length has to bound a chunk as well."""


class EmbeddingTooLong(GroundkitError):
    """The model would cut this input. The caller has to split it."""


@dataclass(frozen=True, slots=True)
class Budget:
    """How many tokens one input may have, and how the model counts them."""

    count: Callable[[str], int]
    limit: int
    overhead: int = 0
    """Tokens that the model adds to every input: its markers and its prefix."""

    def size(self, text: str) -> int:
        """The room that `text` takes. Text far past the limit is not tokenized, which can take quadratic time."""
        floor = len(text) // _MOST_CHARACTERS_A_TOKEN
        return floor if floor > self.limit else max(floor, self.count(text))

    def validate(self, enriched: str) -> int:
        """The exact number of tokens that the model will see, or `EmbeddingTooLong`."""
        tokens = self.count(enriched) + self.overhead
        if tokens > self.limit:
            raise EmbeddingTooLong(f"{tokens} tokens do not fit the limit of {self.limit}")
        return tokens

    def shorten(self, text: str, room: int) -> str:
        """For context that is repeated, never for a document's own text."""
        keep = len(text)
        short = text
        while keep and (size := self.size(short)) > room:
            keep = min(keep - 1, keep * room // size)
            head, space, _ = text[: keep + 1].rpartition(" ")
            short = (head if space and len(head) > keep // 2 else text[:keep]).rstrip() + "…"
        return short

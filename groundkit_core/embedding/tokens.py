"""Counting tokens as the embedding model does. Child processes load this, and nothing else of `embedding`."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from groundkit_core.chunking.budget import Budget
from groundkit_core.errors import SetupError

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

_WORD_END = re.compile(r" (?<=\S )")
_LINE_START = re.compile(r"(?<=\n)(?=\S)")
"""No piece of `cl100k_base` reaches across either, so the counts of the parts add up exactly."""
_MOST_WORDS = 1 << 17
_LONGEST_WORD = 100


@dataclass(frozen=True, slots=True)
class Counting:
    """How to count, in a form that can be sent to another process."""

    tokenizer: Path | None
    """None for OpenAI's `cl100k_base`."""
    limit: int
    prefix: str = ""


@functools.cache
def load_budget(counting: Counting) -> Budget:
    if counting.tokenizer:
        tokenizer = load_tokenizer(counting.tokenizer)
        return Budget(
            lambda text: len(tokenizer.encode(text, add_special_tokens=False)),
            counting.limit,
            overhead=len(tokenizer.encode(counting.prefix)),
        )
    count = _cl100k_counter()
    return Budget(count, counting.limit, overhead=count(counting.prefix))


class _Sizes(dict[str, int]):
    """The sizes of the words that have been seen."""

    def __init__(self, measure: Callable[[str], int]) -> None:
        self._measure = measure

    def __missing__(self, word: str) -> int:
        if len(self) >= _MOST_WORDS:
            self.clear()
        size = self._measure(word)
        if len(word) <= _LONGEST_WORD:
            self[word] = size
        return size


@functools.cache
def _cl100k_counter() -> Callable[[str], int]:
    """Words recur, and the chunker counts each text in parts and then whole, so looking up is twice as fast."""
    encode = _cl100k_encoder()

    def measure(lead: str, word: str) -> int:
        if "\n" in word and len(lines := _LINE_START.split(word)) > 1:
            return (spaced if lead else bare)[lines[0]] + sum(map(bare.__getitem__, lines[1:]))
        return len(encode(lead + word))

    def count(text: str) -> int:
        words = iter(_WORD_END.split(text))
        return bare[next(words)] + sum(map(spaced.__getitem__, words))

    bare, spaced = _Sizes(functools.partial(measure, "")), _Sizes(functools.partial(measure, " "))
    return count


def _cl100k_encoder() -> Callable[[str], list[int]]:
    import tiktoken

    try:
        return tiktoken.get_encoding("cl100k_base").encode_ordinary
    except (OSError, ValueError):
        raise SetupError(
            "tiktoken could not download its `cl100k_base` vocabulary. Run groundkit once where the internet can be "
            "reached, with TIKTOKEN_CACHE_DIR set to a folder; then copy that folder here and set the variable again."
        ) from None


@functools.cache
def load_tokenizer(file: Path) -> "CompiledTokenizer":
    """With the file's own truncation off, which would hide exactly what is being checked."""
    from tokenizers import Tokenizer

    try:
        tokenizer: Any = Tokenizer.from_file(str(file))
        if not hasattr(tokenizer, "compile"):  # The `models` extra holds tokenizers below version 1.
            tokenizer.no_truncation()
            tokenizer.no_padding()
            return cast("CompiledTokenizer", tokenizer)
        tokenizer.truncation = tokenizer.padding = None
        return cast("CompiledTokenizer", tokenizer.compile())
    except Exception as error:  # Below version 1 it raises nothing more exact.
        raise SetupError(f"{file} is not a usable tokenizer: {error}") from None

"""Counting tokens as the embedding model does. Child processes load this, and nothing else of `embedding`."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from groundkit_core.chunking.budget import Budget
from groundkit_core.errors import SetupError

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer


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
    import tiktoken

    try:
        encode = tiktoken.get_encoding("cl100k_base").encode_ordinary
    except (OSError, ValueError):
        raise SetupError(
            "tiktoken could not download its `cl100k_base` vocabulary. Run groundkit once where the internet can be "
            "reached, with TIKTOKEN_CACHE_DIR set to a folder; then copy that folder here and set the variable again."
        ) from None
    return Budget(lambda text: len(encode(text)), counting.limit, overhead=len(encode(counting.prefix)))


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

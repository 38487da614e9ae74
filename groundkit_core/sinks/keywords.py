"""What a word is to keyword search. The index and its queries both go through here, so they cannot disagree.

Stop words stay in the index and are dropped from queries. Beside ICU, LanceDB would drop those of every language at
once, among them `care`, `era` and `C`.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import lancedb
from lancedb.index import FTS

if TYPE_CHECKING:
    import polars as pl

TEXT, NAME = FIELDS = ("keywords", "name_keywords")
"""Paths have an index of their own: a year can be common in the text and still tell documents apart."""

_JOINERS = r"['’]s\b|[_.,:;'’·]"
"""ICU keeps a word together across these."""
_LONGEST_WORD = 128
"""Bytes. Enough for a SHA-512 digest, or for a long word in a script that takes three a letter."""
_LETTERS_OR_DIGITS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")


@dataclass(frozen=True, slots=True)
class Analyser:
    """ICU finds words, in languages without spaces too. `language` decides their stems and the stop words."""

    language: str

    @property
    def index(self) -> FTS:
        return FTS(**self._options)

    def words(self, text: str) -> list[str]:
        """As written, in order."""
        return self._tokens(_plain(text), stem=False, lower_case=False, ascii_folding=False)

    def stems(self, text: str) -> list[str]:
        """As indexed, in order."""
        return self._tokens(_plain(text))

    def without_stop_words(self, words: list[str]) -> list[str]:
        """Capitals make an abbreviation, such as WHO or IT. If there are only stop words, they all count."""
        if self.language == "none":
            return words
        options = {"base_tokenizer": "whitespace", "stem": False, "ascii_folding": False, "remove_stop_words": True}
        kept = set(self._tokens(" ".join(words), **options))
        is_shouted = all(word == word.upper() for word in words)
        return [w for w in words if w.lower() in kept or (len(w) > 1 and w.isupper() and not is_shouted)] or words

    def _tokens(self, text: str, **options: Any) -> list[str]:
        return [token.text for token in lancedb.tokenize(text, **self._options | options)]

    @property
    def _options(self) -> dict[str, Any]:
        stemming = {"stem": False} if self.language == "none" else {"stem": True, "language": self.language.title()}
        return {"base_tokenizer": "icu", "remove_stop_words": False, "max_token_length": _LONGEST_WORD, **stemming}


def parts(word: str) -> list[str]:
    """`FY2019` as `FY` and `2019`, or `annualReport` as `annual` and `Report`. A plain word has none."""
    found = _LETTERS_OR_DIGITS.findall(word)
    return found if len(found) > 1 and word.isascii() else []


def keyword_columns(rows: "pl.DataFrame") -> dict[str, "pl.Series"]:
    """The text of each field. Only a document's first chunk has its name, so that long documents count no more."""
    import polars as pl

    paths = {path: _name(path) for path in rows["source"].unique()}
    sources, headers, texts, ordinals = (rows[name].to_list() for name in ("source", "header", "text", "ordinal"))
    fields: dict[str, Iterable[str | None]] = {
        TEXT: map("\n".join, zip(sources, headers, texts, strict=True)),
        NAME: (None if ordinal else paths[source] for source, ordinal in zip(sources, ordinals, strict=True)),
    }
    # Python sees at once that a text is normal, which polars does not.
    normal = {field: [text and unicodedata.normalize("NFKC", text) for text in each] for field, each in fields.items()}
    return {field: pl.Series(each, dtype=pl.String).str.replace_all(_JOINERS, " ") for field, each in normal.items()}


def _name(path: str) -> str:
    words = re.split(r"[\s_./!-]+", path.removesuffix(PurePosixPath(path).suffix))
    return " ".join(dict.fromkeys(itertools.chain(words, *map(parts, words))))


def _plain(text: str) -> str:
    return re.sub(_JOINERS, " ", unicodedata.normalize("NFKC", text))

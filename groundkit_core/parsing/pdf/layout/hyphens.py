"""Lines joined into running text, with the words that were divided at their ends made whole."""

import functools
import re
from collections.abc import Sequence

_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
"""Thai, Lao, Chinese and Japanese, which put no spaces between words."""
_UNSPACED_BREAK = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])|(?<=\\w[–—/])\n")
_HYPHEN_BREAK = re.compile(r"(?<=\w)([-\u2010\u00ad¬])\n(\w*)")
_LAST_WORD = re.compile(r"[\w-]*$")
_LONGEST_WORD = 40
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})
"""After these, as in `pre- and post-war`, the hyphen stands for the rest of a word."""


class Speller:
    """Decides by the document's own spelling whether a hyphen at the end of a line belongs to the word."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @functools.cached_property
    def _words(self) -> frozenset[str]:
        words: set[str] = set()
        for text in self._texts:
            words.update((_HYPHEN_BREAK.sub("-|", text) if "-\n" in text else text).split())
        return frozenset(word.strip(_PUNCTUATION).casefold() for word in words)

    def unwrap(self, text: str) -> str:
        """The text of a paragraph, given with its line breaks, as one line."""
        if "\n" not in text:
            return text
        if "-\n" in text or "/\n" in text or not text.isascii():
            text = _UNSPACED_BREAK.sub("", _HYPHEN_BREAK.sub(self._mend, text))
        return text.replace("\n", " ")

    def _mend(self, match: re.Match[str]) -> str:
        hyphen, tail = match.groups()
        found = _LAST_WORD.search(match.string[max(0, match.start() - _LONGEST_WORD) : match.start()])
        head = found[0] if found else ""
        if hyphen in "\u00ad¬" or self._is_divided(head, tail):
            return tail
        return f"{hyphen} {tail}" if tail in _CONJUNCTIONS else hyphen + tail

    def _is_divided(self, head: str, tail: str) -> bool:
        if not (head[-1:].isalpha() and tail.isalpha()) or tail.isupper() != head.isupper() or tail.istitle():
            return False
        head, tail = head.casefold(), tail.casefold()
        if head + tail in self._words:
            return True
        if f"{head}-{tail}" in self._words or "-" in head or tail in _CONJUNCTIONS:
            return False
        return not (len(head) > 2 < len(tail) and head in self._words and tail in self._words)

"""How much of a text is made of characters that mean something, in any language."""

import re
import unicodedata

_UNREADABLE = re.compile(r"[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]")
"""Replaced, control and private-use characters."""
_PLACEHOLDERS = (re.compile(r"\(cid:\d+\)"), re.compile(r"GLYPH<[^>]{0,40}>"))
"""What other extractors leave for a glyph that has no character."""
_TRAIL = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = re.compile(rf"[ÂÃÅÐÑØÙ×]{_TRAIL}|[à-ï]{_TRAIL}{{2}}|ð{_TRAIL}{{3}}")
"""UTF-8 that was read as Windows-1252: a lead byte, then as many trail bytes as it announces."""

_DAMAGE = 3
"""One bad character spoils the word around it, so a text is worthless well before all of it is bad."""
_SAMPLE = 200_000
"""Characters looked at in a longer text, taken from its start, middle and end."""

_SPELLING_SAMPLE = 900
_FEWEST_WORDS = 12
_WORD_SHARES = (0.2, 0.8)
_VOWEL_SHARES = (0.22, 0.32)
"""Languages in Latin letters have 35% to 50% of vowels, and letters taken at random have 23%."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_OTHER_LATIN = str.maketrans("ıøæœłđßØÆŁĐ‘’“”–—", "ioaoldsOALD''\"\"--")
_LETTERS = re.compile(r"[A-Za-z].?[A-Za-z]")
_NOT_LETTER = re.compile(r"[^A-Za-z]+")
_WORDLIKE = re.compile(
    r"""(?<!\S)(?=\S*?[aeiouyAEIOUY])[(\["'*]*(?:(?:[A-Z]?[a-z]++|[A-Z]++)[-'/._,:(@&]*+)++[\W\d]*?(?!\S)"""
)


def text_score(text: str) -> float | None:
    """From 0 (garbled) to 1 (sound), or None if there is nothing but white space to judge."""
    if len(text) > _SAMPLE:
        third, middle = _SAMPLE // 3, len(text) // 2
        text = text[:third] + text[middle : middle + third] + text[-third:]
    if not text or text.isspace():
        return None
    patterns = [_UNREADABLE, *_PLACEHOLDERS]  # Joined into one, they would take several times as long.
    if not text.isascii():
        patterns.append(_MOJIBAKE)
    bad = sum(len(found) for pattern in patterns for found in pattern.findall(text))
    return max(0.0, 1 - _DAMAGE * bad / sum(map(len, text.split()))) if bad else 1.0


def spelling_score(text: str) -> float | None:
    """From 0 to 1, how much text in Latin letters looks like words; None if there is too little of it to tell.

    This finds what `text_score` cannot: sound characters in the wrong places, as a font with a
    scrambled encoding or a poor OCR layer gives them. It knows no language, only that words have vowels.
    """
    middle = max(0, (len(text) - _SPELLING_SAMPLE) // 2)
    sample = text[middle : middle + _SPELLING_SAMPLE]
    if not sample.isascii():
        sample = _ACCENTS.sub("", unicodedata.normalize("NFKD", sample.translate(_OTHER_LATIN)))
    tokens = [token for token in sample.split() if len(token) > 3 and _LETTERS.search(token) and token.isascii()]
    if len(tokens) < _FEWEST_WORDS:
        return None
    joined = " ".join(tokens)
    words = len(_WORDLIKE.findall(joined)) / len(tokens)
    letters = _NOT_LETTER.sub("", joined).lower()
    vowels = sum(map(letters.count, "aeiouy")) / len(letters)
    return min(_between(words, *_WORD_SHARES), _between(vowels, *_VOWEL_SHARES))


def _between(value: float, worthless: float, sound: float) -> float:
    return min(1.0, max(0.0, (value - worthless) / (sound - worthless)))

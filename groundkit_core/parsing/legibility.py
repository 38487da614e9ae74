"""How much of a text is made of characters that mean something, in any language."""

import re

_UNREADABLE = re.compile(
    r"[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]"  # Replaced, control and private-use.
    r"|\(cid:\d+\)|GLYPH<[^>]{0,40}>"  # What other extractors leave for a glyph that has no character.
)
_TRAIL = r"[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = re.compile(rf"[ÂÃÅÐÑØÙ×]{_TRAIL}|[à-ï]{_TRAIL}{{2}}|ð{_TRAIL}{{3}}")
"""UTF-8 that was read as Windows-1252: a lead byte, then as many trail bytes as it announces."""

_DAMAGE = 3
"""One bad character spoils the word around it, so a text is worthless well before all of it is bad."""
_SAMPLE = 200_000
"""Characters looked at in a longer text, taken from its start, middle and end."""


def text_score(text: str) -> float | None:
    """From 0 (garbled) to 1 (sound), or None if there is nothing but white space to judge."""
    if len(text) > _SAMPLE:
        third, middle = _SAMPLE // 3, len(text) // 2
        text = text[:third] + text[middle : middle + third] + text[-third:]
    visible = sum(map(len, text.split()))
    if not visible:
        return None
    bad = sum(map(len, _UNREADABLE.findall(text)))
    if not text.isascii():
        bad += sum(map(len, _MOJIBAKE.findall(text)))
    return max(0.0, 1 - _DAMAGE * bad / visible)

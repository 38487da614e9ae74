"""Finds UTF-8 that was read as Windows-1252 in languages written in Latin letters.

It spoils only their accented letters, which are too few to lower `text_score` much, yet no search finds those words.
"""

import re

from groundkit_core.parsing.legibility import text_score

_TRAIL = re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", errors="replace")) + r"\x80-\x9f"
_MISREAD_LETTER = re.compile(rf"[ÃÄÅ][{_TRAIL}](?:(?=[a-z])|(?<=[a-z]..))")
"""The two bytes of an accented letter, beside a small letter: a real `Ã` or `Å` before such a sign stands elsewhere."""
_FEWEST = 2
_WORTHLESS_SHARE = 0.04
"""Misread letters for each word. Italian has about 0.03 accented ones, German 0.08 and French 0.15."""


def character_score(text: str) -> float | None:
    """`text_score`, or `accent_score` if that is lower."""
    score = text_score(text)
    return score and min(score, accent_score(text))


def accent_score(text: str) -> float:
    """From 0, where accented letters are misread throughout, to 1. A few foreign names cost little."""
    if not any(lead in text for lead in "ÃÄÅ") or (misread := len(_MISREAD_LETTER.findall(text))) < _FEWEST:
        return 1.0
    words = 1 + sum(map(text.count, " \n"))
    return max(0.0, 1 - misread / words / _WORTHLESS_SHARE)

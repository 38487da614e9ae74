"""Undoes the line breaks that an editor or a mail program put into a paragraph."""

import re
from collections.abc import Iterable

_UNSPACED = r"[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
"""Thai, Chinese and Japanese, which put no space between words."""
_SEAMLESS_BREAK = re.compile(
    rf"\n(?:(?<={_UNSPACED}\n)(?={_UNSPACED})|(?<=[^\W\d_]-\n)(?!(?:and|or|to|und|oder)\b)(?=\w))"
)


def join_lines(lines: Iterable[str]) -> str:
    """One line. A word that was wrapped at its hyphen is made whole, hyphen included."""
    return _SEAMLESS_BREAK.sub("", "\n".join(map(str.strip, lines))).replace("\n", " ")

"""Scripts that are written from right to left, and the order in which a printed line of them is read."""

import re

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
"""Hebrew, Arabic and their neighbours, without the digits, which run from left to right."""
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
FEW_LETTERS = 0.25
"""A line runs against its page only if less than this share of its letters run with it."""

_OTHER_LETTER = rf"[^\W\d_{_LETTERS}]"
_RIGHTWARD_RUN = re.compile(
    rf"\d*{_OTHER_LETTER}(?:[^{_LETTERS}]*[^\W_{_LETTERS}])?[+#]*|[$€£₪]?\d+(?:[-.,:/\u066b\u066c]\d+)*%?"
)
_LEFTWARD_RUN = re.compile(rf"[{_LETTERS}](?:[\W\d]*[{_LETTERS}])*")
_OPENING = re.compile(r"(?<!\S)[)\]](?=\w)")
_CLOSING = re.compile(r"(?<=\S)[(\[](?![^\s.,:;،؛])")
_OTHER_BRACKET = dict(zip("()[]", ")(][", strict=True))


def reads_leftwards(text: str, share: float = 0.5) -> bool:
    """Whether more than `share` of the letters are of a right-to-left script."""
    return not text.isascii() and len(RIGHT_TO_LEFT.findall(text)) > share * sum(map(str.isalpha, text))


def in_reading_order(seen: str, leftwards: bool) -> str:
    """A line that is given as it is seen from left to right. `leftwards` is the direction of its paragraph.

    Programs differ on whether a mirrored bracket is stored as it looks or as it was typed, so the spaces decide.
    """
    if not leftwards:
        return _LEFTWARD_RUN.sub(lambda run: in_reading_order(run[0], leftwards=True), seen)
    text = _RIGHTWARD_RUN.sub(lambda run: run[0][::-1], seen)[::-1]
    for misplaced in (_OPENING, _CLOSING):
        text = misplaced.sub(lambda bracket: _OTHER_BRACKET[bracket[0]], text)
    return text

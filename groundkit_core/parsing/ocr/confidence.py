"""A page's `ocr_score`. The model's own confidence is 0.9 where one character in seven is wrong, and says nothing
of lines that were never found, so it is not used as it is."""

from collections.abc import Sequence

from groundkit_core.parsing.ocr.recognition import Line

_ERRORS_PER_DOUBT = 1.4
"""Measured on blurred, noisy, faded and shrunken scans: the share of wrong characters over the model's mean doubt."""
_HALVING_ERROR = 0.12
"""The share of wrong characters that halves the score. About every second word is then misspelt."""
_UNREAD_POWER = 2
"""So the score falls under a half when three tenths of the print went unread."""


def page_score(lines: Sequence[Line], unread_length: float) -> float:
    """From the lines that were read, and the length in pixels of the print that was not."""
    length = sum(line.region.length for line in lines)
    if not length:
        return 0.0
    doubt = sum((1 - line.reading.certainty) * line.region.length for line in lines) / length
    accuracy: float = 0.5 ** (_ERRORS_PER_DOUBT * doubt / _HALVING_ERROR)
    return accuracy * (length / (length + unread_length)) ** _UNREAD_POWER

"""Raised digits as Unicode has them, so that 10³ does not become 103."""

_RAISABLE = "0123456789+-−–"
_RAISED = str.maketrans(_RAISABLE, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")


def superscript(text: str) -> str:
    """Raised words stay as they are."""
    return text if text.strip(f"{_RAISABLE}, ") else text.translate(_RAISED)

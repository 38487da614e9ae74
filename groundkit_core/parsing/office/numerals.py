"""The ways in which documents write the number of an item, a note or a power."""

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LARGEST_IN_LETTERS = 3999
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_RAISABLE = "0123456789+-−"
_RAISED = str.maketrans(_RAISABLE, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def numeral(number: int, style: str) -> str:
    """`style` is how the first is written: `a`, `A`, `i` or `I`. Any other gives digits."""
    if style.lower() not in ("a", "i") or not 0 < number <= _LARGEST_IN_LETTERS:
        return str(number)
    text = ""
    if style.lower() == "i":
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    while number:
        number, letter = divmod(number - 1, len(_LETTERS))
        text = _LETTERS[letter] + text
    return text.upper() if style.isupper() else text


def superscript(text: str) -> str:
    """Raised digits as Unicode has them, so that 10³ does not become 103. Raised words stay as they are."""
    return text if text.strip(f"{_RAISABLE}, ") else text.translate(_RAISED)

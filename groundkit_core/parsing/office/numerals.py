"""The ways in which documents write the number of an item or a note."""

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LARGEST_IN_LETTERS = 3999
_LARGEST_CIRCLED = 20
_ALPHABETS = {letters[0]: letters for letters in ("abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя")}
_CHINESE = "〇一二三四五六七八九"


def numeral(number: int, style: str) -> str:
    """`style` is how the first is written, such as `a`, `I` or `01`. An unknown one gives digits."""
    if not 0 < number <= _LARGEST_IN_LETTERS:
        return str(number)
    if style == "一" and number < 100:
        tens, ones = divmod(number, 10)
        return _CHINESE[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE[ones] * (ones > 0)
    if style == "①" and number <= _LARGEST_CIRCLED:
        return chr(ord(style) + number - 1)
    text = ""
    if style.lower() == "i":
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    elif alphabet := _ALPHABETS.get(style.lower()):
        while number:
            number, letter = divmod(number - 1, len(alphabet))
            text = alphabet[letter] + text
    return (text.upper() if style.isupper() else text) or str(number).zfill(2 if style == "01" else 1)

"""What a font's name says about it."""

import functools
import re

BOLD_WEIGHT = 600

_BOLD = re.compile(r"bold|black|heavy|demi|[-,+]medi(?:ital)?$|-(?:bd|blk|sb)|^(?:cm|sf|ec)\w{0,2}bx|^cmb\d|\.b$", re.I)
_NOT_BOLD = re.compile(r"regular|roman$|light|book$|thin", re.I)
_ITALIC = re.compile(r"ital|oblique|(?-i:It)$|^(?:cm|sf|ec)\w{0,2}(?:ti|sl)\d|\.i$", re.I)
_PICTURE_FONT = re.compile(r"wingding|dingbat|webding", re.I)
_WINGDINGS = {"o": "☐", "¨": "☐", "p": "☐", "q": "☐", "x": "☒", "ý": "☒", "þ": "☑", "ü": "✓", "û": "✗"}


@functools.lru_cache(maxsize=1024)
def face(name: str | None, weight: int | None) -> tuple[str, bool, bool]:
    """A font's name, and whether it is bold and italic. The name decides, as weights are mere estimates."""
    name = (name or "").rpartition("+")[2]
    bold = bool(_BOLD.search(name)) or ((weight or 0) >= BOLD_WEIGHT and not _NOT_BOLD.search(name))
    return name, bold, bool(_ITALIC.search(name))


def symbol(font: str, character: str) -> str:
    """What a lone character shows. A picture font draws a tick box or a bullet where others have a letter."""
    if not (_PICTURE_FONT.search(font) and (character.isalpha() or character >= "\uf000" or character in "¨§")):
        return character
    return _WINGDINGS.get(chr(ord(character) % 256), "•") if font.casefold().startswith("wingdings") else "•"

"""The date and time half of spreadsheet number formats. Months and days are named in English."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_FIELD = re.compile(r"y+|m+|d+|h+|s+|e+|g+|aaaa?|\[(?:h+|m+|s+)\]|am/pm|a/p", re.IGNORECASE)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_SECONDS_A_DAY = 86400
_PHANTOM_LEAP_DAY = 60
"""Spreadsheets count a 29 February 1900, which never was, so earlier serial numbers are a day off."""

EPOCH_1900 = datetime.fromisoformat("1899-12-30")
EPOCH_1904 = datetime.fromisoformat("1904-01-01")


def is_date_field(token: str) -> bool:
    return bool(_FIELD.fullmatch(token))


class DateFormat:
    """One section of a format, as pairs of a token and the text that it stands for if it is no field."""

    def __init__(self, tokens: Sequence[tuple[str, str]], epoch: datetime) -> None:
        self._epoch = epoch
        self._parts: list[tuple[str, str]] = []
        self._decimals = 0
        for token, literal in tokens:
            if token == "0" and (self._decimals or self._parts[-1:] == [("", ".")]):
                self._parts.append((f"f{self._decimals}", ""))
                self._decimals += 1
            else:
                self._parts.append((token.lower(), "") if is_date_field(token) else ("", literal))
        self._twelve_hours = any(field in ("am/pm", "a/p") for field, _ in self._parts)
        self._find_minutes()
        self.has_date = any(field.startswith(("y", "m", "d")) for field, _ in self._parts)

    def _find_minutes(self) -> None:
        """`m` is the month, except after hours or before seconds, where it is renamed `n`."""
        places = [place for place, (field, _) in enumerate(self._parts) if field]
        letters = ["", *(self._parts[place][0].lstrip("[")[0] for place in places), ""]
        for before, place, after in zip(letters, places, letters[2:], strict=False):
            field = self._parts[place][0]
            if field in ("m", "mm") and (before == "h" or after == "s"):
                self._parts[place] = ("n" * len(field), "")

    def __call__(self, serial: float) -> str:
        """Raises `OverflowError` for a number that is no date."""
        seconds = round(serial * _SECONDS_A_DAY, self._decimals)
        early = self._epoch == EPOCH_1900 and 1 <= serial < _PHANTOM_LEAP_DAY
        moment = self._epoch + timedelta(days=early, seconds=seconds)
        return "".join(self._field(field, moment, seconds) if field else literal for field, literal in self._parts)

    def _field(self, field: str, moment: datetime, seconds: float) -> str:
        letter, width = field[0], len(field)
        if letter == "[":
            return f"{int(seconds // _SECONDS[field[1]]):0{width - 2}}"
        if letter == "f":
            return f"{moment.microsecond:06}"[int(field[1:]) :][:1]
        if field in ("am/pm", "a/p"):
            return field.upper().split("/")[moment.hour >= 12]
        if letter in "yeg":  # The year of an era is given as the common year, and the era's name is dropped.
            return "" if letter == "g" else f"{moment.year % 100:02}" if field in ("y", "yy") else str(moment.year)
        if letter in "mda" and width > 2:
            name = _MONTHS[moment.month - 1] if letter == "m" else _DAYS[moment.weekday()]
            return name[0] if field == "mmmmm" else name[:3] if width == 3 else name
        hour = (moment.hour % 12 or 12) if self._twelve_hours else moment.hour
        number = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}[letter]
        return f"{number:0{min(width, 2)}}"

"""Dates as documents write them, reduced to the part that is certain."""

import datetime
import re

_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero gennaio janeiro januari",
    "february feb februar février févr febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre diciembre dicembre dezembro",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_YEARS = range(1000, 2200)
_UNSET_CLOCKS = frozenset({"1601-01-01", "1899-12-30", "1900-01-01", "1904-01-01", "1970-01-01", "1980-01-01"})
"""The zero of each common clock, which programs write when they have no date."""
_LONGEST_DATE = 80

_YEAR = r"(?P<year>\d{4})"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |[^\W\d]+, )?"
_TIME = r"(?:(?:t|,? |,? at )\d\d?:\d\d.*|z|\.)?"
_FORMS = (
    rf"{_YEAR}(?:[-/.]{_MONTH}(?:[-/.]{_DAY})?)?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:t?\d{{4,6}}(?:[-+z].*)?)?",
    rf"d:{_YEAR}(?P<month>\d\d)?(?P<day>\d\d)?.*",  # PDF
    rf"{_YEAR} ?[年년] ?(?:{_MONTH} ?[月월] ?(?:{_DAY} ?[日일])?)?",
    rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_YEAR}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"(?:{_DAY}(?:\.? |[-./]| of | de ))?{_NAME}(?:,? |[-/]| de ){_YEAR}",
    rf"{_NAME} {_DAY},? (?:[\d:]{{8}} )?{_YEAR}",
    rf"{_YEAR}[ -]{_NAME}(?:[ -]{_DAY})?",
)


def iso_date(value: object) -> str | None:
    """`2025`, `2025-11` or `2025-11-03`, if the whole of `value` is a date.

    Where day and month could be either way round, as in 01/02/2024, only the year is given.
    """
    text = " ".join(str(value).lower().split()) if isinstance(value, str | int | datetime.date) else ""
    if len(text) > _LONGEST_DATE or not re.search(r"\d{4}", text):
        return None
    for form in _FORMS:
        if match := re.fullmatch(_WEEKDAY + form + _TIME, text):
            return _certain_part(match.groupdict())
    return None


def _certain_part(fields: dict[str, str]) -> str | None:
    numbers = {key: _MONTHS[text] if key == "name" else int(text) for key, text in fields.items() if text}
    year, month, day = numbers["year"], numbers.get("month", numbers.get("name")), numbers.get("day")
    if "first" in numbers:
        first, second = numbers["first"], numbers["second"]
        readings = {_iso(year, first, second), _iso(year, second, first)} - {None}
        return str(year) if len(readings) > 1 else next(iter(readings), None)
    return _iso(year, month, day)


def _iso(year: int, month: int | None, day: int | None) -> str | None:
    try:
        whole = datetime.date(year, 1 if month is None else month, 1 if day is None else day).isoformat()
    except ValueError:
        return None
    known = "-".join(whole.split("-")[: 1 + (month is not None) + (day is not None)])
    return known if year in _YEARS and known not in _UNSET_CLOCKS else None

"""Numbers as a spreadsheet shows them, given a format code such as `#,##0.00;(#,##0.00)`."""

import functools
import math
import operator
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from groundkit_core.parsing.office.date_formats import EPOCH_1900, DateFormat, is_date_field

Formatter = Callable[[float], str]
Token = tuple[str, str]
"""A piece of a code, and the text that it stands for where it has no other meaning."""

_ISO_DATE = "yyyy-mm-dd"
BUILT_IN_CODES = {
    **dict(enumerate(("0", "0.00", "#,##0", "#,##0.00"), 1)),
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"), 9)),
    **dict(enumerate(("d-mmm-yy", "d-mmm", "mmm-yy", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss"), 15)),
    **dict(enumerate(("mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0"), 45)),
    # The rest follow the settings of the reader's computer, so they get the form that cannot be misread.
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), _ISO_DATE),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    22: f"{_ISO_DATE} hh:mm",
}
"""The formats that a file names by number alone."""

_LONGEST_CODE = 255  # Excel accepts no more.
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|aaaa?|([ymdhseg])\1*|.', re.IGNORECASE | re.S)
_CONDITION = re.compile(r"\[([<>=]{1,2})\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_FRACTION = re.compile(r"(?:[0#?][0#?,]*[^0#?/]+)?[0#?]+ ?/ ?([1-9]\d*|[0#?]+)")
_PLACEHOLDERS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)  # Room for the largest float with every decimal of a code.


def general(value: float) -> str:
    """Fifteen digits, which is all that a spreadsheet keeps, so binary noise does not show."""
    return f"{value + 0.0:.15g}".upper()


@functools.lru_cache(maxsize=1024)
def formatter(code: str, epoch: datetime = EPOCH_1900) -> Formatter:
    """A function from a number to its text. A number that the code cannot show comes out as `general` has it."""
    if code.lower() in ("", "general") or len(code) > _LONGEST_CODE:
        return general
    sections: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(code):
        if match[0] == ";":
            sections.append([])
        else:
            sections[-1].append((match[0], _literal(match[0])))
    if len(sections) > 1 and ("@", "@") in sections[-1]:
        sections.pop()  # The section for text.
    del sections[3:]
    tests = [_test(section, place, len(sections)) for place, section in enumerate(sections)]
    writers = [_writer(section, epoch) for section in sections]
    # A section that no number from zero up reaches writes its own sign, or brackets.
    shared = {next((place for place, test in enumerate(tests) if test(probe)), None) for probe in (0, math.inf)}
    negatives = next((place for place, test in enumerate(tests) if test(-math.inf) and place not in shared), None)

    def show(value: float) -> str:
        place = next((place for place, test in enumerate(tests) if test(value)), None)
        if place is None or not math.isfinite(value) or (value < 0 and _is_calendar(writers[place])):
            return general(value)
        try:
            text = " ".join(writers[place](abs(value)).split())
        except OverflowError:
            return general(value)
        return f"-{text}" if value < 0 and place != negatives and re.search("[1-9]", text) else text

    return show


def _is_calendar(writer: Formatter) -> bool:
    return isinstance(writer, DateFormat) and writer.has_date


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]  # A currency sign, then a locale.
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _test(section: Sequence[Token], place: int, count: int) -> Callable[[float], bool]:
    """Which numbers a section is for, among those that no earlier one took."""
    for token, _ in section:
        if condition := _CONDITION.fullmatch(token):
            compare, bound = _COMPARISONS.get(condition[1], operator.ne), float(condition[2])
            return lambda value: bool(compare(value, bound))
    if place == count - 1:
        return lambda value: True
    if place == 0:
        return (lambda value: value > 0) if count == 3 else (lambda value: value >= 0)
    return lambda value: value < 0


def _writer(section: Sequence[Token], epoch: datetime) -> Formatter:
    codes = [token.lower() for token, _ in section]
    if "general" in codes or "@" in codes:
        return lambda value: "".join(general(value) if t.lower() in ("general", "@") else text for t, text in section)
    if any(is_date_field(code) and code[0] not in "eg" for code in codes):  # An era alone is likelier a unit's letter.
        return DateFormat(section, epoch)
    if fraction := _FRACTION.search("".join(code if len(code) == 1 else " " for code in codes)):
        return functools.partial(_fraction, section, fraction)
    for place, code in enumerate(codes):
        if code in ("e+", "e-"):
            return functools.partial(_scientific, _Digits(section[:place]), code[1], _Digits(section[place + 1 :]))
    return _Digits(section)


class _Digits:
    """A section of digit placeholders, between which any text may stand, as in `(000) 000-0000`."""

    def __init__(self, section: Sequence[Token]) -> None:
        shape = "".join(token if len(token) == 1 else " " for token, _ in section)
        self.grouped = bool(re.search(r"[0#?],+[0#?]", shape))
        thousands = sum(map(len, re.findall(r"(?<=[0#?.]),+(?![0#?,])", shape)))
        self.scale = 2 * shape.count("%") - 3 * thousands
        point = shape.find(".") if re.search(r"[0#?],*\.|\.[0#?]", shape) else len(shape)
        self.whole = [token for token in section[:point] if token[0] != ","]
        self.fraction = [token for token in section[point:] if token[0] != ","]
        self.places = [place for place, (token, _) in enumerate(self.whole) if token in _PLACEHOLDERS]
        self.least_whole = len(re.sub("[^0#?]", "", shape[:point]).lstrip("#?"))
        decimals = re.sub("[^0#?]", "", shape[point:])
        self.least_decimals = len(decimals.rstrip("#?"))
        self.step = Decimal(1).scaleb(-len(decimals))

    def rounded(self, value: float) -> Decimal:
        return Decimal(f"{value:.15g}").scaleb(self.scale).quantize(self.step, context=_ROUNDING)

    def __call__(self, value: float) -> str:
        whole, _, decimals = f"{self.rounded(value):f}".partition(".")
        whole = whole.lstrip("0").zfill(self.least_whole)
        decimals = decimals.rstrip("0").ljust(self.least_decimals, "0")
        texts = [text for _, text in self.whole]
        if self.grouped:
            whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole)
        for place in self.places[:0:-1]:
            texts[place], whole = whole[-1:], whole[:-1]
        if self.places:
            texts[self.places[0]] = whole
        elif self.fraction:
            texts.append(whole)
        digits = iter(decimals)
        return "".join(texts + [next(digits, "") if token in _PLACEHOLDERS else text for token, text in self.fraction])


def _scientific(mantissa: _Digits, sign: str, exponent: _Digits, value: float) -> str:
    step = max(len(mantissa.places), 1)  # `##0.0E+0` keeps to multiples of three.
    power = Decimal(value).adjusted() // step * step if value else 0
    if mantissa.rounded(float(Decimal(value).scaleb(-power))) >= 10**step:
        power += step
    digits = mantissa(float(Decimal(value).scaleb(-power)))
    return f"{digits}E{'-' if power < 0 else sign.strip('-')}{exponent(abs(power))}"


def _fraction(section: Sequence[Token], pattern: re.Match[str], value: float) -> str:
    mixed = not re.fullmatch(r"[0#?]+ ?", pattern[0].partition("/")[0])
    if pattern[1][0] in _PLACEHOLDERS:
        numerator, denominator = Fraction(value).limit_denominator(10 ** len(pattern[1]) - 1).as_integer_ratio()
    else:
        numerator, denominator = round(value * int(pattern[1])), int(pattern[1])
    whole, numerator = divmod(numerator, denominator) if mixed else (0, numerator)
    number = f"{whole or ''} {numerator}/{denominator}".strip() if numerator else str(whole)
    texts = [text for _, text in section]
    return "".join([*texts[: pattern.start()], number, *texts[pattern.end() :]])

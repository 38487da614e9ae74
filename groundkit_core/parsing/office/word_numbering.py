"""The numbers that Word shows before list items and headings. The file holds only the rules for them.

Clauses are cited by number, and Docling's backend gives other numbers after a restart or a skipped level.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from groundkit_core.parsing.office.numerals import numeral
from groundkit_core.parsing.office.package import Node, is_on
from groundkit_core.parsing.office.word_styles import W, setting

_NUMERALS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "decimalEnclosedCircle": "①",
    "russianLower": "а",
    "russianUpper": "А",
    **dict.fromkeys(
        ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"), "一"
    ),
}
_REFERENCE = re.compile(r"%([1-9])")
_ALPHABET = 26


@dataclass(frozen=True, slots=True)
class _Level:
    form: str = "none"
    template: str = ""
    start: int = 1
    restart_after: int | None = None
    """The deepest level, from 1, whose items restart this one. By default, any higher level does."""
    legal: bool = False
    """All the numbers in the template are written in digits."""


@dataclass(frozen=True, slots=True)
class _List:
    scheme: str | None
    """Lists of one scheme share their counters."""
    levels: dict[int, _Level]
    restarts: dict[int, int]
    """The number that a level takes when this list first uses it."""


class Numbering:
    def __init__(self, root: Node) -> None:
        schemes = {scheme.get(f"{W}abstractNumId"): scheme for scheme in root.iterfind(f"{W}abstractNum")}
        by_style = {style: id for id, scheme in schemes.items() if (style := setting(scheme, "styleLink"))}
        levels = {id: _levels(scheme, f"{W}lvl") for id, scheme in schemes.items()}
        self._counters: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._lists: dict[str | None, _List] = {}
        for instance in root.iterfind(f"{W}num"):
            scheme = setting(instance, "abstractNumId")
            scheme = by_style.get(setting(schemes.get(scheme), "numStyleLink") or "", scheme)
            own = levels.get(scheme, {}) | _levels(instance, f"{W}lvlOverride/{W}lvl")
            starts = ((node, setting(node, "startOverride")) for node in instance.iterfind(f"{W}lvlOverride"))
            restarts = {int(node.get(f"{W}ilvl", 0)): int(start) for node, start in starts if start}
            own |= {depth: replace(own[depth], start=start) for depth, start in restarts.items() if depth in own}
            self._lists[instance.get(f"{W}numId")] = _List(scheme, own, restarts)

    def advance(self, id: str, depth: int) -> str | None:
        """Count one more item, and return its number as shown: empty for a bullet, and None if it has no mark."""
        if id not in self._lists or depth not in self._lists[id].levels:
            return None
        levels, restarts = self._lists[id].levels, self._lists[id].restarts
        counters, own = self._counters[self._lists[id].scheme], levels[depth]
        for other, level in levels.items():
            if other < depth:
                counters.setdefault(other, level.start)
            elif other > depth and (level.restart_after is None or depth < level.restart_after):
                counters.pop(other, None)
        counters[depth] = restarts.pop(depth, counters.get(depth, own.start - 1) + 1)
        if own.form == "bullet":
            return ""

        def number(reference: re.Match[str]) -> str:
            level = levels.get(cited := int(reference[1]) - 1, _Level())
            return _written(counters.get(cited, level.start), "decimal" if own.legal else level.form)

        return _REFERENCE.sub(number, own.template).strip() or None


def _levels(owner: Node, path: str) -> dict[int, _Level]:
    return {
        int(node.get(f"{W}ilvl", 0)): _Level(
            form=setting(node, "numFmt") or "decimal",
            template=setting(node, "lvlText") or "",
            start=int(setting(node, "start") or 0),
            restart_after=int(restart) if (restart := setting(node, "lvlRestart")) else None,
            legal=is_on(setting(node, "isLgl")),
        )
        for node in owner.iterfind(path)
    }


def _written(number: int, form: str) -> str:
    if form in ("none", "bullet"):
        return ""
    style = _NUMERALS.get(form, "1")
    if form.endswith("Letter") and 0 < number <= _ALPHABET**2:  # After z, Word goes on with aa, bb and cc.
        rounds, letter = divmod(number - 1, _ALPHABET)
        return numeral(letter + 1, style) * (rounds + 1)
    return numeral(number, style)

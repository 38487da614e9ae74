"""What an OpenDocument file's styles say: what is hidden, what is a title, and how lists are numbered."""

from collections.abc import Iterator

from groundkit_core.parsing.office.numerals import numeral
from groundkit_core.parsing.office.package import Node, local_name

_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}"
TEXT, TABLE, OFFICE, STYLE, DRAW, PRESENTATION = map(
    _ODF.format, ("text", "table", "office", "style", "drawing", "presentation")
)
SVG, FO = _ODF.format("svg-compatible"), _ODF.format("xsl-fo-compatible")
OUTLINE = ""
"""Stands for the list style that numbers headings."""


class Styles:
    def __init__(self) -> None:
        self._parents: dict[tuple[str, str], str] = {}
        self._properties: dict[tuple[str, str], dict[str, str]] = {}
        self._levels: dict[tuple[str, int], dict[str, str]] = {}

    def add(self, root: Node) -> None:
        """Take the styles under `root`. They replace earlier ones of the same name."""
        for style in root.iter(f"{STYLE}style"):
            key = style.get(f"{STYLE}family", ""), style.get(f"{STYLE}name", "")
            self._parents[key] = style.get(f"{STYLE}parent-style-name", "")
            self._properties[key] = {
                name: value for node in (style, *style) for name, value in _attributes(node).items()
            }
        for style in root.iter(f"{TEXT}list-style", f"{TEXT}outline-style"):
            name = style.get(f"{STYLE}name", "") if local_name(style) == "list-style" else OUTLINE
            self._levels |= {(name, int(level.get(f"{TEXT}level", 1)) - 1): _attributes(level) for level in style}

    def lineage(self, family: str, name: str | None) -> Iterator[str]:
        """The style and those that it inherits from."""
        seen = set()
        while name and name not in seen:
            seen.add(name)
            yield name
            name = self._parents.get((family, name))

    def get(self, family: str, name: str | None, attribute: str) -> str:
        values = (self._properties.get((family, style), {}).get(attribute) for style in self.lineage(family, name))
        return next(filter(None, values), "")

    def count(self, style: str, counters: dict[int, int], depth: int, start: str | None) -> str | None:
        """Advance a list's counters by one item, and return its number: empty for a bullet, None if it has no mark."""
        for deeper in [level for level in counters if level > depth]:
            del counters[deeper]
        levels = [self._levels.get((style, level), {}) for level in range(depth + 1)]
        for level, definition in enumerate(levels):
            counters.setdefault(level, int(definition.get("start-value", 1)) - (level == depth))
        counters[depth] = int(start) if start else counters[depth] + 1
        own = levels[depth]
        if not own.get("num-format"):
            return None if "num-format" in own else ""
        shown = range(depth + 1)[-int(own.get("display-levels", 1)) :]
        numbers = (numeral(counters[level], form) for level in shown if (form := levels[level].get("num-format")))
        return f"{own.get('num-prefix', '')}{'.'.join(numbers)}{own.get('num-suffix', '')}".strip()


def _attributes(node: Node) -> dict[str, str]:
    return {str(name).rpartition("}")[2]: str(value) for name, value in node.items()}

"""What a Word file's styles say about a paragraph or a run, once inheritance is followed."""

import re
from collections.abc import Iterator

from lxml import etree

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.office.package import OOXML, Node, Package, is_on

W = f"{{{OOXML}/wordprocessingml/2006/main}}"
_LABELS = {"title": Label.TITLE, "caption": Label.CAPTION}
"""Built-in styles have English names in the file, whatever the language of the program."""
_HEADING_NAME = re.compile(r"heading ([1-9])")
_LIST_NAME = re.compile(r"list (?:bullet|number) ([1-9])")
_BODY_OUTLINE_LEVEL = 9


def setting(node: Node | None, name: str) -> str | None:
    """The value of a child such as `<w:pStyle w:val="…"/>`. A switch that is given without a value is on."""
    child = None if node is None else node.find(W + name)
    return None if child is None else child.get(f"{W}val", "1")


def definitions(package: Package, main: str, kind: str) -> Node:
    """The document's `styles` or `numbering`, which are empty if it has none."""
    return next(map(package.tree, package.linked(main, kind)), etree.Element(W + kind))


class Styles:
    def __init__(self, root: Node) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in root.iterfind(f"{W}style")}
        self._inherited: dict[tuple[str | None, str, str], str | None] = {}

    def run_setting(self, run: Node | None, paragraph: Node | None, name: str) -> str | None:
        """From the run's properties, else its style, else the style in the paragraph's properties."""
        return (
            setting(run, name)
            or self._from_style(setting(run, "rStyle"), "rPr", name)
            or self._from_style(setting(paragraph, "pStyle"), "rPr", name)
        )

    def is_hidden(self, run: Node | None, paragraph: Node | None) -> bool:
        return is_on(self.run_setting(run, paragraph, "vanish"))

    def role(self, paragraph: Node | None) -> tuple[Label, int] | None:
        """The label and level of a title, heading or caption, given its paragraph's properties."""
        style = setting(paragraph, "pStyle")
        names = [(setting(ancestor, "name") or "").lower() for ancestor in self._lineage(style)]
        if names and names[0] in _LABELS:
            return _LABELS[names[0]], 0
        if outline := setting(paragraph, "outlineLvl") or self._from_style(style, "pPr", "outlineLvl"):
            return (Label.SECTION_HEADER, int(outline) + 1) if 0 <= int(outline) < _BODY_OUTLINE_LEVEL else None
        for name in names:
            if heading := _HEADING_NAME.fullmatch(name):
                return Label.SECTION_HEADER, int(heading[1])
        return (Label.CAPTION, 0) if "caption" in names else None

    def numbering(self, paragraph: Node | None) -> tuple[str, int]:
        """The list and the level in it. List `0` is none."""
        own = None if paragraph is None else paragraph.find(f"{W}numPr")
        style = setting(paragraph, "pStyle")
        id, level = (setting(own, name) or self._from_style(style, f"pPr/{W}numPr", name) for name in ("numId", "ilvl"))
        return id or "0", int(level or 0)

    def list_depth(self, paragraph: Node | None) -> int:
        """Styles such as `List Bullet 2` nest by indenting a list of their own."""
        name = _LIST_NAME.fullmatch((setting(self._styles.get(setting(paragraph, "pStyle")), "name") or "").lower())
        return self.numbering(paragraph)[1] or (int(name[1]) - 1 if name else 0)

    def _from_style(self, style: str | None, group: str, name: str) -> str | None:
        key = style, group, name
        if key not in self._inherited:
            values = (setting(ancestor.find(W + group), name) for ancestor in self._lineage(style))
            self._inherited[key] = next(filter(None, values), None)
        return self._inherited[key]

    def _lineage(self, style: str | None) -> Iterator[Node]:
        seen = set()
        while style is not None and style in self._styles and style not in seen:
            seen.add(style)
            yield self._styles[style]
            style = setting(self._styles[style], "basedOn")

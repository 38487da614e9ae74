"""The paragraphs, lists, tables and drawings that all three kinds of OpenDocument file are made of."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from groundkit_core.parsing.cells import cell_text, gathered
from groundkit_core.parsing.document import Element, Label
from groundkit_core.parsing.office import drawings
from groundkit_core.parsing.office.grid import Allowance, table_cells
from groundkit_core.parsing.office.lengths import in_points
from groundkit_core.parsing.office.odf_styles import DRAW, OFFICE, OUTLINE, SVG, TABLE, TEXT, Styles
from groundkit_core.parsing.office.odf_tables import GridBuilder
from groundkit_core.parsing.office.package import Node, Package, is_on, local_name
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.superscripts import superscript

_LABELS = {"Title": Label.TITLE, "Caption": Label.CAPTION, "Preformatted_20_Text": Label.CODE}
_CHARACTERS = {f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}
_UNSHOWN = frozenset({"script", "number", "binary-data", "forms", "notes", "title", "desc"})
"""Blocks that are not part of the flow. Notes and descriptions are read with what they belong to."""
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_MOST_SPACES = 200
_DEEPEST_HEADING = 10
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_HREF = "{http://www.w3.org/1999/xlink}href"


@dataclass(slots=True)
class _Numbering:
    style: str
    counters: dict[int, int] = field(default_factory=dict)


class TextReader:
    def __init__(self, package: Package, omissions: Omissions) -> None:
        self.package, self.omissions = package, omissions
        self.styles, self.allowance = Styles(), Allowance()
        self._outline = _Numbering(OUTLINE)
        self._lists: dict[str | None, _Numbering] = {}
        """By id, and the latest of each style by the style's name, for the lists that continue them."""

    def blocks(self, container: Node) -> Iterator[Element]:
        for node in container:
            yield from self.block(node)

    def block(self, node: Node) -> Iterator[Element]:
        name = local_name(node)
        if name in ("p", "h"):
            yield from self._paragraph(node)
        elif node.tag == f"{TEXT}list":
            yield from self._list(node, self._numbering(node), 0)
        elif name == "table":
            yield from self._table(node)
        elif name == "annotation":
            yield from self.comment(node)
        elif name == "tracked-changes":
            self.omissions.add("tracked deletion", len(node.findall("*/{*}deletion")))
        elif name in _UNSHOWN or name.endswith("-source") or self._is_hidden(node):
            return
        elif node.tag == f"{DRAW}frame":
            yield from self._frame(node)
        else:
            yield from self.blocks(node)

    def comment(self, node: Node, on: str = "") -> list[Element]:
        lead = drawings.comment(node.findtext("{*}creator"), "", on=on).text
        return gathered(list(self.blocks(node)), Label.TEXT, lead)

    def cell(self, node: Node, asides: list[Element], name: str = "") -> str:
        """A cell's text. Its comments, pictures and charts are added to `asides`."""
        content: list[Element] = []
        for child in node:
            if local_name(child) == "annotation":
                asides += self.comment(child, name)
            else:
                (asides if str(child.tag).startswith(DRAW) else content).extend(self.block(child))
        asides += [element for element in content if element.label in (Label.FOOTNOTE, Label.PICTURE)]
        return cell_text(element for element in content if element.label not in (Label.FOOTNOTE, Label.PICTURE))

    def _is_hidden(self, node: Node) -> bool:
        """Whether a section or a shape is hidden and stays out."""
        hidden = any(
            (name.endswith("}display") and value == "none") or (name.endswith("}is-hidden") and is_on(value))
            for name, value in node.items()
        )
        return hidden and self.omissions.hides("shape" if str(node.tag).startswith(DRAW) else "passage")

    def _paragraph(self, node: Node) -> Iterator[Element]:
        style = node.get(f"{TEXT}style-name")
        switched_off = any(is_on(switch.get(f"{TEXT}is-hidden")) for switch in node.iter(f"{TEXT}hidden-paragraph"))
        if (switched_off or self.styles.get("paragraph", style, "display") == "none") and self.omissions.hides(
            "passage"
        ):
            return
        asides: list[Element] = []
        text = self._inline(node, asides)
        label = next(filter(None, map(_LABELS.get, self.styles.lineage("paragraph", style))), Label.TEXT)
        yield from (aside for aside in asides if label is Label.CAPTION and aside.label is Label.PICTURE)
        if text.strip() and local_name(node) == "h" and label is not Label.TITLE:
            yield self._heading(node, text.strip())
        elif text.strip():
            yield Element(label, text.rstrip() if label is Label.CODE else text.strip())
        yield from (aside for aside in asides if label is not Label.CAPTION or aside.label is not Label.PICTURE)

    def _heading(self, node: Node, text: str) -> Element:
        level = min(max(int(node.get(f"{TEXT}outline-level", 1)), 1), _DEEPEST_HEADING)
        listed = next(node.iterancestors(f"{TEXT}list"), None) is not None
        if not listed and not is_on(node.get(f"{TEXT}is-list-header")):
            number = self.styles.count(OUTLINE, self._outline.counters, level - 1, node.get(f"{TEXT}start-value"))
            text = f"{number} {text}" if number else text
        return Element(Label.SECTION_HEADER, text, level=level)

    def _inline(self, node: Node, asides: list[Element]) -> str:
        pieces = [_WHITESPACE.sub(" ", node.text or "")]
        for child in node:
            pieces += [self._piece(child, asides), _WHITESPACE.sub(" ", child.tail or "")]
        return "".join(pieces)

    def _piece(self, node: Node, asides: list[Element]) -> str:
        name, style = local_name(node), node.get(f"{TEXT}style-name")
        if node.tag in _CHARACTERS:
            return _CHARACTERS[str(node.tag)]
        if name == "s":
            return " " * min(int(node.get(f"{TEXT}c", 1)), _MOST_SPACES)
        if name == "note":
            mark = f"[{node.findtext(f'{TEXT}note-citation', '')}]"
            asides += gathered(list(self.blocks(node)), Label.FOOTNOTE, f"{mark} ")
            return mark
        if name == "annotation" or (str(node.tag).startswith(DRAW)):
            drawn = list(self.block(node))
            if [element.label for element in drawn] == [Label.FORMULA]:
                return f"${drawn[0].text}$"
            asides += drawn
            return ""
        if name in ("script", "number") or self._is_hidden(node):
            return ""
        if self.styles.get("text", style, "display") == "none" and self.omissions.hides("passage"):
            return ""
        text = self._inline(node, asides)
        if re.match(r"super|[1-9]", self.styles.get("text", style, "text-position")):
            return superscript(text)
        return f"({text})" if name == "ruby-text" else text

    def _numbering(self, node: Node) -> _Numbering:
        style = node.get(f"{TEXT}style-name", "?")
        earlier = node.get(f"{TEXT}continue-list") or (style if is_on(node.get(f"{TEXT}continue-numbering")) else "")
        numbering = _Numbering(style, self._lists.get(earlier, _Numbering(style)).counters)
        self._lists[style] = self._lists[node.get(_XML_ID)] = numbering
        return numbering

    def _list(self, node: Node, numbering: _Numbering, depth: int) -> Iterator[Element]:
        for item in node:
            opening = next(item.iterchildren(f"{TEXT}p", f"{TEXT}h", f"{TEXT}list"), None)
            for child in item:
                if child.tag == f"{TEXT}list":
                    style = child.get(f"{TEXT}style-name", numbering.style)
                    yield from self._list(child, _Numbering(style, numbering.counters), depth + 1)
                    continue
                elements = list(self.block(child))
                if elements and child is opening and local_name(item) == "list-item":
                    marker = self.styles.count(
                        numbering.style, numbering.counters, depth, item.get(f"{TEXT}start-value")
                    )
                    elements[0] = _listed(elements[0], marker, depth)
                yield from elements

    def _table(self, node: Node) -> Iterator[Element]:
        asides: list[Element] = []
        builder = GridBuilder(lambda cell, row, column: self.cell(cell, asides), self.allowance, self.omissions)
        for part in node.iter(f"{TABLE}table-column", f"{TABLE}table-row"):
            if next(part.iterancestors(f"{TABLE}table")) is node:
                builder.add(part)
        if (grid := builder.grid.shown(self.omissions)).rows:
            yield Element(Label.TABLE, cells=table_cells(grid, list(grid.rows)))
        yield from asides

    def _frame(self, frame: Node) -> Iterator[Element]:
        """A frame holds forms of one thing, the best first: an object, say, and then a picture of it."""
        for node in frame:
            name = local_name(node)
            if name in ("text-box", "table"):
                yield from self.block(node)
                return
            if name in ("object", "object-ole") and (content := list(self._object(node))):
                yield from content
                return
            if name == "image":
                yield self._picture(frame)
                yield from self.blocks(node)
                return

    def _picture(self, frame: Node) -> Element:
        """A drawing is followed by a bitmap of it, which more programs can read."""
        names = (posixpath.normpath(unquote(image.get(_HREF, ""))) for image in frame.iterchildren(f"{DRAW}image"))
        parts = [name for name in names if name in self.package]
        return drawings.picture(
            frame.findtext("{*}title"),
            frame.findtext("{*}desc"),
            part=parts[-1] if parts else None,
            sides=(in_points(frame.get(SVG + side)) for side in ("width", "height")),
        )

    def _object(self, node: Node) -> Iterator[Element]:
        """A chart's titles and data, or a formula's source."""
        part = posixpath.normpath(f"{node.get(_HREF, '')}/content.xml")
        root = self.package.tree(part) if part in self.package else node
        if (chart := root.find(f".//{OFFICE}chart")) is not None:
            titles = (" ".join(map(str, title.itertext())).strip() for title in chart.iter("{*}title", "{*}subtitle"))
            if caption := "; ".join(filter(None, titles)):
                yield Element(Label.CAPTION, caption)
            for table in chart.iter(f"{TABLE}table"):
                yield from self._table(table)
        elif (math := next(root.iter("{*}math"), None)) is not None:
            source = math.findtext(".//{*}annotation") or " ".join(map(str, math.itertext()))
            yield Element(Label.FORMULA, " ".join(source.split()))
        else:
            self.omissions.add("embedded object", outcome="not read")


def _listed(element: Element, marker: str | None, depth: int) -> Element:
    if marker is None:
        return element
    if element.label is Label.TEXT:
        return replace(element, label=Label.LIST_ITEM, level=depth, marker=marker)
    return replace(element, text=f"{marker} {element.text}".strip()) if element.text else element

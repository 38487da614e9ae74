"""Reads a tree of HTML elements as a browser would lay it out: blocks, lists and tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from groundkit_core.parsing.cells import cell_text
from groundkit_core.parsing.document import HEADINGS, Cell, Element, Label
from groundkit_core.parsing.markup.tags import BLOCK_TAGS, CONTENTLESS, script_text
from groundkit_core.parsing.markup.trees import Node, node_text

_ROLES = {
    **{f"h{rank}": Element(Label.SECTION_HEADER, level=rank) for rank in range(1, 7)},
    "figcaption": Element(Label.CAPTION),
    "caption": Element(Label.CAPTION),
}
_PARAGRAPH = Element(Label.TEXT)
_LISTS = frozenset({"ul", "ol", "menu"})
_STRUCK = frozenset({"del", "s", "strike"})
_WIDEST_SPAN = 100
"""Pages write colspan="999" to mean the whole row."""
_BREAK = "\0"
"""Stands for <br> while white space is collapsed. No tree holds this character."""


def read_flow(root: Node) -> list[Element]:
    """Every piece of text under `root`, once and in order. Headings have their ranks as written."""
    flow = _Flow()
    flow.contents(root)
    flow.flush()
    return flow.elements


class _Flow:
    def __init__(self) -> None:
        self.elements: list[Element] = []
        self.pieces: list[str] = []
        self.alternatives: list[str] = []
        """Of the images in the block that is being read."""
        self.role = _PARAGRAPH
        """What the text that is being gathered will become."""
        self.lists: list[Iterator[str]] = []

    def contents(self, node: Node) -> None:
        self.pieces.append(node.text or "")
        for child in node:
            self.visit(child)
            self.pieces.append(child.tail or "")

    def visit(self, node: Node) -> None:
        tag = str(node.tag)
        if tag in CONTENTLESS:
            return
        if tag not in BLOCK_TAGS:
            self.inline(node, tag)
            return
        self.flush()
        if tag == "pre":
            self.add(Element(Label.CODE, _preformatted(node)))
        elif tag == "table" and not _is_layout(node):
            self.elements.extend(_table(node))
        elif tag in _LISTS:
            self.lists.append(_markers(node))
            self.contents(node)
            self.flush()
            self.lists.pop()
        elif tag == "li" or tag in _ROLES:
            outer, self.role = self.role, _ROLES.get(tag) or self.list_item()
            self.contents(node)
            self.flush()
            self.role = outer if outer.label is not Label.LIST_ITEM else _PARAGRAPH
        else:
            self.contents(node)
            self.flush()

    def list_item(self) -> Element:
        marker = next(self.lists[-1], "") if self.lists else ""
        return Element(Label.LIST_ITEM, level=max(len(self.lists) - 1, 0), marker=marker)

    def inline(self, node: Node, tag: str) -> None:
        if tag == "br":
            self.pieces.append(_BREAK)
        elif tag == "img":
            self.alternatives.append(node.get("alt", ""))
        elif tag == "input":
            self.pieces.append(_input_text(node))
        elif tag == "math" and node.get("alttext"):
            self.pieces.append(f"${node.get('alttext', '').strip()}$")
        elif tag == "sup" and node.find("*") is None:
            self.pieces.append(script_text(tag, node.text or ""))
        else:
            mark = "~~" * (tag in _STRUCK)
            self.pieces.append(mark)
            self.contents(node)
            self.pieces.append(mark)

    def flush(self) -> None:
        """End the block. Two breaks in a row end one too, since that is how many pages write paragraphs."""
        text = " ".join("".join(self.pieces).split())
        self.pieces.clear()
        for paragraph in re.split(f"{_BREAK}(?: ?{_BREAK})+", text) if text else ():
            lines = filter(None, map(str.strip, paragraph.split(_BREAK)))
            self.add(replace(self.role, text=(" " if self.role.label in HEADINGS else "\n").join(lines)))
        self.elements.extend(
            Element(Label.PICTURE, text) for alt in self.alternatives if (text := " ".join(alt.split()))
        )
        self.alternatives.clear()

    def add(self, element: Element) -> None:
        if element.text.strip("~\u200b\u200c"):
            self.elements.append(element)
            if element.label is Label.LIST_ITEM or element.label in HEADINGS:
                self.role = _PARAGRAPH  # Further blocks in it are paragraphs.


def _input_text(node: Node) -> str:
    kind = node.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☐ " if node.get("checked") is None else "☒ "
    return "" if kind in ("hidden", "password", "submit", "button", "reset") else f" {node.get('value', '')} "


def _preformatted(node: Node) -> str:
    for line in node.iter("br", "div"):
        if line.tag == "br" or not "".join(line.itertext()).endswith("\n"):
            line.tail = "\n" + (line.tail or "")
    return "".join(node.itertext()).lstrip("\n").rstrip()


def _number(node: Node, attribute: str, default: int) -> int:
    digits = re.match(r"\s*(\d{1,6})", node.get(attribute, ""))
    return int(digits[1]) if digits else default


def _markers(node: Node) -> Iterator[str]:
    if node.tag != "ol":
        return
    first_letter = node.get("type", "")
    for number in count(_number(node, "start", 1)):
        lettered = first_letter in ("a", "A") and 1 <= number <= 26
        yield f"{chr(ord(first_letter) + number - 1) if lettered else number}."


def _is_layout(table: Node) -> bool:
    """Whether a table only places things on the page, as in mail and on old sites."""
    if table.get("role") in ("presentation", "none"):
        return True
    if table.xpath("caption | thead | tr/th | tbody/tr/th"):
        return False
    rows = _rows(table)
    if all(len(row) <= 1 for row in rows) or table.xpath(".//h1 | .//td[count(p) > 4]"):
        return True
    return len(rows) == 1 and bool(table.xpath(".//table | .//h2 | .//h3 | .//ul | .//pre | .//p/following-sibling::p"))


def _rows(table: Node) -> list[Node]:
    rows: list[Node] = table.xpath("thead/tr") + table.xpath("tr | tbody/tr | form/tr") + table.xpath("tfoot/tr")
    return [row for row in rows if len(row)]


def _table(table: Node) -> Iterator[Element]:
    """The table's caption and any text that is astray in it, then its grid. Empties the cells as it reads them."""
    rows = _rows(table)
    cells: list[Cell] = []
    free_from: dict[int, int] = {}  # For each column, the first row that no merged cell covers.
    heading = True
    for number, row in enumerate(rows):
        nodes = list(row.iterchildren("td", "th"))
        heading = heading and _is_header_row(row, nodes) and number < len(rows) - 1
        column = 0
        for node in nodes:
            while free_from.get(column, 0) > number:
                column += 1
            height = min(_number(node, "rowspan", 1) or len(rows), len(rows) - number)
            width = min(_number(node, "colspan", 1) or 1, _WIDEST_SPAN)
            cells.append(Cell(cell_text(read_flow(node)), number, column, height, width, heading))
            free_from.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
            node.clear(keep_tail=True)
    yield from read_flow(table)
    if any(cell.text for cell in cells):
        edge = max(cell.column for cell in cells) + 1
        yield Element(Label.TABLE, cells=tuple(_clipped(cell, edge) for cell in cells))


def _is_header_row(row: Node, cells: list[Node]) -> bool:
    in_head = next(row.iterancestors("thead", "table")).tag == "thead"
    return in_head or (any(c.tag == "th" for c in cells) and all(c.tag == "th" or not node_text(c) for c in cells))


def _clipped(cell: Cell, edge: int) -> Cell:
    return replace(cell, column_span=edge - cell.column) if cell.column + cell.column_span > edge else cell

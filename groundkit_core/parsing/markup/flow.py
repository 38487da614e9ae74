"""Reads a tree of HTML elements as a browser would lay it out: blocks, lists and tables."""

import re
import textwrap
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
_LISTS = frozenset({"ul", "ol", "menu", "dl", "dd"})
_ITEMS = frozenset({"li", "dt", "dd"})
_STRUCK = frozenset({"del", "s", "strike"})
_TEX_ANNOTATION = ".//annotation[@encoding='application/x-tex']"
_WIDEST_SPAN = 100
"""Pages write colspan="999" to mean the whole row."""
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff]")
"""Hints for line breaking, which would split words for a search."""
_BREAK = "\0"
"""Stands for <br> while white space is collapsed. No tree holds this character."""
_PARAGRAPH_BREAK = re.compile(f"{_BREAK}(?: ?{_BREAK})+")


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
        else:
            self.block(node, tag)

    def block(self, node: Node, tag: str) -> None:
        outer = self.role
        self.role = self.list_item() if tag in _ITEMS else _ROLES.get(tag, outer)
        if tag == "dd":  # A definition hangs under its term.
            self.role = replace(self.role, level=self.role.level + 1)
        if tag in _LISTS:
            self.lists.append(_markers(node))
        self.contents(node)
        self.flush()
        if tag in _LISTS:
            self.lists.pop()
        if tag in _ITEMS or (tag in _ROLES and outer.label is Label.LIST_ITEM):
            self.role = _PARAGRAPH
        elif tag in _ROLES:
            self.role = outer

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
        elif tag == "math" and (tex := node.get("alttext") or node_text(node.find(_TEX_ANNOTATION))):
            self.pieces.append(f"${tex.strip()}$")
        elif tag == "sup" and (raised := script_text(tag, text := "".join(node.itertext()))) != text:
            self.pieces.append(raised)
        else:
            mark = "~~" * (tag in _STRUCK and next(node.iterancestors(*_STRUCK), None) is None)
            self.pieces.append(mark)
            self.contents(node)
            self.pieces.append(mark)

    def flush(self) -> None:
        """End the block. Two breaks in a row end one too, since that is how many pages write paragraphs."""
        text = " ".join(_INVISIBLE.sub("", "".join(self.pieces)).split())
        self.pieces.clear()
        for paragraph in _PARAGRAPH_BREAK.split(text) if text else ():
            lines = filter(None, map(str.strip, paragraph.split(_BREAK)))
            role = self.role
            self.add(
                Element(role.label, (" " if role.label in HEADINGS else "\n").join(lines), role.level, role.marker)
            )
        for alternative in filter(str.strip, self.alternatives):
            self.elements.append(Element(Label.PICTURE, " ".join(alternative.split())))
        self.alternatives.clear()

    def add(self, element: Element) -> None:
        if element.text.strip("~ \u200c"):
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
    return textwrap.dedent("".join(node.itertext())).lstrip("\n").rstrip()


def _number(node: Node, attribute: str, default: int) -> int:
    digits = (value := node.get(attribute)) and re.match(r"\s*(\d{1,6})", value)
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
    header_rows = _header_rows(rows)
    for number, row in enumerate(rows):
        column = 0
        for node in row.iterchildren("td", "th"):
            while free_from.get(column, 0) > number:
                column += 1
            height = min(_number(node, "rowspan", 1) or len(rows), len(rows) - number)
            width = min(_number(node, "colspan", 1) or 1, _WIDEST_SPAN)
            cells.append(Cell(cell_text(read_flow(node)), number, column, height, width, number < header_rows))
            free_from.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
            node.clear(keep_tail=True)
    yield from read_flow(table)
    if any(cell.text for cell in cells):
        edge = max(cell.column for cell in cells) + 1
        yield Element(Label.TABLE, cells=tuple(_clipped(cell, edge) for cell in cells))


def _header_rows(rows: list[Node]) -> int:
    """How many rows name the columns. One whose cells reach down into the body names rows instead."""
    height = next((number for number, row in enumerate(rows) if not _is_header_row(row)), 0)
    reaching = (n for n in range(1, height) if any(n + _number(cell, "rowspan", 1) > height for cell in rows[n]))
    return next(reaching, height)


def _is_header_row(row: Node) -> bool:
    cells = list(row.iterchildren("td", "th"))
    in_head = next(row.iterancestors("thead", "table")).tag == "thead"
    return in_head or (any(c.tag == "th" for c in cells) and all(c.tag == "th" or not node_text(c) for c in cells))


def _clipped(cell: Cell, edge: int) -> Cell:
    return replace(cell, column_span=edge - cell.column) if cell.column + cell.column_span > edge else cell

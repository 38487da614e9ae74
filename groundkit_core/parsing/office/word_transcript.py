"""A Word document written out again as plain paragraphs and tables, which Docling's backend reads without loss.

Only what is copied here reaches the backend, so it cannot leak hidden text, decode pictures or start LibreOffice.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby

from lxml import etree

from groundkit_core.parsing.document import Element, Label
from groundkit_core.parsing.office import drawings
from groundkit_core.parsing.office.anchors import Anchors, unmarked
from groundkit_core.parsing.office.numerals import numeral
from groundkit_core.parsing.office.package import (
    RELATIONSHIP,
    Link,
    Node,
    Package,
    choose_alternatives,
    is_on,
    local_name,
)
from groundkit_core.parsing.office.word_numbering import Numbering
from groundkit_core.parsing.office.word_outline import bold_headings
from groundkit_core.parsing.office.word_revisions import accept
from groundkit_core.parsing.office.word_styles import Styles, W, definitions, setting
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.superscripts import superscript

Links = Mapping[str, Link]
Piece = tuple[str, str | Node]
"""A font's name, and text in it or an equation or a symbol."""

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WINGDINGS = {0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0xE0: "→", 0xDF: "←"}
_NOTE_NUMERALS = {"footnote": "1", "endnote": "i"}
_DIVIDER_STYLE = "groundkit-divider"
_WIDEST_SPAN = 1024  # Word allows 63 columns, and other programs more.
_PRESERVE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


@dataclass(frozen=True, slots=True)
class _Story:
    """Text outside the body's flow: a note, a comment, a text box or a page header."""

    opening: str
    container: Node
    links: Links


class Transcript:
    """`embedded` reads a whole file that the document includes, given the name of its part."""

    def __init__(
        self,
        package: Package,
        main: str,
        styles: Styles,
        omissions: Omissions,
        embedded: Callable[[str], list[Element]],
    ) -> None:
        self.anchors = Anchors()
        self._package, self._main, self._styles, self._omissions = package, main, styles, omissions
        self._embedded = embedded
        self._numbering = Numbering(choose_alternatives(definitions(package, main, "numbering")))
        self._bold_headings: dict[Node, int] = {}
        self._stories: deque[_Story] = deque()
        self._cited = dict.fromkeys(_NOTE_NUMERALS, 0)
        self._notes: dict[tuple[str, str | None], tuple[Node, Links]] = {}
        for kind in ("footnote", "endnote", "comment"):
            for part in package.linked(main, f"{kind}s"):
                links = package.links(part)
                self._notes |= {(kind, note.get(f"{W}id")): (note, links) for note in self._accepted(part)}

    def write(self, root: Node) -> Node:
        """A new document: the body, then each story."""
        document = etree.Element(f"{W}document", nsmap={"w": W[1:-1]})
        body = etree.SubElement(document, f"{W}body")
        links = self._package.links(self._main)
        cited = {reference.get(f"{W}id") for reference in root.iter(f"{W}commentReference")}
        accept(root, self._styles, self._omissions)
        for container in root.iterfind(f"{W}body"):
            self._bold_headings = bold_headings(container, self._styles)
            self._blocks(container, links, body)
        loose = [id for kind, id in self._notes if kind == "comment" and id not in cited]
        _add_text(body, "".join([*(self._note("comment", id) for id in loose), *self._furniture(root, links)]))
        while self._stories:
            story = self._stories.popleft()
            _add_divider(body, story.opening)
            self._blocks(story.container, story.links, body)
        return document

    def _accepted(self, part: str) -> Node:
        return accept(self._package.tree(part), self._styles, self._omissions)

    def _furniture(self, root: Node, links: Links) -> Iterator[str]:
        for kind, label in (("header", Label.PAGE_HEADER), ("footer", Label.PAGE_FOOTER)):
            ids = (reference.get(f"{{{RELATIONSHIP}}}id", "") for reference in root.iter(f"{W}{kind}Reference"))
            for part in dict.fromkeys(links[id].target for id in ids if id in links):
                yield self._story(self._accepted(part), self._package.links(part), label)

    def _story(self, container: Node, links: Links, label: Label | None = None, lead: str = "") -> str:
        anchor, opening = self.anchors.story(label, lead)
        self._stories.append(_Story(opening, container, links))
        return anchor

    def _blocks(self, container: Node, links: Links, out: Node) -> None:
        for block in container:
            name = local_name(block)
            if name == "p":
                self._paragraph(block, links, out)
            elif name == "tbl":
                self._table(block, links, out)
            elif name == "altChunk" and (link := links.get(block.get(f"{{{RELATIONSHIP}}}id", ""))):
                _add_text(out, self.anchors.aside(self._embedded(link.target)))
            elif name in ("oMath", "oMathPara"):
                etree.SubElement(out, f"{W}p").append(deepcopy(block))

    def _table(self, table: Node, links: Links, out: Node) -> None:
        cells = table.findall(f"{W}tr/{W}tc")
        if len(cells) == 1:  # A frame around ordinary text.
            self._blocks(cells[0], links, out)
            return
        if out.tag == f"{W}body" and table.find(f".//{W}tbl") is not None:
            _add_divider(out, self.anchors.aside())
        copy = etree.SubElement(out, f"{W}tbl")
        etree.SubElement(copy, f"{W}tblGrid")
        for row in table.iterfind(f"{W}tr"):
            row_copy = etree.SubElement(copy, f"{W}tr")
            if skipped := setting(row.find(f"{W}trPr"), "gridBefore"):
                _set(etree.SubElement(row_copy, f"{W}trPr"), "gridBefore", min(max(int(skipped), 0), _WIDEST_SPAN))
            for cell in row.iterfind(f"{W}tc"):
                cell_copy = etree.SubElement(row_copy, f"{W}tc")
                properties, properties_copy = cell.find(f"{W}tcPr"), etree.SubElement(cell_copy, f"{W}tcPr")
                _set(properties_copy, "gridSpan", min(max(int(setting(properties, "gridSpan") or 1), 1), _WIDEST_SPAN))
                if merge := setting(properties, "vMerge"):
                    _set(properties_copy, "vMerge", "restart" if merge == "restart" else "continue")
                self._blocks(cell, links, cell_copy)
                _fuse_paragraphs(cell_copy)

    def _paragraph(self, paragraph: Node, links: Links, out: Node) -> None:
        properties = paragraph.find(f"{W}pPr")
        pieces = list(self._pieces(paragraph, properties, links))
        copy = etree.SubElement(out, f"{W}p")
        marker = self._numbering.advance(*self._styles.numbering(properties))
        role = self._styles.role(properties)
        if paragraph in self._bold_headings:
            role = Label.SECTION_HEADER, self._bold_headings[paragraph]
        elif role is None and marker is not None:
            role = Label.LIST_ITEM, self._styles.list_depth(properties)
        # In a table, an item's number can be all that a cell holds.
        if role and (pieces or (marker and out.tag == f"{W}tc")):
            pieces.insert(0, ("", self.anchors.role(*role, unmarked(marker or ""))))
        elif style := setting(properties, "pStyle"):
            _set(etree.SubElement(copy, f"{W}pPr"), "pStyle", style)
        _add_pieces(copy, pieces)

    def _pieces(self, container: Node, paragraph: Node | None, links: Links) -> Iterator[Piece]:
        for child in container:
            if child.tag == f"{W}r":
                yield from self._run(child, paragraph, links)
            elif local_name(child) in ("oMath", "oMathPara"):
                yield from (("", deepcopy(equation)) for equation in child.iter("{*}oMath"))

    def _run(self, run: Node, paragraph: Node | None, links: Links) -> Iterator[Piece]:
        properties, fonts = run.find(f"{W}rPr"), run.find(f"{W}rPr/{W}rFonts")
        font = "" if fonts is None else fonts.get(f"{W}ascii", "")
        for child in run:
            name = local_name(child)
            if name == "t":
                raised = self._styles.run_setting(properties, paragraph, "vertAlign") == "superscript"
                yield font, (superscript if raised else str)(unmarked(child.text or ""))
            elif name == "sym":
                yield "", _symbol(child)
            elif name == "ruby":
                base, reading = (
                    "".join(text.text or "" for text in child.iterfind(f"{W}{part}//{W}t"))
                    for part in ("rubyBase", "rt")
                )
                yield font, unmarked(f"{base}({reading})")
            elif text := _CHARACTERS.get(name) or self._special(child, links):
                yield font, text

    def _special(self, node: Node, links: Links) -> str:
        name = local_name(node)
        if name.endswith("Reference"):
            return self._note(name.removesuffix("Reference"), node.get(f"{W}id"))
        if name in ("drawing", "pict", "object"):
            hidden = any(is_on(shape.get("hidden")) for shape in node.iterfind("*/{*}docPr"))
            return "" if hidden and self._omissions.hides("shape") else "".join(self._drawn(node, node, links))
        if (box := node.find(f"{W}ffData/{W}checkBox")) is not None:
            return "☒" if is_on(setting(box, "checked") or setting(box, "default")) else "☐"
        if (choices := node.find(f"{W}ffData/{W}ddList")) is not None:
            entries = [entry.get(f"{W}val", "") for entry in choices.iterfind(f"{W}listEntry")]
            return unmarked("".join(entries[int(setting(choices, "result") or 0) :][:1]))
        return ""

    def _note(self, kind: str, id: str | None) -> str:
        if (kind, id) not in self._notes:
            return ""
        note, links = self._notes.pop((kind, id))
        if kind == "comment":
            return self._story(note, links, Label.TEXT, unmarked(drawings.comment(note.get(f"{W}author"), "").text))
        self._cited[kind] += 1
        mark = f"[{numeral(self._cited[kind], _NOTE_NUMERALS[kind])}]"
        return mark + self._story(note, links, Label.FOOTNOTE, f"{mark} ")

    def _drawn(self, node: Node, drawing: Node, links: Links) -> Iterator[str]:
        """An anchor for each text box, picture, chart and diagram under `node`."""
        name = local_name(node)
        if name == "txbxContent":
            yield self._story(node, links)
        elif name in ("chart", "relIds"):
            yield self.anchors.aside(drawings.graphic(node, self._package, links))
        elif name == "pic":
            yield self.anchors.aside([drawings.described_picture(node, links, drawing)])
        elif name == "shape" and node.find("{*}imagedata") is not None and node.find("{*}textbox") is None:
            yield self.anchors.aside([drawings.described_picture(node, links)])
        elif name == "OLEObject":
            self._omissions.add("embedded object", outcome="not read")
        elif words := drawings.paragraphs(node) if name == "txBody" else [node.get("string")] * (name == "textpath"):
            yield self.anchors.aside(Element(Label.TEXT, text) for text in words if text)
        else:
            for child in node:
                yield from self._drawn(child, drawing, links)


def _symbol(symbol: Node) -> str | Node:
    """The backend knows the Symbol font. Wingdings has the ticks and boxes of forms."""
    if symbol.get(f"{W}font") != "Wingdings":
        return deepcopy(symbol)
    return _WINGDINGS.get(int(symbol.get(f"{W}char", "0"), 16) & 0xFF, "•")


def _set(parent: Node, name: str, value: object) -> None:
    etree.SubElement(parent, W + name, {f"{W}val": str(value)})


def _add_text(out: Node, text: str) -> Node:
    paragraph = etree.SubElement(out, f"{W}p")
    _add_pieces(paragraph, [("", text)])
    return paragraph


def plain_styles(styles: Node) -> Node:
    """The styles for the transcript: without what it has applied already, and with that of its dividers."""
    etree.strip_elements(styles, *(W + name for name in ("vanish", "numPr", "outlineLvl")))
    divider = etree.SubElement(styles, f"{W}style", {f"{W}type": "paragraph", f"{W}styleId": _DIVIDER_STYLE})
    _set(etree.SubElement(divider, f"{W}pPr"), "outlineLvl", 0)
    return styles


def _add_divider(out: Node, anchor: str) -> None:
    """A heading that is dropped afterwards.

    It starts a new branch of the backend's tree, whose siblings the backend searches
    for each cell that holds a table: without it, time grows with the square of the document's length.
    """
    properties = etree.Element(f"{W}pPr")
    _set(properties, "pStyle", _DIVIDER_STYLE)
    _add_text(out, anchor).insert(0, properties)


def _fuse_paragraphs(cell: Node) -> None:
    """Make a cell's paragraphs the lines of one. The backend's time for a cell is the square of their number."""
    first = None
    for block in list(cell):
        if block.tag != f"{W}p":
            first = None
            continue
        etree.strip_elements(block, f"{W}pPr")
        if first is None:
            first = block
        else:
            _add_pieces(first, [("", "\n")])
            first.extend(block)
            cell.remove(block)


def _add_pieces(paragraph: Node, pieces: Iterable[Piece]) -> None:
    """One run for each stretch in one font. The backend tells code and Greek symbols by their font."""
    for (font, is_text), stretch in groupby(pieces, lambda piece: (piece[0], isinstance(piece[1], str))):
        contents = [content for _, content in stretch]
        if is_text:
            run = etree.SubElement(paragraph, f"{W}r")
            if font:
                etree.SubElement(etree.SubElement(run, f"{W}rPr"), f"{W}rFonts", {f"{W}ascii": font})
            etree.SubElement(run, f"{W}t", _PRESERVE).text = "".join(map(str, contents))
        for node in (content for content in contents if not isinstance(content, str)):
            (etree.SubElement(paragraph, f"{W}r") if node.tag == f"{W}sym" else paragraph).append(node)

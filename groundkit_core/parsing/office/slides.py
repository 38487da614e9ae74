"""PowerPoint presentations, through Docling's backend. A slide is a page, and its title a heading."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace

from docling.backend.docx.latex.omml import oMath2Latex
from docling.backend.mspowerpoint_backend import MsPowerpointDocumentBackend
from docling.datamodel.base_models import InputFormat
from lxml import etree

from groundkit_core.parsing.docling_adapter import from_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import Element, Label, ParsedDocument
from groundkit_core.parsing.office import drawings
from groundkit_core.parsing.office.anchors import Anchors, unmarked
from groundkit_core.parsing.office.drawings import DRAWING
from groundkit_core.parsing.office.encryption import unlock
from groundkit_core.parsing.office.headers import with_header
from groundkit_core.parsing.office.lengths import UNITS_A_POINT
from groundkit_core.parsing.office.package import (
    OOXML,
    RELATIONSHIP,
    Link,
    Node,
    Package,
    choose_alternatives,
    is_on,
    local_name,
    pack,
    reading,
)
from groundkit_core.parsing.office.properties import described
from groundkit_core.parsing.office.slide_columns import in_columns
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.superscripts import superscript

P = f"{{{OOXML}/presentationml/2006/main}}"
_USUAL_SIZE = {"cx": "9144000", "cy": "6858000"}
_SHAPES = tuple(P + name for name in ("sp", "pic", "graphicFrame", "grpSp"))
_INHERITANCE = {("slide", "slideLayout"), ("slideLayout", "slideMaster")}


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with reading(format):
        package = Package(unlock(data, options.passwords))
        omissions = Omissions(options.include_hidden)
        deck = _Deck(package, omissions)
        return described(format, list(deck.elements()), package, omissions, deck.size())


class _Deck:
    """Gives the backend slides of text and tables alone, so that it decodes no picture and starts no LibreOffice."""

    def __init__(self, package: Package, omissions: Omissions) -> None:
        self.package, self.omissions = package, omissions
        self.anchors = Anchors()
        self.main, self.root = package.main_part("presentation")
        if self.root.find(f"{P}sldSz") is None:
            etree.SubElement(self.root, f"{P}sldSz", _USUAL_SIZE)
        self.parts = {self.main: ("presentationml.presentation.main", self.root)}
        self.links = {self.main: package.links(self.main)}
        lists = map(package.tree, package.linked(self.main, "commentAuthors", "authors"))
        self.authors = {author.get("id"): author.get("name") for authors in lists for author in authors}

    def size(self) -> tuple[float, float]:
        size = self.root.findall(f"{P}sldSz")[0]
        return int(size.get("cx", 0)) / UNITS_A_POINT, int(size.get("cy", 0)) / UNITS_A_POINT

    def elements(self) -> Iterator[Element]:
        shown = dict(self.prepare_slides())
        plain = pack(self.main, self.parts, self.links)
        read = from_docling(run_backend(MsPowerpointDocumentBackend, plain, InputFormat.PPTX), "pptx")
        pages = defaultdict(list)
        for element in self.anchors.resolve(read.elements):
            pages[element.page].append(element)
        for position, (page, part) in enumerate(shown.items(), 1):
            title_first = sorted(pages[position], key=lambda element: element.label is not Label.TITLE)
            yield from in_columns(_finished(element, page) for element in title_first)
            yield from self.remarks(part, page)

    def prepare_slides(self) -> Iterator[tuple[int, str]]:
        """The number and the part of each slide that is read. The others are taken off the list of slides."""
        for page, entry in enumerate(self.root.findall(f"{P}sldIdLst/{P}sldId"), 1):
            link = self.links[self.main].get(entry.get(f"{{{RELATIONSHIP}}}id", ""))
            if link is None or link.target in self.parts:
                raise ValueError(f"its slide {page} is missing")
            slide = self.add_part(link)
            if not is_on(slide.get("show", "1")) and self.omissions.hides("slide"):
                del self.parts[link.target]
                self.root.findall(f"{P}sldIdLst")[0].remove(entry)
                continue
            slide.set("show", "1")
            for text in slide.iter(f"{DRAWING}t"):
                raised = any(_is_raised(properties) for properties in text.itersiblings(preceding=True))
                text.text = (superscript if raised else str)(unmarked(text.text or ""))
            for tree in slide.iterfind(f"{P}cSld/{P}spTree"):
                self.prepare_shapes(tree, self.links[link.target])
            yield page, link.target

    def add_part(self, link: Link) -> Node:
        """Take a slide, with the layout and the master that its bullets and positions come from."""
        root = choose_alternatives(self.package.tree(link.target))
        self.parts[link.target] = f"presentationml.{link.kind}", root
        self.links[link.target] = self.package.links(link.target)
        for inherited in self.links[link.target].values():
            if (link.kind, inherited.kind) in _INHERITANCE and inherited.target not in self.parts:
                self.add_part(inherited)
        return root

    def prepare_shapes(self, group: Node, links: Mapping[str, Link]) -> None:
        for shape in list(group.iterchildren(*_SHAPES)):
            hidden = any(is_on(flags.attrib.pop("hidden", None)) for flags in shape.iterfind(f"*/{P}cNvPr"))
            if hidden and self.omissions.hides("shape"):
                group.remove(shape)
            elif local_name(shape) == "grpSp":
                self.prepare_shapes(shape, links)
            elif local_name(shape) == "sp":
                etree.strip_elements(shape, f"{DRAWING}blipFill", f"{DRAWING}hlinkClick")
                if _placeholder(shape) in ("title", "ctrTitle"):
                    _join_paragraphs(shape)
            elif shape.find(f".//{DRAWING}tbl") is not None:
                _prepare_table(shape)
            else:
                self.omissions.add("embedded object", len(shape.findall(f".//{P}oleObj")), "not read")
                content = drawings.graphic(shape, self.package, links) or [drawings.described_picture(shape, links)]
                group.replace(shape, _text_shape(shape, self.anchors.aside(content)))

    def remarks(self, part: str, page: int) -> Iterator[Element]:
        for notes in map(self.package.tree, self.package.linked(part, "notesSlide")):
            etree.strip_elements(choose_alternatives(notes), f"{DRAWING}fld")  # The page's number and date.
            shapes = [shape for shape in notes.iter(f"{P}sp") if _placeholder(shape) in (None, "body")]
            if text := "\n".join(paragraph for shape in shapes for paragraph in drawings.paragraphs(shape)):
                yield Element(Label.TEXT, f"Speaker notes: {text}", page=page)
        for comments in map(self.package.tree, self.package.linked(part, "comments")):
            for comment in comments.iter("{*}cm", "{*}reply"):
                if text := comment.findtext("{*}text") or "\n".join(drawings.paragraphs(comment.find("{*}txBody"))):
                    yield drawings.comment(self.authors.get(comment.get("authorId")), text.strip(), page)


def _is_raised(properties: Node) -> bool:
    return float(properties.get("baseline", "0").rstrip("%")) > 0


def _placeholder(shape: Node) -> str | None:
    return next((placeholder.get("type", "body") for placeholder in shape.iterfind(f"*/{P}nvPr/{P}ph")), None)


def _run(text: str) -> Node:
    run = etree.Element(f"{DRAWING}r")
    etree.SubElement(run, f"{DRAWING}t").text = text
    return run


def _join_paragraphs(shape: Node) -> None:
    """A title of several lines is one heading."""
    paragraphs = shape.findall(f"{P}txBody/{DRAWING}p")
    for paragraph in paragraphs[1:]:
        paragraphs[0].extend([_run(" "), *(child for child in paragraph if local_name(child) != "pPr")])


def _prepare_table(frame: Node) -> None:
    """In cells, the backend reads no equations, and shows text that a merged cell covers."""
    for cell in frame.iter(f"{DRAWING}tc"):
        if is_on(cell.get("hMerge")) or is_on(cell.get("vMerge")):
            del cell[:]
    for paragraph in frame.iter(f"{DRAWING}p"):
        for child in list(paragraph.iterchildren("{*}m", f"{DRAWING}br")):
            equations = "".join(f"${str(oMath2Latex(equation)).strip()}$" for equation in child.iter("{*}oMath"))
            paragraph.replace(child, _run(equations or " "))


def _text_shape(original: Node, text: str) -> Node:
    """A shape with this text, where `original` is."""
    shape = etree.Element(f"{P}sp")
    names = etree.SubElement(shape, f"{P}nvSpPr")
    etree.SubElement(names, f"{P}cNvPr", id="0", name="")
    etree.SubElement(names, f"{P}cNvSpPr", txBox="1")
    etree.SubElement(names, f"{P}nvPr").extend(map(deepcopy, original.iterfind(f"*/{P}nvPr/{P}ph")))
    properties = etree.SubElement(shape, f"{P}spPr")
    if (place := next(original.iter("{*}xfrm"), None)) is not None:
        etree.SubElement(properties, f"{DRAWING}xfrm").extend(place)
    etree.SubElement(etree.SubElement(shape, f"{P}txBody"), f"{DRAWING}p").append(_run(text))
    return shape


def _finished(element: Element, page: int) -> Element:
    if element.label is Label.TITLE:
        element = replace(element, label=Label.SECTION_HEADER, level=1, text=" ".join(element.text.split()))
    elif element.label is Label.PAGE_HEADER:  # A slide's date, number and footer.
        element = replace(element, label=Label.PAGE_FOOTER)
    if element.box:
        left, top, right, bottom = (round(edge / UNITS_A_POINT, 1) for edge in element.box)
        element = replace(element, box=(left, top, right, bottom))
    return replace(element, page=page, cells=with_header(element.cells))

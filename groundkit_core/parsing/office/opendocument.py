"""OpenDocument texts, presentations and spreadsheets.

They are read from their XML. Docling's backends drop indexes and text boxes, and give slides no page numbers.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from groundkit_core.parsing.cells import gathered
from groundkit_core.parsing.document import Box, Element, Label, ParsedDocument
from groundkit_core.parsing.office.encryption import unlock_opendocument
from groundkit_core.parsing.office.grid import sheet_elements
from groundkit_core.parsing.office.lengths import in_points
from groundkit_core.parsing.office.numerals import numeral
from groundkit_core.parsing.office.odf_styles import DRAW, FO, OFFICE, PRESENTATION, STYLE, SVG, TABLE
from groundkit_core.parsing.office.odf_tables import GridBuilder
from groundkit_core.parsing.office.odf_text import TextReader
from groundkit_core.parsing.office.package import Node, Package, local_name, reading
from groundkit_core.parsing.office.properties import described
from groundkit_core.parsing.office.slide_columns import in_columns
from groundkit_core.parsing.omissions import Omissions
from groundkit_core.parsing.options import ParseOptions

_CONTENT, _STYLES = "content.xml", "styles.xml"
_SLIDE_FURNITURE = ("header", "footer", "date-time", "page-number")
_ROW_HEIGHT = 10
"""Points. Shapes whose tops fall within one such step are read from left to right."""


def parse(data: bytes, format: str, options: ParseOptions) -> ParsedDocument:
    with reading(format):
        package = unlock_opendocument(Package(data), options.passwords)
        reader = TextReader(package, Omissions(options.include_hidden))
        styles = [package.tree(_STYLES)] if _STYLES in package else []
        for root in styles:
            reader.styles.add(root)
        size = None
        if format == "ods":
            elements = list(_sheets(reader))
        elif format == "odp":
            elements = list(_slides(reader, _body(reader, "presentation")))
            size = next((size for root in styles for size in _slide_sizes(root)), None)
        else:
            # Read first, as the content's automatic styles reuse the names of the page headers' own.
            furniture = dict.fromkeys(element for root in styles for element in _furniture(reader, root))
            elements = [*_with_whole_code(reader.blocks(_body(reader, "text"))), *furniture]
        return described(format, elements, package, reader.omissions, size)


def _body(reader: TextReader, kind: str) -> Node:
    root = reader.package.tree(_CONTENT)
    reader.styles.add(root)
    if (body := root.find(f"{OFFICE}body/{OFFICE}{kind}")) is None:
        raise ValueError(f"it holds no {kind}")
    return body


def _with_whole_code(elements: Iterator[Element]) -> Iterator[Element]:
    """Each line of a listing is a paragraph."""
    for is_code, run in groupby(elements, lambda element: element.label is Label.CODE):
        blocks = list(run)
        yield from gathered(blocks, Label.CODE) if is_code else blocks


def _furniture(reader: TextReader, styles: Node) -> Iterator[Element]:
    for part in styles.iterfind(f".//{STYLE}master-page/*"):
        if part.get(f"{STYLE}display") != "false":
            label = Label.PAGE_HEADER if local_name(part).startswith("header") else Label.PAGE_FOOTER
            yield from gathered(list(reader.blocks(part)), label)


def _slides(reader: TextReader, body: Node) -> Iterator[Element]:
    for page, slide in enumerate(body.iterfind(f"{DRAW}page"), 1):
        visibility = reader.styles.get("drawing-page", slide.get(f"{DRAW}style-name"), "visibility")
        if visibility == "hidden" and reader.omissions.hides("slide"):
            continue
        shapes = [shape for shape in slide if local_name(shape) != "annotation"]
        elements = list(in_columns(e for shape in sorted(shapes, key=_reading_order) for e in _shape(reader, shape)))
        notes = (shape for shape in slide.iterfind(f"{PRESENTATION}notes/*") if _role(shape) not in _SLIDE_FURNITURE)
        elements += gathered([e for shape in notes for e in reader.block(shape)], Label.TEXT, "Speaker notes: ")
        elements += [element for comment in slide.iterfind("{*}annotation") for element in reader.comment(comment)]
        yield from (replace(element, page=page) for element in elements)


def _shape(reader: TextReader, shape: Node) -> list[Element]:
    elements = list(reader.block(shape))
    if _role(shape) == "title" and elements:
        elements = [Element(Label.SECTION_HEADER, " ".join(" ".join(e.text for e in elements).split()), level=1)]
    elif _role(shape) in _SLIDE_FURNITURE:
        elements = gathered(elements, Label.PAGE_FOOTER)
    return [replace(element, box=_box(shape)) for element in elements]


def _role(shape: Node) -> str | None:
    return shape.get(f"{PRESENTATION}class")


def _reading_order(shape: Node) -> tuple[bool, float, float]:
    """The title, then by position. A group stands where its first placed member does."""
    left, top, _, _ = next(filter(None, map(_box, shape.iter())), (0.0, 0.0, 0.0, 0.0))
    return _role(shape) != "title", top // _ROW_HEIGHT, left


def _box(shape: Node) -> Box | None:
    lengths = [in_points(shape.get(SVG + name)) for name in ("x", "y", "width", "height")]
    if len(known := [length for length in lengths if length is not None]) < len(lengths):
        return None
    left, top, width, height = known
    return left, top, round(left + width, 1), round(top + height, 1)


def _slide_sizes(styles: Node) -> Iterator[tuple[float, float]]:
    used = {master.get(f"{STYLE}page-layout-name") for master in styles.iter(f"{STYLE}master-page")}
    for layout in styles.iter(f"{STYLE}page-layout"):
        for properties in (
            layout.iterfind(f"{STYLE}page-layout-properties") if layout.get(f"{STYLE}name") in used else ()
        ):
            width, height = in_points(properties.get(f"{FO}page-width")), in_points(properties.get(f"{FO}page-height"))
            if width and height:
                yield width, height


def _sheets(reader: TextReader) -> Iterator[Element]:
    """Streamed, since the XML of a large sheet runs to hundreds of megabytes."""
    sheet, page = _Sheet(reader), 1
    for node in reader.package.stream(_CONTENT, "automatic-styles", "shapes", "table-column", "table-row", "table"):
        name = local_name(node)
        if name == "automatic-styles":
            reader.styles.add(node)
        elif name == "shapes":
            sheet.drawn += reader.blocks(node)
        elif name != "table":
            sheet.builder.add(node)
        else:
            hidden = reader.styles.get("table", node.get(f"{TABLE}style-name"), "display") == "false"
            if not (hidden and reader.omissions.hides("sheet")):
                yield from sheet.elements(node.get(f"{TABLE}name", ""), page)
            sheet, page = _Sheet(reader), page + 1


class _Sheet:
    def __init__(self, reader: TextReader) -> None:
        self.reader = reader
        self.builder = GridBuilder(self.read_cell, reader.allowance, reader.omissions)
        self.drawn: list[Element] = []

    def read_cell(self, cell: Node, row: int, column: int) -> str:
        if len(cell) == 1 and not len(cell[0]):  # Nearly every cell is one bare paragraph.
            return (cell[0].text or "").strip()
        asides: list[Element] = []
        text = self.reader.cell(cell, asides, f"{numeral(column + 1, 'A')}{row + 1}")
        if asides and not (self.builder.grid.is_hidden(row, column) and self.reader.omissions.hides("comment")):
            self.drawn += asides
        return text

    def elements(self, name: str, page: int) -> list[Element]:
        return sheet_elements(name, page, self.builder.grid.shown(self.reader.omissions), self.drawn)

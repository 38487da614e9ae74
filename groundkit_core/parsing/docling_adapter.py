"""The two conversions between `ParsedDocument` and Docling's `DoclingDocument`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from docling_core.types import doc as dl

from groundkit_core.parsing.cells import cell_text
from groundkit_core.parsing.document import FURNITURE, Box, Cell, Element, Label, ParsedDocument

_LABELS = {label.value: label for label in Label} | {"field_heading": Label.SECTION_HEADER}
_CHECKBOXES = {dl.DocItemLabel.CHECKBOX_SELECTED: "☒ ", dl.DocItemLabel.CHECKBOX_UNSELECTED: "☐ "}
_NO_BOX: Box = (0, 0, 0, 0)
_DEEPEST_HEADING = 100  # Docling's schema allows no more.


def from_docling(doc: dl.DoclingDocument, format: str, include_hidden: bool = False) -> ParsedDocument:
    """Flatten Docling's tree. Scores, title and date are left to the caller, who knows how the file was read."""
    reader = _Flattener(doc, include_hidden)
    elements = tuple(reader.everything())
    notes = ("hidden content left out",) if reader.met_hidden else ()
    return ParsedDocument(format, elements, notes=notes)


class _Flattener:
    """Visits each item once, so that what is both referred to and a child (a caption, a cell) is not repeated."""

    def __init__(self, doc: dl.DoclingDocument, include_hidden: bool) -> None:
        self.doc = doc
        self.include_hidden = include_hidden
        self.met_hidden = False
        self.seen: set[str] = set()
        floating: list[dl.FloatingItem] = [*doc.tables, *doc.pictures]
        self.captions = {ref.cref for item in floating for ref in item.captions}

    def everything(self) -> Iterator[Element]:
        yield from self.children(self.doc.body, 0)
        # Older documents keep furniture under a second root, and some backends leave items attached to nothing.
        for item in (*self.doc.tables, *self.doc.pictures, *self.doc.texts):
            yield from self.visit(item, 0)

    def children(self, node: dl.NodeItem, lists: int) -> Iterator[Element]:
        return self.follow((ref for ref in node.children if ref.cref not in self.captions), lists)

    def follow(self, refs: Iterable[dl.RefItem], lists: int) -> Iterator[Element]:
        for ref in refs:
            yield from self.visit(ref.resolve(self.doc), lists)

    def visit(self, node: dl.NodeItem, lists: int) -> Iterator[Element]:
        """`lists` is the number of lists that are open around the node."""
        if node.self_ref in self.seen:
            return
        self.seen.add(node.self_ref)
        if isinstance(node, dl.DocItem) and self.is_hidden(node):
            yield from self.children(node, lists)
        elif isinstance(node, dl.InlineGroup):
            yield from self.paragraph(node, lists)
        elif isinstance(node, dl.DocItem):
            yield from self.item(node, lists)
        else:
            yield from self.children(node, lists + isinstance(node, dl.ListGroup))

    def is_hidden(self, item: dl.DocItem) -> bool:
        hidden = item.content_layer is dl.ContentLayer.INVISIBLE and not self.include_hidden
        self.met_hidden |= hidden
        return hidden

    def item(self, item: dl.DocItem, lists: int) -> Iterator[Element]:
        floating = item if isinstance(item, dl.FloatingItem) else None
        captions = [_as_caption(element) for element in self.follow(floating.captions if floating else (), lists)]
        if isinstance(item, dl.PictureItem) and not _chart(item):
            yield self.picture(item)
            yield from captions
        else:
            yield from captions
            yield from self.content(item, lists)
        yield from self.children(item, lists)
        yield from self.follow(floating.footnotes if floating else (), lists)
        yield from self.follow(item.comments, 0)

    def content(self, item: dl.DocItem, lists: int) -> Iterator[Element]:
        if isinstance(item, dl.TextItem):
            yield from self.text(item, lists)
        elif isinstance(item, dl.TableItem):
            yield from self.table(item, item.data)
        elif isinstance(item, dl.PictureItem) and (chart := _chart(item)):
            yield from self.table(item, chart)
        elif isinstance(item, dl.KeyValueItem | dl.FormItem):
            yield from (self.place(Element(Label.TEXT, line), item) for line in _graph_lines(item.graph))

    def text(self, item: dl.TextItem, lists: int) -> Iterator[Element]:
        text = item.text or (item.orig if isinstance(item, dl.FormulaItem) else "")
        blocks: list[Element] = []
        first = item.children[0].resolve(self.doc) if item.children else None
        if not text and isinstance(first, dl.InlineGroup):  # Formatted text is an empty item above its runs.
            text, blocks = self.join_runs(first, lists)
        element = Element(_label(item), text.strip("\n") if isinstance(item, dl.CodeItem) else text.strip())
        if isinstance(item, dl.ListItem):
            element = replace(element, level=max(lists - 1, 0), marker=item.marker if item.enumerated else "")
        elif element.label is Label.SECTION_HEADER:
            element = replace(element, level=getattr(item, "level", 1))
        if element.text.strip():
            yield self.place(replace(element, text=_CHECKBOXES.get(item.label, "") + element.text), item)
        yield from blocks

    def paragraph(self, group: dl.InlineGroup, lists: int) -> Iterator[Element]:
        runs = [run for ref in group.children if isinstance(run := ref.resolve(self.doc), dl.TextItem)]
        text, blocks = self.join_runs(group, lists)
        if text := text.strip():
            labels = {_label(run) for run in runs}
            label = labels.pop() if len(labels) == 1 else Label.TEXT
            element = Element(label, text, level=int(label is Label.SECTION_HEADER))
            yield self.place(element, runs[0]) if runs else element
        yield from blocks

    def join_runs(self, group: dl.NodeItem, lists: int) -> tuple[str, list[Element]]:
        """The group's text, and whatever in it is not text. Runs carry their own spaces."""
        self.seen.add(group.self_ref)
        pieces: list[str] = []
        blocks: list[Element] = []
        for ref in group.children:
            node = ref.resolve(self.doc)
            if not isinstance(node, dl.TextItem | dl.InlineGroup):
                blocks.extend(self.visit(node, lists))
                continue
            if isinstance(node, dl.TextItem) and not self.is_hidden(node):
                formula = isinstance(node, dl.FormulaItem)
                pieces.append(f"${node.text}$" if formula else _CHECKBOXES.get(node.label, "") + node.text)
                blocks.extend(self.follow(node.comments, 0))
            text, inner = self.join_runs(node, lists)
            pieces.append(text)
            blocks.extend(inner)
        return "".join(pieces), blocks

    def picture(self, item: dl.PictureItem) -> Element:
        words = [item.meta.description.text] if item.meta and item.meta.description else []
        for ref in item.children:
            child = ref.resolve(self.doc)
            if isinstance(child, dl.TextItem) and child.label is dl.DocItemLabel.TEXT:
                words.extend(element.text for element in self.visit(child, 0))
        return self.place(Element(Label.PICTURE, "\n".join(words)), item)

    def table(self, item: dl.DocItem, data: dl.TableData) -> Iterator[Element]:
        cells: dict[tuple[int, int], Cell] = {}
        for cell in data.table_cells:
            text = cell.text.strip()
            if isinstance(cell, dl.RichTableCell):
                text = cell_text(self.follow([cell.ref], 0))
            row, column = cell.start_row_offset_idx, cell.start_col_offset_idx
            spans = max(cell.end_row_offset_idx - row, 1), max(cell.end_col_offset_idx - column, 1)
            cells.setdefault((row, column), Cell(text, row, column, *spans, header=cell.column_header))
        if any(cell.text for cell in cells.values()):
            yield self.place(Element(Label.TABLE, cells=tuple(cells[key] for key in sorted(cells))), item)

    def place(self, element: Element, item: dl.DocItem) -> Element:
        if not item.prov:
            return element
        number, box = item.prov[0].page_no, item.prov[0].bbox
        if page := self.doc.pages.get(number):
            box = box.to_top_left_origin(page.size.height)
        known = box.coord_origin is dl.CoordOrigin.TOPLEFT and box.area() > 0
        return replace(element, page=number, box=(box.l, box.t, box.r, box.b) if known else None)


def _label(item: dl.TextItem) -> Label:
    label = _LABELS.get(item.label.value, Label.TEXT)
    if item.content_layer is dl.ContentLayer.FURNITURE and label not in (*FURNITURE, Label.FOOTNOTE):
        return Label.PAGE_HEADER
    return label


def _as_caption(element: Element) -> Element:
    return replace(element, label=Label.CAPTION) if element.label is Label.TEXT else element


def _chart(item: dl.PictureItem) -> dl.TableData | None:
    return item.meta.tabular_chart.chart_data if item.meta and item.meta.tabular_chart else None


def _graph_lines(graph: dl.GraphData) -> list[str]:
    texts = {cell.cell_id: cell.text for cell in graph.cells}
    pairs = [(link.source_cell_id, link.target_cell_id) for link in graph.links if link.label.value == "to_value"]
    paired = {number for pair in pairs for number in pair}
    alone = [text for number, text in texts.items() if number not in paired and text]
    return [f"{texts[key]}: {texts[value]}" for key, value in pairs] + alone


def to_docling(document: ParsedDocument, name: str) -> dl.DoclingDocument:
    """Build Docling's tree: list items nest in list groups, and captions belong to their table or picture."""
    doc = dl.DoclingDocument(name=name)
    for number, size in sorted(_page_sizes(document).items()):
        doc.add_page(number, size)
    lists: list[tuple[int, dl.ListGroup]] = []
    items: list[dl.DocItem] = []
    for element in document.elements:
        if element.label is Label.LIST_ITEM:
            group = _list_group(doc, lists, element)
            items.append(
                doc.add_list_item(element.text, bool(element.marker), element.marker, None, _prov(element), group)
            )
            continue
        if element.label not in FURNITURE:
            lists.clear()
        items.append(_add(doc, element))
    _attach_captions(doc, items)
    return doc


def _page_sizes(document: ParsedDocument) -> dict[int, dl.Size]:
    """Docling cuts boxes to their page, so a page of unknown size is made large enough for its own."""
    sizes = {page.number: dl.Size() for page in document.pages if page.number}
    for element in document.elements:
        if element.page is not None:
            size = sizes.setdefault(element.page, dl.Size())
            _, _, right, bottom = element.box or _NO_BOX
            size.width, size.height = max(size.width, right), max(size.height, bottom)
    known = {
        p.number: dl.Size(width=p.width, height=p.height) for p in document.pages if p.number and p.width and p.height
    }
    return sizes | known


def _list_group(doc: dl.DoclingDocument, lists: list[tuple[int, dl.ListGroup]], item: Element) -> dl.ListGroup:
    """The group for `item`, given the open groups and their depths, which it updates."""
    while lists and lists[-1][0] > item.level:
        lists.pop()
    if not lists or lists[-1][0] < item.level:
        parent = lists[-1][1].children[-1].resolve(doc) if lists else None
        lists.append((item.level, doc.add_list_group(parent=parent)))
    return lists[-1][1]


def _add(doc: dl.DoclingDocument, element: Element) -> dl.DocItem:
    prov = _prov(element)
    item: dl.DocItem
    if element.label is Label.TABLE:
        item = doc.add_table(_table_data(element.cells), prov=prov)
    elif element.label is Label.PICTURE:
        item = doc.add_picture(prov=prov)
        if element.text:
            item.meta = dl.PictureMeta(description=dl.DescriptionMetaField(text=element.text))
    elif element.label is Label.SECTION_HEADER:
        item = doc.add_heading(element.text, level=min(max(element.level, 1), _DEEPEST_HEADING), prov=prov)
    else:
        layer = dl.ContentLayer.FURNITURE if element.label in FURNITURE else dl.ContentLayer.BODY
        item = doc.add_text(dl.DocItemLabel(element.label.value), element.text, prov=prov, content_layer=layer)
    return item


def _prov(element: Element) -> dl.ProvenanceItem | None:
    if element.page is None:
        return None
    box = element.box or _NO_BOX
    bbox = dl.BoundingBox(l=box[0], t=box[1], r=box[2], b=box[3], coord_origin=dl.CoordOrigin.TOPLEFT)
    return dl.ProvenanceItem(page_no=element.page, bbox=bbox, charspan=(0, len(element.text)))


def _table_data(cells: tuple[Cell, ...]) -> dl.TableData:
    converted = [
        dl.TableCell(
            text=cell.text,
            row_span=cell.row_span,
            col_span=cell.column_span,
            start_row_offset_idx=cell.row,
            end_row_offset_idx=cell.row + cell.row_span,
            start_col_offset_idx=cell.column,
            end_col_offset_idx=cell.column + cell.column_span,
            column_header=cell.header,
        )
        for cell in cells
    ]
    return dl.TableData(
        table_cells=list(converted),
        num_rows=max((cell.end_row_offset_idx for cell in converted), default=0),
        num_cols=max((cell.end_col_offset_idx for cell in converted), default=0),
    )


def _attach_captions(doc: dl.DoclingDocument, items: list[dl.DocItem]) -> None:
    """Give each caption to a neighbour. Between two, it is below a picture or above a table, as is the custom."""
    attached = set()
    for index, caption in enumerate(items):
        if caption.label is not dl.DocItemLabel.CAPTION:
            continue
        before, after = items[index - 1 : index] if index else [], items[index + 1 : index + 2]
        neighbours = before + after if before and isinstance(before[0], dl.PictureItem) else after + before
        for owner in neighbours:
            if isinstance(owner, dl.TableItem | dl.PictureItem) and not owner.captions:
                owner.captions.append(caption.get_ref())
                owner.children.append(caption.get_ref())
                caption.parent = owner.get_ref()
                attached.add(caption.self_ref)
                break
    doc.body.children = [ref for ref in doc.body.children if ref.cref not in attached]

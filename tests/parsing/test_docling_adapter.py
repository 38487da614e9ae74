import warnings

import pytest
from docling.backend.msword_backend import MsWordDocumentBackend
from docling.datamodel.base_models import InputFormat
from docling_core.types import doc as dl
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.docling_adapter import from_docling, to_docling
from groundkit_core.parsing.docling_backend import run_backend
from groundkit_core.parsing.document import Cell, Element, Label, Page, ParsedDocument, Tier

TEXT = dl.DocItemLabel.TEXT
CELLS = (Cell("Sales", 0, 0, 1, 2, header=True), Cell("1", 1, 0), Cell("2", 1, 1))


def round_trip(document):
    with warnings.catch_warnings(action="error", category=UserWarning):
        stored = dl.DoclingDocument.model_validate_json(to_docling(document, "name").model_dump_json())
    assert stored.validate_tree(stored.body)
    return from_docling(stored, document.format).elements


def test_every_kind_of_element_survives_the_round_trip():
    elements = (
        Element(Label.PAGE_HEADER, "Acme", page=1, box=(0, 0, 50, 10)),
        Element(Label.TITLE, "Report", page=1),
        Element(Label.SECTION_HEADER, "Sales", level=2, page=2, box=(5, 5, 900, 900)),
        Element(Label.LIST_ITEM, "one", marker="(a)"),
        Element(Label.LIST_ITEM, "inner", level=1),
        Element(Label.LIST_ITEM, "two", marker="(b)"),
        Element(Label.CAPTION, "Table 1"),
        Element(Label.TABLE, cells=CELLS),
        Element(Label.PICTURE, "A duck"),
        Element(Label.CAPTION, "Figure 1"),
        Element(Label.CODE, "  x = 1\n  y = 2"),
        Element(Label.FORMULA, "x^2"),
        Element(Label.FOOTNOTE, "Proof"),
    )
    document = ParsedDocument("pdf", elements, (Page(1, Tier.TEXT_LAYER, width=100, height=100),))
    assert round_trip(document) == elements
    doc = to_docling(document, "name")
    assert (doc.tables[0].caption_text(doc), doc.pictures[0].caption_text(doc)) == ("Table 1", "Figure 1")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(Label), st.integers(0, 4)), max_size=12))
def test_no_text_is_lost_or_repeated_in_any_order_of_elements(kinds):
    elements = tuple(
        Element(label, cells=(Cell(str(n), 0, 0),)) if label is Label.TABLE else Element(label, str(n), level)
        for n, (label, level) in enumerate(kinds)
    )
    found = [int(e.text or e.cells[0].text) for e in round_trip(ParsedDocument("pdf", elements))]
    assert sorted(found) == list(range(len(kinds)))


def test_runs_are_joined_into_their_paragraph_or_list_item():
    doc = dl.DoclingDocument(name="name")
    for parent in (None, doc.add_list_item("", parent=doc.add_list_group())):
        runs = doc.add_inline_group(parent=parent)
        doc.add_text(TEXT, "un", parent=runs)
        doc.add_text(TEXT, "paid if ", parent=runs)
        doc.add_formula("x", parent=runs)
    found = [(element.label, element.text) for element in from_docling(doc, "html").elements]
    assert found == [(Label.LIST_ITEM, "unpaid if $x$"), (Label.TEXT, "unpaid if $x$")]


def test_a_rich_cell_is_flattened_once():
    doc = to_docling(ParsedDocument("html", (Element(Label.TABLE, cells=CELLS),)), "name")
    table = doc.tables[0]
    group = doc.add_group(parent=table)
    doc.add_list_item("point", parent=doc.add_list_group(parent=group))
    doc.add_table(table.data.model_copy(deep=True), parent=group)
    table.data.table_cells[1] = dl.RichTableCell(**table.data.table_cells[1].model_dump(), ref=group.get_ref())
    (flat,) = from_docling(doc, "html").elements
    assert flat.cells[1].text == "• point\nSales\n1; 2"


def test_boxes_are_measured_from_the_top():
    doc = dl.DoclingDocument(name="name")
    doc.add_page(1, dl.Size(width=100, height=200))
    box = dl.BoundingBox(l=1, t=190, r=9, b=180, coord_origin=dl.CoordOrigin.BOTTOMLEFT)
    doc.add_text(TEXT, "x", prov=dl.ProvenanceItem(page_no=1, bbox=box, charspan=(0, 1)))
    assert from_docling(doc, "pdf").elements[0].box == (1, 10, 9, 20)


def test_the_invisible_layer_is_left_out_and_noted():
    doc = dl.DoclingDocument(name="name")
    doc.add_text(TEXT, "secret", content_layer=dl.ContentLayer.INVISIBLE)
    assert from_docling(doc, "html") == ParsedDocument("html", (), notes=("hidden content left out",))
    assert from_docling(doc, "html", include_hidden=True).elements == (Element(Label.TEXT, "secret"),)


def test_a_backend_s_failure_is_the_document_s():
    with pytest.raises(DocumentError, match="cannot be read as DOCX"):
        run_backend(MsWordDocumentBackend, b"junk", InputFormat.DOCX)

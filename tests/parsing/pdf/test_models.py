"""Docling's real pipeline, with plug-in engines in the place of the two models whose weights need a download."""

import importlib.util
import io
from typing import ClassVar

import pytest
from docling.datamodel.base_models import Cluster, ConversionStatus, LayoutPrediction, Table, TableStructurePrediction
from docling.datamodel.pipeline_options import BaseLayoutOptions, BaseTableStructureOptions
from docling.models.base_layout_model import BaseLayoutModel
from docling.models.base_table_model import BaseTableStructureModel
from docling.models.factories.layout_factory import LayoutFactory
from docling.models.factories.table_factory import TableStructureFactory
from docling.pipeline import standard_pdf_pipeline
from docling_core.types.doc import BoundingBox, DocItemLabel, TableCell
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from groundkit_core.errors import SetupError
from groundkit_core.parsing.document import Label, Tier
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf import models
from groundkit_core.parsing.registry import parse_bytes
from tests.parsing.ocr.scanning import PROSE, scan

pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

ALL = ParseOptions(layout_models="all")
BANDS = ((DocItemLabel.SECTION_HEADER, 20, 60), (DocItemLabel.TEXT, 70, 200), (DocItemLabel.TABLE, 220, 280))
TABLE = (("Port", "Ships"), ("Leith", "120"))


class BandOptions(BaseLayoutOptions):
    kind: ClassVar[str] = "bands"
    create_orphan_clusters: bool = True


class Bands(BaseLayoutModel):
    """Sees a heading, a paragraph and a table at fixed heights, and fails on a page that says so."""

    def __init__(self, **_):
        pass

    @classmethod
    def get_options_type(cls):
        return BandOptions

    def predict_layout(self, conv_res, pages):
        if any("Unlucky" in cell.text for page in pages for cell in page.cells):
            raise RuntimeError("out of luck")
        return [
            LayoutPrediction(
                clusters=[
                    Cluster(id=index, label=label, confidence=0.75, bbox=BoundingBox(l=10, t=top, r=390, b=bottom))
                    for index, (label, top, bottom) in enumerate(BANDS if page.cells else BANDS[1:2])
                ]
            )
            for page in pages
        ]


class PairOptions(BaseTableStructureOptions):
    kind: ClassVar[str] = "pairs"


class Pairs(BaseTableStructureModel):
    """Deals a table's text into two columns."""

    def __init__(self, **_):
        pass

    @classmethod
    def get_options_type(cls):
        return PairOptions

    def predict_tables(self, conv_res, pages):
        return [
            TableStructurePrediction(
                table_map={
                    cluster.id: self.table(cluster, page)
                    for cluster in page.predictions.layout.clusters
                    if cluster.label is DocItemLabel.TABLE
                }
            )
            for page in pages
        ]

    def table(self, cluster, page):
        cells = [
            TableCell(
                text=cell.text,
                start_row_offset_idx=index // 2,
                end_row_offset_idx=index // 2 + 1,
                start_col_offset_idx=index % 2,
                end_col_offset_idx=index % 2 + 1,
                column_header=index < 2,
            )
            for index, cell in enumerate(cluster.cells)
        ]
        shape = {"num_rows": len(cells) // 2, "num_cols": 2, "otsl_seq": []}
        return Table(
            label=cluster.label, id=cluster.id, page_no=page.page_no, cluster=cluster, table_cells=cells, **shape
        )


@pytest.fixture(autouse=True)
def _nothing_loaded():
    models._converter.cache_clear()
    yield
    models._converter.cache_clear()


@pytest.fixture
def engines(monkeypatch):
    layouts, tables = LayoutFactory(), TableStructureFactory()  # Docling's own import torch as they are filled.
    layouts.register(Bands, "tests", __name__)
    tables.register(Pairs, "tests", __name__)
    monkeypatch.setattr(standard_pdf_pipeline, "get_layout_factory", lambda **_: layouts)
    monkeypatch.setattr(standard_pdf_pipeline, "get_table_structure_factory", lambda **_: tables)
    real = models.pipeline_options
    plugged = {"layout_options": BandOptions(), "table_structure_options": PairOptions()}
    monkeypatch.setattr(models, "pipeline_options", lambda *settings: real(*settings).model_copy(update=plugged))


def pdf(*headings, password=None):
    """A page for each heading, a blank one for an empty heading, and a scanned one for None."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(400, 300), encrypt=password)
    for heading in headings:
        if heading is None:
            canvas.drawImage(ImageReader(scan(PROSE[:2])), 20, 120, 320, 84)
        elif heading:
            canvas.drawString(30, 255, heading)
            canvas.drawString(30, 200, PROSE[0])
            for row, (port, ships) in enumerate(TABLE):
                canvas.drawString(30, 60 - 20 * row, port)
                canvas.drawString(230, 60 - 20 * row, ships)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_only_the_pages_asked_for_are_read_with_their_own_numbers_and_scores(engines):
    read = models.read_pages(pdf("One", "Two", "Three", password="secret"), [1, 3], "secret", ALL)
    assert list(read) == [1, 3]
    (heading, paragraph, table), page = read[3]
    assert (heading.label, heading.text, heading.page) == (Label.SECTION_HEADER, "Three", 3)
    assert heading.box == pytest.approx((30, 36, 61, 48), abs=3)
    assert paragraph.text == PROSE[0]
    assert [(cell.text, cell.header) for cell in table.cells] == [
        ("Port", True),
        ("Ships", True),
        ("Leith", False),
        ("120", False),
    ]
    assert (page.number, page.tier, page.width, page.height, page.flags) == (3, Tier.MODELS, 400, 300, ())
    assert (page.parse_score, page.layout_score, page.table_score, page.ocr_score) == (1.0, 0.75, 0.75, None)
    assert (paragraph.score, table.score) == (None, 0.75)


def test_a_flagged_scan_goes_to_the_models_and_is_read_by_our_ocr(engines):
    document = parse_bytes(pdf("One", None), "pdf", ParseOptions(layout_models="flagged"))
    assert [page.tier for page in document.pages] == [Tier.TEXT_LAYER, Tier.MODELS]
    assert [element.text for element in document.elements if element.page == 2] == [" ".join(PROSE[:2])]
    assert document.pages[1].ocr_score > 0.9
    assert document.pages[1].parse_score is None


def test_a_page_without_text_fails_unless_it_is_blank(engines):
    read = models.read_pages(pdf(None, ""), [1, 2], None, ParseOptions(layout_models="all", ocr=False))
    assert [(page.score, page.flags) for _, page in read.values()] == [(0, ("has ink but no text",)), (None, ())]


def test_a_page_that_fails_or_is_missing_is_flagged_and_costs_no_other(engines):
    read = models.read_pages(pdf("Unlucky", "Two"), [1, 2, 9], None, ALL)
    assert [page.score for _, page in read.values()] == [0, pytest.approx(0.875), 0]
    assert "out of luck" in read[1][1].flags[0]
    assert "damaged" in read[9][1].flags[0]


def test_a_partial_success_keeps_its_text_but_is_flagged(engines, monkeypatch):
    pipeline = standard_pdf_pipeline.StandardPdfPipeline
    monkeypatch.setattr(pipeline, "_determine_status", lambda *_: ConversionStatus.PARTIAL_SUCCESS)
    elements, page = models.read_pages(pdf("One"), [1], None, ALL)[1]
    assert (elements[0].text, page.score) == ("One", 0)
    assert "could not be read in full" in page.flags[0]


@pytest.mark.skipif(importlib.util.find_spec("torch") is not None, reason="the extra is installed")
def test_without_the_extra_even_a_sound_pdf_stops_the_run():
    models.require_models(ParseOptions())
    with pytest.raises(SetupError, match="`models` extra"):
        parse_bytes(pdf("One"), "pdf", ParseOptions(layout_models="flagged"))


def test_weights_that_cannot_be_loaded_stop_the_run(engines, monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(Bands, "__init__", offline)
    with pytest.raises(SetupError, match="DOCLING_ARTIFACTS_PATH"):
        models.require_models(ALL)


def test_an_unknown_language_stops_the_run_before_any_page(engines):
    with pytest.raises(SetupError, match="no language"):
        models.require_models(ParseOptions(layout_models="all", ocr_language="xx"))

"""Tables drawn by reportlab, read through the real text layer."""

import io
from collections.abc import Sequence

import pytest
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Spacer, Table

from groundkit_core.parsing.document import Cell
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.tables import FoundTable, find_tables
from groundkit_core.parsing.pdf.text_layer import sheets_of

PROSE = "The survey was carried out in the spring, and each of the regions sent in its own returns by post. " * 5
HARVEST = [
    ["Region", "Wheat", "Barley", "Oats"],
    ["North", "1,204", "88.5", "12"],
    ["South coast", "977", "", "140"],
    ["Islands", "15", "3.25", "7"],
    ["Total", "2,196", "91.75", "159"],
]
SETTINGS = [
    ["Name", "Meaning"],
    ["Timeout", "How long the reader waits for an answer from the server before it gives up and tries again later"],
    ["Retries", "How often it tries"],
    ["Largest upload in one request", "Files above this size are cut into parts, and each of the parts is sent alone"],
    ["Proxy", "The address to go through"],
]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, colors.black)]
STYLES = {
    "grid": GRID,
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, colors.black)],
    "walls": [("LINEAFTER", (0, 0), (-1, -1), 0.5, colors.black), ("BOX", (0, 0), (-1, 0), 0.5, colors.black)],
    "book": [("LINEABOVE", (0, 0), (-1, 1), 1, colors.black), ("LINEBELOW", (0, -1), (-1, -1), 1, colors.black)],
    "stripes": [("ROWBACKGROUNDS", (0, 0), (-1, -1), [colors.lightblue, None])],
    "bare": [],
}


def text(words: str, font: str = "Helvetica", alignment: int = 0) -> Paragraph:
    return Paragraph(words, ParagraphStyle("text", fontName=font, alignment=alignment, spaceAfter=14, spaceBefore=14))


def tables_in(*story: Flowable) -> list[FoundTable]:
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(story))
    return [table for sheet in sheets_of(PdfFile(file.getvalue())) for table in find_tables(sheet)]


def rows_of(cells: Sequence[Cell]) -> list[list[str]]:
    texts = {(cell.row, cell.column): cell.text for cell in cells}
    height, width = (max(spot[axis] for spot in texts) + 1 for axis in (0, 1))
    return [[texts.get((row, column), "") for column in range(width)] for row in range(height)]


@pytest.mark.parametrize("style", STYLES)
def test_figures_keep_their_cells_and_the_prose_caption_and_note_stay_out(style):
    table = Table(HARVEST, colWidths=70, style=[*STYLES[style], ("ALIGN", (1, 0), (-1, -1), "RIGHT")])
    [found] = tables_in(text(PROSE), text("Table 2: Harvest", alignment=1), table, text("Source: returns"), text(PROSE))
    assert rows_of(found.cells) == HARVEST
    assert {cell.row for cell in found.cells if cell.header} == {0}
    assert found.score >= 0.85


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE"])
@pytest.mark.parametrize("style", STYLES)
def test_wrapped_cells_are_one_cell(style, valign):
    rows = [[text(cell, "Helvetica" if i else "Helvetica-Bold") for cell in row] for i, row in enumerate(SETTINGS)]
    table = Table(rows, colWidths=[100, 240], style=[*STYLES[style], ("VALIGN", (0, 0), (-1, -1), valign)])
    [found] = tables_in(text(PROSE), table, text(PROSE))
    assert rows_of(found.cells) == SETTINGS


@pytest.mark.parametrize("ruled", [True, False])
def test_headings_span_their_columns(ruled):
    rows = [["Region", "Spring", "", "Autumn", ""], ["", "Sown", "Lost", "Sown", "Lost"]]
    rows += [[name, "1,200", "31.5", "1,950", "12.5"] for name in ("North", "South", "East")]
    merges = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0))]
    style = [*merges, ("ALIGN", (1, 0), (-1, -1), "CENTER"), *(GRID if ruled else [])]
    [found] = tables_in(Table(rows, colWidths=60, style=style))
    assert found.cells[:3] == (
        Cell("Region", 0, 0, row_span=2, header=True),
        Cell("Spring", 0, 1, column_span=2, header=True),
        Cell("Autumn", 0, 3, column_span=2, header=True),
    )
    assert rows_of(found.cells) == rows


def test_a_caption_and_a_note_inside_the_frame_stay_out():
    rows = [["Table 1. Harvest", "", "", ""], *HARVEST, ["Source: returns", "", "", ""]]
    [found] = tables_in(Table(rows, style=[*GRID, ("SPAN", (0, 0), (-1, 0)), ("SPAN", (0, -1), (-1, -1))]))
    assert rows_of(found.cells) == HARVEST
    assert not any("Source" in span.text or "Table" in span.text for span in found.spans)


@pytest.mark.parametrize("style", ["grid", "book", "bare"])
def test_stacked_tables_are_two(style):
    first, second = (Table(HARVEST, colWidths=70, style=STYLES[style]) for _ in range(2))
    assert [rows_of(found.cells) for found in tables_in(first, Spacer(1, 14), second)] == [HARVEST, HARVEST]


@pytest.mark.parametrize("style", ["grid", "book"])
def test_tables_side_by_side_are_two(style):
    pair = Table([[Table(HARVEST, style=STYLES[style]) for _ in range(2)]], colWidths=230)
    assert [rows_of(found.cells) for found in tables_in(pair)] == [HARVEST, HARVEST]


@pytest.mark.parametrize("side", [1, -1])
def test_a_table_is_not_read_into_the_prose_beside_it(side):
    page = Table([[Table(HARVEST), text(PROSE)][::side]], colWidths=230, style=[("VALIGN", (0, 0), (-1, -1), "TOP")])
    assert [rows_of(found.cells) for found in tables_in(page)] == [HARVEST]


def chart() -> Drawing:
    bars = VerticalBarChart()
    bars.width, bars.height, bars.data = 300, 120, [(12, 31, 20, 38), (17, 22, 33, 11)]
    bars.categoryAxis.categoryNames = ["North", "South", "East", "West"]
    bars.valueAxis.visibleGrid, bars.valueAxis.valueMin, bars.barLabelFormat = True, 0, "%d"
    return Drawing(400, 160, bars)


LOOKALIKES = {
    "two columns of prose": lambda: Table([[text(PROSE), text(PROSE)]]),
    "justified prose": lambda: Table([[text(PROSE, alignment=4)] * 3], colWidths=120),
    "boxed paragraph": lambda: Table([[text("Warning")], [text(PROSE)]], style=GRID),
    "framed page": lambda: Table([["News", ""], [text(PROSE)] * 2], style=[*GRID, ("SPAN", (0, 0), (1, 0))]),
    "list": lambda: Table([[f"{n}.", "Sow the seed"] for n in range(1, 6)], colWidths=40),
    "contents": lambda: Table([["Preface", "3"], ["Soil", "9"], ["Seed", "24"], ["Index", "51"]], colWidths=200),
    "equations": lambda: Table([[f"y = {n}x + b", f"({n})"] for n in range(1, 4)], colWidths=200),
    "chart": chart,
}


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_what_only_looks_like_a_table_is_left(kind):
    assert tables_in(text(PROSE), LOOKALIKES[kind](), text(PROSE)) == []


def test_a_list_of_underlined_links_is_no_ruled_table():
    link = "<u>Agreement of sale between the company and its parent, as filed last year</u>"
    assert tables_in(Table([[f"10.{n}", text(link)] for n in range(1, 7)], colWidths=[40, 380])) == []

import pytest

from groundkit_core.chunking.chunk import Region, chunk_ids
from groundkit_core.parsing.document import Cell, Element, Label, Page, Tier
from tests.chunking.documents import chunks_of, heading, table, text
from tests.writing import prose

ROWS = [["Region", "Revenue", "Cost"], *([f"Region {n}", str(1000 + n), str(500 + n)] for n in range(120))]


def test_the_header_names_the_title_the_month_and_the_path_of_headings(budget):
    elements = [heading("Results"), text(prose(1, 3)), heading("Europe", 2), text(prose(2, 3)), heading("Outlook")]
    chunks = chunks_of([*elements, text(prose(3, 3))], budget)
    assert [chunk.header for chunk in chunks] == [
        "[Source: Report (2025-11)] [Section: Results]",
        "[Source: Report (2025-11)] [Section: Results > Europe]",
        "[Source: Report (2025-11)] [Section: Outlook]",
    ]
    assert chunks[1].enriched == f"{chunks[1].header}\nEurope\n\n{prose(2, 3)}"


def test_a_document_without_a_date_says_so(budget):
    assert chunks_of([text("Hello.")], budget, date=None)[0].header == "[Source: Report (n.d.)]"


def test_a_long_header_keeps_the_nearest_heading_and_leaves_room_for_text(budget):
    headings = [heading(f"Level{level} {prose(level, 1)}", level) for level in range(1, 9)]
    chunk = chunks_of([*headings, text(prose(0, 2))], budget, title=prose(9, 30))[-1]
    assert "Level8" in chunk.header
    assert "Level1" not in chunk.header
    assert budget.count(chunk.header) <= 0.3 * budget.limit
    assert len(chunk.section) == 8


def test_paragraphs_that_fit_are_never_cut(budget):
    paragraphs = [prose(seed, 1 + seed % 6) for seed in range(40)]
    chunks = chunks_of(map(text, paragraphs), budget)
    assert [part for chunk in chunks for part in chunk.text.split("\n\n")] == paragraphs
    assert len(chunks) < len(paragraphs)


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Lee et al. saw e.g. Fig. {} and J. Smith left. ",
        "这是第{}个句子，它并不长。",
        "Costs rose 3.{}% (see No. 4)! ",
    ],
)
def test_a_long_paragraph_is_cut_between_sentences(budget, sentence):
    sentences = [sentence.format(number) for number in range(150)]
    chunks = chunks_of([text("".join(sentences))], budget)
    assert len(chunks) > 3
    assert all(chunk.text.endswith(sentence.strip()[-3:]) for chunk in chunks)


def test_code_is_cut_between_lines_and_keeps_its_indentation(budget):
    lines = [f"    total_{number} = add(total, {number})" for number in range(200)]
    chunks = chunks_of([Element(Label.CODE, "\n".join(lines))], budget)
    assert len(chunks) > 3
    assert [line for chunk in chunks for line in chunk.text.split("\n")] == lines


def test_lists_are_cut_between_items_and_keep_their_markers(budget):
    items = [Element(Label.LIST_ITEM, prose(number, 1), marker=f"{number}.") for number in range(60)]
    lines = [line for chunk in chunks_of(items, budget) for line in chunk.text.split("\n")]
    assert lines == [f"{item.marker} {item.text}" for item in items]


def test_tiny_sections_merge_and_larger_ones_do_not(budget):
    tiny = [element for name in "ABC" for element in (heading(name), text("None."))]
    assert len(chunks_of(tiny, budget)) == 1
    larger = [element for name in "ABC" for element in (heading(name), text(prose(name, 3)))]
    assert [chunk.section for chunk in chunks_of(larger, budget)] == [("A",), ("B",), ("C",)]


def test_no_chunk_ends_with_a_heading(budget):
    elements = [element for n in range(30) for element in (heading(f"Part {n}"), text(prose(n, 1 + n)))]
    assert all(chunk.text.endswith(".") for chunk in chunks_of(elements, budget))


@pytest.mark.parametrize("caption_first", [True, False])
def test_every_piece_of_a_table_repeats_its_caption_and_header_row(budget, caption_first):
    elements = [Element(Label.CAPTION, "Table 1: Sales"), table(ROWS)]
    chunks = chunks_of(elements if caption_first else elements[::-1], budget)
    assert len(chunks) > 3
    assert all(chunk.text.startswith("Table 1: Sales\nRegion | Revenue | Cost\n") for chunk in chunks)
    assert [line.split(" | ") for chunk in chunks for line in chunk.text.split("\n")[2:]] == ROWS[1:]


def test_a_table_that_fits_stays_whole(budget):
    chunks = chunks_of([text(prose(1, 7)), table(ROWS[:16]), text(prose(2, 7))], budget)
    assert sum("Region" in chunk.text for chunk in chunks) == 1


def test_a_short_line_before_a_table_stays_with_its_first_rows(budget):
    first = chunks_of([heading("Sales"), text("(in millions)"), table(ROWS)], budget)[0]
    assert first.text.startswith("Sales\n\n(in millions)\n\nRegion | Revenue | Cost\nRegion 0 |")


def test_a_row_too_wide_for_a_chunk_names_the_column_of_each_value(budget):
    rows = [["Name", *(f"Measure {n}" for n in range(150))], ["Oslo", *(f"v{n}" for n in range(150))]]
    chunk = next(chunk for chunk in chunks_of([table(rows)], budget) if "v149" in chunk.text)
    assert chunk.text.startswith("Name: Oslo | ")
    assert "Measure 149: v149" in chunk.text


def test_a_merged_cell_labels_each_of_its_rows(budget):
    cells = (Cell("North", 0, 0, row_span=2), Cell("Oslo", 0, 1), Cell("Bergen", 1, 1))
    assert chunks_of([Element(Label.TABLE, cells=cells)], budget)[0].text == "North | Oslo\nNorth | Bergen"


@pytest.mark.parametrize("sentences", range(5, 10))
def test_a_figure_stays_with_its_caption(budget, sentences):
    figure = [Element(Label.PICTURE, "Bars by year"), Element(Label.CAPTION, "Figure 2: Growth")]
    chunks = chunks_of([text(prose(1, sentences)), *figure, text(prose(2, sentences))], budget)
    chunk = next(chunk for chunk in chunks if "Bars" in chunk.text)
    assert "Figure 2: Growth\nBars by year" in chunk.text
    assert {"picture", "caption"} <= set(chunk.kinds)


def test_a_sentence_across_a_page_break_is_whole_and_knows_both_pages(budget):
    elements = [
        text("Revenue fell by", page=1, box=(1, 2, 3, 4)),
        Element(Label.PAGE_FOOTER, "Page 1", page=1),
        text("twelve percent.", page=2, continues=True),
    ]
    pages = (Page(1, Tier.TEXT_LAYER, parse_score=1), Page(2, Tier.OCR, ocr_score=0.7))
    (chunk,) = chunks_of(elements, budget, pages=pages)
    assert chunk.text == "Revenue fell by twelve percent."
    assert (chunk.pages, chunk.boxes) == ((1, 2), (Region(1, 1, 2, 3, 4),))
    assert (chunk.tier, chunk.confidence) == ("ocr", 0.7)


def test_an_id_outlives_edits_elsewhere_and_repeats_get_their_own():
    before, after = list(chunk_ids("s", "a.md", "xyx")), list(chunk_ids("s", "a.md", "wxyx"))
    assert after[1:] == before
    assert len(set(before)) == 3

import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.document import FURNITURE, HEADINGS, Label
from groundkit_core.parsing.pdf.layout import lay_out
from groundkit_core.parsing.pdf.sheet import Sheet, Span
from tests.parsing.pdf.printing import OTHER_PROSE, PROSE, lines, sheet, texts

BODY = f"{PROSE} {OTHER_PROSE}"


def arrange(sheets):
    return lay_out(sheets).elements


def test_columns_are_read_in_turn_though_their_paragraphs_end_level():
    left = [lines(f"Left {n}. {PROSE}", 60, y, columns=44) for n, y in enumerate((150, 240))]
    right = [lines(f"Right {n}. {PROSE}", 310, y, columns=44) for n, y in enumerate((150, 240))]
    elements = arrange([sheet(lines(f"Above. {PROSE}", y=90), *right, *left, lines(f"Below. {PROSE}", y=350))])
    order = [text.split(".")[0] for text in texts(elements)]
    assert order == ["Above", "Left 0", "Left 1", "Right 0", "Right 1", "Below"]


def test_a_right_to_left_page_is_read_from_its_right_column():
    first, second = "ראשון " * 7, "אחרון " * 7
    elements = arrange([sheet(lines(second * 4, 60, columns=42), lines(first * 4, 320, columns=42))])
    assert [(element.text[:5], element.box[0]) for element in elements] == [("ראשון", 320), ("אחרון", 60)]


def test_an_indent_begins_a_paragraph():
    upper = lines("The pilots met in the custom house and agreed on new rates.", 60)
    middle = lines("Nobody had asked the merchants what they thought of them.", 60, 162)
    indented = lines("The merchants answered within the week, and at some length", 80, 174)
    assert len(arrange([sheet(upper, middle, indented, lines("by a letter.", 60, 186))])) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the harbour autho-\nrity met on the quay", "the harbour authority met on the quay"),
        ("a long-term plan, a long-\nterm debt and no more", "a long-term plan, a long-term debt and no more"),
        ("the old Franco-\nPrussian trade", "the old Franco-Prussian trade"),
        ("in both the pre-\nand post-war years", "in both the pre- and post-war years"),
        ("港務局は毎年春に\n統計を公表する", "港務局は毎年春に統計を公表する"),
    ],
)
def test_words_divided_by_a_line_are_made_whole(text, expected):
    assert texts(arrange([sheet(lines(text))])) == [expected]


def test_lists_lose_their_bullets_and_keep_their_numbers_and_depth():
    page = sheet(
        lines("1.", 60, 150), lines("Dues", 80, 150), lines("• Tonnage", 90, 162), lines("2. Pilotage", 60, 174),
        lines("Drawn bullet", 75, 300), pictures=[(62.0, 303.0, 66.0, 307.0)],
    )  # fmt: skip
    items = [(e.marker, e.text, e.level) for e in arrange([page]) if e.label is Label.LIST_ITEM]
    assert items == [("1.", "Dues", 0), ("", "Tonnage", 1), ("2.", "Pilotage", 0), ("", "Drawn bullet", 0)]


def test_raised_text_drawn_apart_returns_to_its_word():
    raised = Span("rd", 142, 148, 149, 154, 6, "Serif")
    assert texts(arrange([sheet(lines("It was in the 53 week of that year."), [raised])])) == [
        "It was in the 53rd week of that year."
    ]


def test_running_headers_and_page_numbers_are_furniture():
    pages = [
        sheet(lines("Harbour Review", y=30), lines(BODY), lines(f"Season report | {n + 6}", y=760), number=n)
        for n in range(1, 6)
    ]
    elements = arrange(pages)
    assert texts(elements, Label.PAGE_HEADER) == ["Harbour Review"] * 5
    assert texts(elements, Label.PAGE_FOOTER)[0] == "Season report | 7"
    assert texts(elements, Label.TEXT) == [BODY] * 5


@pytest.mark.parametrize("name", ["Note", "Step"])
def test_headings_that_are_numbered_page_by_page_are_not_furniture(name):
    pages = [sheet(lines(f"{name} {n}", y=80, size=14, bold=True), lines(BODY), number=n) for n in range(1, 6)]
    assert texts(arrange(pages), *HEADINGS) == [f"{name} {n}" for n in range(1, 6)]


def test_a_title_repeated_over_a_few_pages_heads_the_first_of_them():
    title = lines("Winter Works", y=80, size=14, bold=True)
    elements = arrange([sheet(title * (3 <= n <= 5), lines(BODY), number=n) for n in range(1, 13)])
    labels = [element.label for element in elements if element.text == "Winter Works"]
    assert labels == [Label.SECTION_HEADER, Label.PAGE_HEADER, Label.PAGE_HEADER]


def test_a_lone_page_keeps_its_header_but_not_its_number_or_watermark():
    watermark = Span("DRAFT", 150, 250, 450, 550, 80, angle=315)
    elements = arrange([sheet(lines("Harbour Review", y=30), lines(BODY), lines("- 12 -", 280, 760), [watermark])])
    assert texts(elements, *FURNITURE) == ["DRAFT", "- 12 -"]
    assert texts(elements, Label.TEXT) == ["Harbour Review", BODY]


def test_a_paragraph_goes_on_past_the_footnotes_and_the_page_break():
    first = sheet(lines(f"{BODY} The board then ap-", y=560), lines("1 Minutes of the board.", y=660, size=8))
    elements = arrange([first, sheet(lines("proved the plan without a vote."), lines(BODY, y=200), number=2)])
    assert [(e.label, e.continues) for e in elements] == [
        (Label.TEXT, False), (Label.FOOTNOTE, False), (Label.TEXT, True), (Label.TEXT, False),
    ]  # fmt: skip
    assert elements[0].text.endswith("then approved")
    assert elements[2].text == "the plan without a vote."


def test_a_list_item_goes_on_as_a_list_item():
    elements = arrange([sheet(lines(f"• {PROSE[:-1]} and", y=600)), sheet(lines("the one after it."), number=2)])
    assert [(e.label, e.continues) for e in elements] == [(Label.LIST_ITEM, False), (Label.LIST_ITEM, True)]


def table(number, y, head=("Port", "Vessels", "Tonnage")):
    rows = [head, *((f"Quay {number}{c}", f"{number}4{n}", f"{n},{number}00") for n, c in enumerate("ABCD", 1))]
    cells = [lines(text, 65 + 150 * c, y + 5 + 20 * r) for r, row in enumerate(rows) for c, text in enumerate(row)]
    rules = [(60, y + 20 * r, 510, y + 20 * r) for r in range(6)] + [(x, y, x, y + 100) for x in (60, 210, 360, 510)]
    return sheet(*cells, number=number, rules=rules)


@pytest.mark.parametrize(
    ("head", "continues"), [(("Port", "Vessels", "Tonnage"), True), (("Dock", "Crew", "Pay"), False)]
)
def test_a_table_goes_on_only_under_the_same_head(head, continues):
    elements = arrange([table(1, 580), table(2, 120, head)])
    assert [(e.label, e.continues) for e in elements] == [(Label.TABLE, False), (Label.TABLE, continues)]


def test_a_table_s_repeated_head_is_not_furniture():
    elements = arrange([table(number, 40) for number in range(1, 6)])
    assert [element.cells[0].text for element in elements] == ["Port"] * 5


def test_a_browser_s_header_is_furniture_even_directly_above_a_table():
    pages = [table(number, 40) for number in range(1, 6)]
    for page in pages:
        page.spans += lines("3 May 2024", x=20, y=22, size=8) + lines("Harbour Review", x=280, y=22, size=8)
    elements = arrange(pages)
    assert texts(elements, Label.PAGE_HEADER) == ["3 May 2024", "Harbour Review"] * 5
    assert [element.cells[0].text for element in elements if element.cells] == ["Port"] * 5


def test_raised_text_that_is_drawn_apart_goes_before_the_full_stop():
    mark = Span("3", 135, 148, 139, 155, 7)
    assert texts(arrange([sheet(lines("Dues rose to 12 ."), [mark])])) == ["Dues rose to 12 3."]


def test_a_chart_takes_in_its_labels_and_stands_by_its_caption():
    page = sheet(
        lines(f"Figure 1 shows the trend. {PROSE}"), lines("Tonnage", 120, 310), lines("Figure 1. Traffic", 100, 460),
        pictures=[(100.0, 300.0, 400.0, 450.0)],
    )  # fmt: skip
    elements = arrange([page])
    assert [element.label for element in elements] == [Label.TEXT, Label.PICTURE, Label.CAPTION]
    assert elements[1].text == "Tonnage"


def test_code_keeps_its_lines_and_indents():
    code = [lines(text, 60 + x, 300 + y, font="Courier") for text, x, y in (("if tide:", 0, 0), ("sail()", 20, 12))]
    assert texts(arrange([sheet(lines(BODY), *code)]), Label.CODE) == ["if tide:\n    sail()"]


def outline(*headings):
    """The headings found when each is given a page with some text."""
    pages = [
        sheet(lines(text, y=150, **style), lines(BODY, y=180, font=style.get("font", "Serif")), number=number)
        for number, (text, style) in enumerate(headings, 1)
    ]
    return [(element.text, element.level) for element in arrange(pages) if element.label in HEADINGS]


def test_levels_follow_the_type_across_pages():
    large, bold = {"size": 14, "bold": True}, {"bold": True}
    found = outline(
        ("Traffic", large), ("Cargo", bold), ("Wet Bulk", {"italic": True}), ("Ferries", bold), ("Works", large)
    )
    assert [level for _, level in found] == [1, 2, 3, 2, 1]


def test_levels_follow_the_numbering_where_the_type_is_the_same():
    names = ("Part I", "Item 1. Business", "Staff", "Item 2. Property", "Part II")
    assert [level for _, level in outline(*((name, {"bold": True}) for name in names))] == [1, 2, 3, 2, 1]
    names = ("1 Traffic", "1.1 Cargo", "1.1.1 Grain", "2 Works")
    assert [level for _, level in outline(*((name, {"bold": True}) for name in names))] == [1, 2, 3, 1]


@pytest.mark.parametrize(
    "text",
    ["This sentence is merely stressed by its author.", "Source: the registry", "Fees rose this year because of:"],
)
def test_bold_type_does_not_make_every_line_a_heading(text):
    assert outline((text, {"bold": True})) == []


def test_a_scanned_page_has_headings_without_fonts():
    assert outline(("THE WINTER STORMS", {"font": ""}), ("A short line of text", {"font": ""})) == [
        ("THE WINTER STORMS", 1)
    ]


@st.composite
def spans(draw):
    text = draw(
        st.sampled_from(["1", "2.", "(a)", "Total", "Figure 2.", "co-", "שלום", "x = 1", "rd", PROSE[:70], "12,5"])
    )
    size = draw(st.sampled_from([6.0, 10.0, 10.0, 24.0]))
    left, top = draw(st.integers(0, 25)) * 20.0, draw(st.integers(0, 130)) * 6.0
    style = {"font": draw(st.sampled_from(["", "Serif", "Courier"])), "bold": draw(st.booleans())}
    angle = draw(st.sampled_from([0] * 8 + [90, 45]))
    return Span(text, left, top, left + len(text) * size / 2, top + size, size, angle=angle, **style)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(spans(), max_size=40), max_size=3), st.booleans())
def test_no_character_is_lost_or_doubled(pages, pictured):
    pictures = [(100.0, 100.0, 400.0, 400.0)] * pictured
    elements = arrange([Sheet(number, 600, 800, page, pictures=pictures) for number, page in enumerate(pages, 1)])
    found = "".join(e.marker + e.text + "".join(cell.text for cell in e.cells) for e in elements)
    given_text = "".join(span.text for page in pages for span in page)
    assert Counter(filter(str.isalnum, found)) == Counter(filter(str.isalnum, given_text))
    assert all(element.page and element.box for element in elements)


def test_a_map_of_many_labels_is_arranged_quickly():
    places = [(n * 7919 % 5000, n * 104729 % 4999, 6 + n % 3 * 2) for n in range(5000)]
    labels = [Span(f"Buoy {n}", x, y, x + 30, y + size, size, "Serif") for n, (x, y, size) in enumerate(places)]
    pictures = [(x, y, x + 40.0, y + 40.0) for x, y, _ in places[::3]]
    start = time.process_time()
    assert arrange([Sheet(1, 5000, 5000, labels, pictures=pictures)])
    assert time.process_time() - start < 6

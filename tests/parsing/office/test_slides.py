from io import BytesIO

import pptx
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from groundkit_core.parsing.document import Label
from tests.parsing.office.files import OOXML, content, edited, read, relationships, saved, unzipped, zipped

PLACE = Pt(10), Pt(200), Pt(100), Pt(50)
TITLE_AND_CONTENT, COMPARISON, TITLE_ONLY = 1, 4, 5


def add_slide(deck, title, layout=TITLE_ONLY):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return slide


def test_a_slide_is_a_page_under_its_title_with_its_notes_last():
    deck = pptx.Presentation()
    slide = add_slide(deck, "Plan\nfor May", TITLE_AND_CONTENT)
    slide.placeholders[1].text = "Hire\nTwo people"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.shapes.add_textbox(Pt(10), Pt(0), Pt(100), Pt(20)).text = "Above the title"
    slide.notes_slide.notes_text_frame.text = "Pause here"
    document = read(saved(deck), "pptx")
    assert [(e.label, e.level, e.text, e.page) for e in document.elements] == [
        (Label.SECTION_HEADER, 1, "Plan for May", 1),
        (Label.TEXT, 0, "Above the title", 1),
        (Label.LIST_ITEM, 0, "Hire", 1),
        (Label.LIST_ITEM, 1, "Two people", 1),
        (Label.TEXT, 0, "Speaker notes: Pause here", 1),
    ]
    assert document.elements[1].box == (10, 0, 110, 20)
    assert (document.title, document.date, document.pages[0].width) == ("Plan for May", None, 720)


def test_hidden_slides_and_shapes_stay_out_with_their_notes():
    deck = pptx.Presentation()
    hidden = add_slide(deck, "Layoffs")
    hidden.notes_slide.notes_text_frame.text = "Not yet"
    hidden.element.set("show", "0")
    shape = add_slide(deck, "Growth").shapes.add_textbox(*PLACE)
    shape.text = "Draft figure"
    shape.element.nvSpPr.cNvPr.set("hidden", "1")
    shown = read(saved(deck), "pptx")
    assert [(e.text, e.page) for e in shown.elements] == [("Growth", 2)]
    assert shown.notes == ("1 hidden slide left out", "1 hidden shape left out")
    everything = read(saved(deck), "pptx", include_hidden=True)
    assert content(everything) == ["Layoffs", "Speaker notes: Not yet", "Growth", "Draft figure"]


def test_a_chart_is_a_table_of_its_values_as_shown():
    deck, data = pptx.Presentation(), CategoryChartData(number_format="0%")
    data.categories = ["North", "South"]
    data.add_series("Share", (0.25, 0.75))
    chart = add_slide(deck, "Sales").shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, data).chart
    chart.chart_title.text_frame.text = "By region"
    document = read(saved(deck), "pptx")
    assert content(document) == ["Sales", "By region", [["", "Share"], ["North", "25%"], ["South", "75%"]]]
    assert document.elements[2].box == (10, 200, 110, 250)


def test_tables_and_pictures_in_groups():
    deck, image = pptx.Presentation(), BytesIO()
    Image.new("RGB", (9, 9)).save(image, "PNG")
    shapes = add_slide(deck, "Team").shapes
    shapes.add_group_shape().shapes.add_picture(image, Pt(0), Pt(400)).element.nvPicPr.cNvPr.set("descr", "Our office")
    table = shapes.add_table(2, 2, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    for (row, column), text in {(0, 0): "Names", (0, 1): "covered", (1, 0): "Ana\vLee", (1, 1): "Bo"}.items():
        table.cell(row, column).text = text
    assert content(read(saved(deck), "pptx")) == ["Team", [["Names", ""], ["Ana Lee", "Bo"]], "Our office"]


def test_smartart_is_a_nested_list():
    deck = pptx.Presentation()
    add_slide(deck, "Chain")
    frame = '<p:graphicFrame><p:nvGraphicFramePr/><relIds r:dm="diagramData"/></p:graphicFrame></p:spTree>'
    parts = unzipped(edited(saved(deck), "ppt/slides/slide1.xml", "</p:spTree>", frame))
    points = "".join(
        f'<pt modelId="{n}"><t><a:p><a:t>{t}</a:t></a:p></t></pt>' for n, t in enumerate(("", "Aide", "Boss"))
    )
    links = '<cxn srcId="0" destId="2"/><cxn srcId="2" destId="1"/>'
    model = (
        f'<dataModel xmlns:a="{OOXML}/drawingml/2006/main"><ptLst>{points}</ptLst><cxnLst>{links}</cxnLst></dataModel>'
    )
    listing = relationships(diagramData="/data.xml", slideLayout="../slideLayouts/slideLayout6.xml")
    document = read(zipped(parts | {"data.xml": model, "ppt/slides/_rels/slide1.xml.rels": listing}), "pptx")
    assert [(e.text, e.level) for e in document.elements[1:]] == [("Boss", 0), ("Aide", 1)]


def test_a_template_is_read_like_a_presentation():
    deck = pptx.Presentation()
    add_slide(deck, "Welcome")
    template = edited(saved(deck), "[Content_Types].xml", "presentation.main", "template.main")
    assert content(read(template, "pptx")) == ["Welcome"]


def test_columns_are_read_under_their_headings_and_labels_beside_their_values():
    deck = pptx.Presentation()
    comparison = add_slide(deck, "Diesel", COMPARISON)
    for index, text in enumerate(["Pros", "Cheap\nFast", "Cons", "Loud"], 1):
        comparison.placeholders[index].text = text
    form = add_slide(deck, "Order")
    for index, text in enumerate(["Owner", "Ann", "Due", "May"]):
        form.shapes.add_textbox(Pt(200 * (index % 2)), Pt(200 + 50 * (index // 2)), Pt(100), Pt(40)).text = text
    cards = add_slide(deck, "Steps")
    for index, text in enumerate(["Plan", "Ship", "Agree on the brief", "Send it to the shops"]):
        cards.shapes.add_textbox(Pt(200 * (index % 2)), Pt(200 + 50 * (index // 2)), Pt(100), Pt(40)).text = text
    elements = read(saved(deck), "pptx").elements
    assert [" ".join(element.text for element in elements if element.page == page) for page in (1, 2, 3)] == [
        "Diesel Pros Cheap Fast Cons Loud",
        "Order Owner Ann Due May",
        "Steps Plan Agree on the brief Ship Send it to the shops",
    ]

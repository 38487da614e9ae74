import io

import pypdfium2
import pytest
from PIL import Image
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from groundkit_core.parsing.document import Label
from groundkit_core.parsing.pdf.faces import face, symbol
from groundkit_core.parsing.pdf.file import PdfFile
from groundkit_core.parsing.pdf.glyphs import close_up, page_text, read_glyphs, spans_from_glyphs
from groundkit_core.parsing.pdf.runs import resize_notes
from groundkit_core.parsing.pdf.sheet import Span
from groundkit_core.parsing.pdf.text_layer import sheets_of
from tests.parsing.pdf.printing import HEIGHT, OTHER_PROSE, PROSE, paste, printed, prose, read, texts, write


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_page_is_read_upright_and_its_boxes_are_where_it_shows_them(degrees):
    def draw(canvas):
        prose(canvas)
        paste(canvas, Image.new("L", (8, 8)), 100, 400, 200, 100)

    pdf, turned = pypdfium2.PdfDocument(printed(draw)), io.BytesIO()
    pdf[0].set_rotation(degrees)
    pdf.save(turned)
    document = read(turned.getvalue())
    assert texts(document.elements, Label.TEXT) == [PROSE, OTHER_PROSE]
    shown = pypdfium2.PdfDocument(turned.getvalue())[0].render(grayscale=True).to_pil()
    assert (document.pages[0].width, document.pages[0].height) == shown.size
    assert shown.crop(document.elements[-1].box).getextrema() == (0, 0)
    for element in document.elements:
        shown.paste(255, tuple(round(edge + slack) for edge, slack in zip(element.box, (-2, -2, 2, 2), strict=True)))
    assert shown.getextrema() == (255, 255)


def test_a_cropped_image_is_as_large_as_it_shows():
    def draw(canvas):
        prose(canvas)
        window = canvas.beginPath()
        window.rect(100, HEIGHT - 500, 150, 100)
        canvas.clipPath(window, stroke=0)
        paste(canvas, Image.new("L", (8, 8)))

    assert read(printed(draw)).elements[-1].box == (100, 400, 250, 500)


def test_the_value_of_a_form_field_is_text():
    data = printed(lambda canvas: canvas.acroForm.textfield(name="port", value="Port of Leith", x=100, y=400))
    assert texts(read(data).elements) == ["Port of Leith"]


def test_a_tagged_heading_is_one_however_it_is_set():
    objects = [
        "<</Type/Catalog/Pages 2 0 R/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/StructParents 0"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        "<<>>stream\n/H1<</MCID 0>>BDC BT/F 10 Tf 60 600 Td(tide tables)Tj ET EMC"
        " BT/F 10 Tf 60 560 Td(High water is at noon.)Tj ET\nendstream",
        "<</Type/StructTreeRoot/K[6 0 R]/ParentTree<</Nums[0[6 0 R]]>>>>",
        "<</Type/StructElem/S/H1/P 5 0 R/Pg 3 0 R/K 0>>",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    document = read(f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode())
    assert texts(document.elements, Label.SECTION_HEADER) == ["tide tables"]


def test_glyphs_give_the_same_lines_as_liteparse():
    data = printed(prose)
    file = PdfFile(data)
    (sheet,) = sheets_of(file)
    with file.page(sheet) as page:
        spans = spans_from_glyphs(read_glyphs(page, sheet))
    assert [span.text for span in spans] == [span.text for span in sheet.spans]
    assert [span.bottom for span in spans] == pytest.approx([span.bottom for span in sheet.spans], abs=1)


def test_false_spaces_in_letter_spaced_words_are_closed():
    data = printed(lambda canvas: write(canvas, "HARBOUR DUES", charSpace=1))
    file = PdfFile(data)
    (sheet,) = sheets_of(file)
    span = Span("HA RB OUR D UES", 0, 0, 1, 1, 1)
    with file.page(sheet) as page:
        close_up(page_text(page), [span])
    assert span.text == sheet.spans[0].text == "HARBOUR DUES"


def test_a_dash_that_ends_a_line_does_not_join_two_words():
    def draw(canvas):
        for index, line in enumerate(["The pilots knew the result—", "surprisingly, so did the autho-", "rity."]):
            write(canvas, line, y=100 + 12 * index)

    assert texts(read(printed(draw)).elements) == ["The pilots knew the result—surprisingly, so did the authority."]


@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("Dues rose to $45", "1", " on 451 ships.", "Dues rose to $45 1 on 451 ships."),
        ("The gap is 5 x 10", "-6", " metres.", "The gap is 5 x 10⁻⁶ metres."),
        ("It opened in 2023.", "2", " Then it shut.", "It opened in 2023. 2 Then it shut."),
    ],
)
def test_a_raised_digit_does_not_change_the_number_before_it(before, raised, after, expected):
    def draw(canvas):
        text = canvas.beginText(60, 600)
        for part, size, rise in ((before, 10, 0), (raised, 7, 4), (after, 10, 0)):
            text.setFont("Helvetica", size)
            text.setRise(rise)
            text.textOut(part)
        canvas.drawText(text)

    assert texts(read(printed(draw)).elements) == [expected]


def test_a_printed_hyphen_is_one_whatever_code_its_font_gives_it():
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
    words = "From 2019-2020 the rate was -4 in long-term trade."
    data = printed(lambda canvas: write(canvas, words, font="Vera"), pageCompression=0)
    assert data.count(b"<002D>") == 1
    assert texts(read(data.replace(b"<002D>", b"<00AD>")).elements) == [words]


def test_a_note_has_the_size_of_its_words_and_not_of_its_mark():
    note, rest = Span("12The tide turned twice", 0, 0, 90, 9.5, 5), Span("that night", 0, 10, 40, 19, 8)
    amount = Span("12th of the month of May", 0, 20, 90, 29, 8)
    resize_notes([note, rest, amount])
    assert (note.text, note.size, amount.text) == ("12 The tide turned twice", 8, "12th of the month of May")


@pytest.mark.parametrize("name", [*pdfmetrics.standardFonts])
def test_the_standard_fonts_are_known_by_name(name):
    assert face(f"ABCDEF+{name}", None) == (name, "Bold" in name, "Italic" in name or "Oblique" in name)


def test_picture_fonts_show_boxes_and_bullets():
    assert [symbol("Wingdings", character) for character in "ýol\uf0fe"] == ["☒", "☐", "•", "☑"]
    assert symbol("Helvetica", "o") == "o"

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.ocr import read_image, read_pdf_page
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.pdf.tables import find_tables
from tests.parsing.ocr.scanning import PROSE, read, scan, texts, write

pytestmark = pytest.mark.model


def test_lines_are_placed_and_sized_on_the_page_asked_for():
    image = scan()
    sheet, score = read_image(image, 7, image.width / 2, image.height / 2, ParseOptions())
    assert [span.text for span in sheet.spans] == list(PROSE)
    assert score > 0.9
    assert (sheet.number, sheet.width, sheet.turn) == (7, 320, 0)
    assert len({span.size for span in sheet.spans}) == 1
    first = sheet.spans[0]
    assert (first.left, first.top, first.size) == pytest.approx((20, 21, 14), abs=2)


def test_larger_and_bolder_type_stands_out():
    image = scan(("", "", "", *PROSE[:2]))
    write(image, (40, 30), "Harbour works", size=44)
    write(image, (40, 115), "Winter closure", bold=True)
    title, heading, body, _ = read(image)[0].spans
    assert title.size / body.size == pytest.approx(44 / 28, rel=0.1)
    assert (heading.size, heading.bold, body.bold, title.bold) == (body.size, True, False, False)


@pytest.mark.parametrize(("clockwise", "turn"), [(2, 0), (-12, 0), (90, 90), (180, 180), (273, 270)])
def test_a_turned_or_crooked_page_is_stood_upright(clockwise, turn):
    image = scan().rotate(-clockwise, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    sheet, _ = read(image)
    assert texts(sheet) == PROSE
    assert (sheet.turn, sheet.shown_size) == (turn, image.size)
    assert np.ptp([span.left for span in sheet.spans]) < 6


def test_a_label_on_its_side_is_read():
    image = scan()
    image.paste(scan(("Tonnes",)).crop((30, 40, 160, 76)).rotate(90, expand=True), (596, 60))
    assert [(span.text, span.angle) for span in read(image)[0].spans if span.angle] == [("Tonnes", 270)]


def test_a_ruled_table_keeps_its_lone_digits():
    rows = [("Port", "Ships", "Lost"), ("Leith", "120", "0"), ("Hull", "7", "1"), ("Cork", "0", "12")]
    image = Image.new("L", (560, 280), "white")
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            left, top = 40 + 160 * column, 40 + 50 * row
            ImageDraw.Draw(image).rectangle((left, top, left + 160, top + 50), outline=120)
            write(image, (left + 12, top + 10), text, size=24)
    sheet, score = read(image)
    (table,) = find_tables(sheet)
    assert {(cell.row, cell.column): cell.text for cell in table.cells} == dict(np.ndenumerate(np.array(rows)))
    assert len(sheet.rules) == 5 + 4
    assert score > 0.9


def test_a_picture_is_found_but_a_frame_is_none():
    image = scan(PROSE[:1] + ("",) * 5)
    ImageDraw.Draw(image).rectangle((10, 10, 630, 334), outline="black", width=2)
    ImageDraw.Draw(image).ellipse((200, 120, 400, 300), fill=60)
    sheet, score = read(image)
    assert sheet.pictures == [pytest.approx((200, 120, 400, 300), abs=6)]
    assert score > 0.9


def test_a_tall_image_loses_and_repeats_nothing_between_tiles():
    image = Image.new("L", (200, 4000), "white")
    numbers = [str(1000 + row) for row in range(44)]
    for row, number in enumerate(numbers):
        write(image, (40, 20 + 90 * row), number, size=14)
    assert [span.text for span in read(image)[0].spans] == numbers


def test_a_locked_and_rotated_pdf_page_is_read_as_it_is_shown():
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(100, 250), encrypt="secret")
    canvas.showPage()
    canvas.setPageRotation(90)
    canvas.drawImage(ImageReader(scan()), 0, 0, 250, 100)
    canvas.save()
    sheet, _ = read_pdf_page(file.getvalue(), 2, "secret", ParseOptions())
    assert [span.text for span in sheet.spans] == list(PROSE)
    assert (sheet.number, sheet.turn, sheet.shown_size) == (2, 90, (100, 250))
    with pytest.raises(DocumentError, match="page 3"):
        read_pdf_page(file.getvalue(), 3, "secret", ParseOptions())

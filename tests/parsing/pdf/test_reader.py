import random

import pypdfium2
import pytest
from PIL import Image, ImageFilter
from reportlab.lib.pdfencrypt import StandardEncryption

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing import ocr
from groundkit_core.parsing.document import Element, Label, Page, Tier
from groundkit_core.parsing.ocr.recognition import Recognizer
from groundkit_core.parsing.pdf import models
from groundkit_core.parsing.pdf.triage import Flag
from tests.parsing.pdf.printing import (
    OTHER_PROSE,
    PROSE,
    lines,
    paste,
    printed,
    prose,
    read,
    scanned,
    sheet,
    texts,
    write,
)


def blank(canvas):
    pass


def with_logo(canvas):
    paste(canvas, Image.effect_noise((60, 60), 90), 60, 30, 60, 60)
    prose(canvas)


def scrambled(canvas):
    """The page shows sound text, but its text layer has every letter replaced by another."""
    scanned(prose)(canvas)
    cipher = str.maketrans("abcdefghijklmnopqrstuvwxyz", "qwzrtkxpsdfghjvlmnbcaeiouy")
    write(canvas, PROSE.translate(cipher), y=150, mode=3)
    write(canvas, OTHER_PROSE.translate(cipher), y=200, mode=3)


def stamped_scan(canvas):
    scanned(prose)(canvas)
    write(canvas, "Received by the registry", y=400)


def searchable_scan(canvas):
    scanned(prose)(canvas)
    write(canvas, PROSE, y=150, mode=3)
    write(canvas, OTHER_PROSE, y=200, mode=3)


@pytest.fixture
def ocr_calls(monkeypatch):
    calls = []
    real = ocr.read_pdf_page
    monkeypatch.setattr(ocr, "read_pdf_page", lambda *arguments: calls.append(arguments[1]) or real(*arguments))
    return calls


def test_a_digital_page_has_its_text_box_size_and_score():
    document = read(printed(prose))
    assert texts(document.elements) == [PROSE, OTHER_PROSE]
    assert document.elements[0].box[:2] == pytest.approx((60, 141), abs=2)
    (page,) = document.pages
    assert (page.number, page.tier, page.width, page.height, page.flags) == (1, Tier.TEXT_LAYER, 600, 800, ())
    assert page.score > 0.9
    assert document.date == "2000-01-01"


def test_logos_blank_pages_and_sound_invisible_layers_cost_no_ocr(ocr_calls):
    dusty = Image.new("L", (600, 800), 235)
    dusty.putpixel((300, 300), 0)
    document = read(printed(with_logo, blank, lambda canvas: paste(canvas, dusty), searchable_scan), ocr=True)
    assert ocr_calls == []
    assert [page.score and page.score > 0.8 for page in document.pages] == [True, None, None, True]
    assert not any(page.flags for page in document.pages)


@pytest.mark.parametrize(
    ("draw", "flag"), [(scanned(prose), Flag.NO_TEXT), (scrambled, Flag.GARBLED), (stamped_scan, Flag.UNREAD_PRINT)]
)
class TestAPageThatTheTextLayerCannotSettle:
    def test_is_flagged_and_poor_without_ocr(self, draw, flag):
        sound, unsettled = read(printed(prose, draw)).pages
        assert (sound.flags, unsettled.flags[0]) == ((), flag)
        assert unsettled.score < 0.5

    def test_is_the_only_one_that_ocr_reads(self, draw, flag, ocr_calls):
        document = read(printed(lambda canvas: write(canvas, "A digital page.", y=300), draw), ocr=True)
        page = document.pages[1]
        assert ocr_calls == [2]
        assert (page.tier, page.flags[0]) == (Tier.OCR, flag)
        assert page.score > 0.8
        found = " ".join(texts(document.elements))
        assert found.count("harbour authority keeps a record") == 1
        assert found.count("Received by the registry") == (draw is stamped_scan)


@pytest.mark.parametrize(
    ("turn", "text"), [(0, PROSE), (90, PROSE), (0, "Figure 2. Vessels by month, flag and gross registered tonnage")]
)
def test_sound_text_is_not_held_with_a_picture_that_reads_poorly(monkeypatch, turn, text):
    def draw(canvas):
        scanned(prose)(canvas)
        write(canvas, text, y=500)

    seen = lines("tbe hxrb0ur " * 40)
    monkeypatch.setattr(ocr, "read_pdf_page", lambda data, n, *rest: (sheet(seen, number=n, turn=turn), 0.1))
    document = read(printed(draw, stamped_scan), ocr=True)
    beside, stamped = document.pages
    assert (beside.flags, beside.score > 0.8) == ((Flag.ILLEGIBLE_PRINT,), True)
    assert "".join(element.text for element in document.elements if element.page == 1) == text
    assert stamped.score < 0.5


def test_ocr_reads_the_picture_and_not_the_text_beside_it(monkeypatch):
    def draw(canvas):
        page = pypdfium2.PdfDocument(printed(lambda picture: write(picture, PROSE, y=150)))[0]
        image = page.render(scale=2, grayscale=True).to_pil()
        paste(canvas, image.crop((0, 0, image.width, 800)), height=400)
        write(canvas, OTHER_PROSE, y=420)

    seen, real = [], Recognizer.read_next
    monkeypatch.setattr(Recognizer, "read_next", lambda *arguments: seen.append(real(*arguments)) or seen[-1])
    document = read(printed(draw), ocr=True)
    assert " ".join(reading.text for reading in seen) == PROSE
    assert " ".join(texts(document.elements)) == f"{PROSE} {OTHER_PROSE}"
    assert document.pages[0].score > 0.8


def test_print_beneath_a_stamp_is_read():
    def draw(canvas):
        scanned(lambda picture: prose(picture) or write(picture, "Payment of the deposit is waived.", y=400))(canvas)
        canvas.setFillAlpha(0.12)
        write(canvas, "CONFIDENTIAL", y=402, size=15)

    assert "Payment of the deposit is waived." in " ".join(texts(read(printed(draw), ocr=True).elements))


def under_header(image):
    def draw(canvas):
        paste(canvas, image)
        write(canvas, "The Harbour Review, a quarterly journal of pilotage, dredging and the tides", y=30)
        write(canvas, "Printed for the members of the board", y=770)

    return printed(draw)


def blurred(radius):
    page = pypdfium2.PdfDocument(printed(lambda canvas: write(canvas, f"{PROSE} {OTHER_PROSE}", y=150, columns=60)))[0]
    return page.render(scale=2, grayscale=True).to_pil().filter(ImageFilter.GaussianBlur(radius))


@pytest.mark.parametrize(("radius", "ocr"), [(1.5, False), (6, False), (6, True)])
def test_a_running_header_does_not_carry_blurred_print_past_the_gate(radius, ocr):
    (page,) = read(under_header(blurred(radius)), ocr=ocr).pages
    assert page.flags[0] == Flag.UNREAD_PRINT
    assert page.score < 0.5


def test_softly_focused_print_under_a_running_header_is_read():
    assert "Dredging of the northern" in " ".join(texts(read(under_header(blurred(1.5)), ocr=True).elements))


def test_a_picture_without_print_under_a_running_header_passes():
    clouds = Image.frombytes("L", (60, 80), random.Random(1).randbytes(4800)).resize((600, 800))
    (page,) = read(under_header(clouds)).pages
    assert (page.flags, page.score > 0.8) == ((), True)


def test_odd_text_that_ocr_confirms_is_kept_and_not_held():
    codes = "BRKB MSFT NFLX PYPL TSLX CRWD SBNY TMPL GRND PLTR DRFT SNPS KLMN WRBX CHTR TRMB"
    document = read(printed(lambda canvas: write(canvas, codes, size=14, columns=45)), ocr=True)
    assert " ".join(texts(document.elements)) == codes
    assert document.pages[0].tier is Tier.TEXT_LAYER
    assert document.pages[0].score > 0.8


def test_no_page_is_dropped_past_liteparse_s_default_limit(monkeypatch):
    beats = []
    monkeypatch.setattr(heartbeat, "listeners", [lambda: beats.append(1)])
    document = read(printed(*[lambda canvas: write(canvas, f"Entry {canvas.getPageNumber()}.", y=400)] * 1050))
    assert [page.number for page in document.pages] == list(range(1, 1051))
    assert (document.elements[-1].text, document.elements[-1].page) == ("Entry 1050.", 1050)
    assert len(beats) >= 1050


@pytest.mark.parametrize("passwords", [(), ("wrong",)])
def test_a_locked_file_asks_for_a_password_and_reveals_none(passwords):
    with pytest.raises(DocumentError, match="needs a password") as raised:
        read(printed(prose, encrypt=StandardEncryption("sesame")), passwords=passwords)
    assert raised.value.lacks == "password"
    assert "wrong" not in str(raised.value)


def test_each_password_is_tried():
    locked = printed(prose, encrypt=StandardEncryption("sesame"))
    assert texts(read(locked, passwords=("wrong", "sesame")).elements) == [PROSE, OTHER_PROSE]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not a PDF"),
        (b"plain words", "not a PDF"),
        (printed(prose)[:500], "cut off"),
        (b"%PDF-1.4\n%%EOF", "damaged"),
    ],
)
def test_an_unreadable_file_says_why(data, reason):
    with pytest.raises(DocumentError, match=reason):
        read(data)


def test_a_missing_page_is_accounted_for():
    document = read(printed(prose, prose).replace(b"/Count 2", b"/Count 3"))
    assert [page.flags for page in document.pages] == [(), (), (Flag.DAMAGED,)]
    assert document.pages[2].score == 0


def test_corruption_gives_a_document_or_a_reason():
    sound, chance = printed(prose, with_logo, pageCompression=0), random.Random(1)
    readable = 0
    for _ in range(60):
        data = bytearray(sound)
        for _ in range(12):
            data[chance.randrange(len(data))] = chance.choice(b"0123456789 /<>-")
        try:
            readable += bool(read(bytes(data)).pages)
        except DocumentError:
            continue
    assert readable > 30


@pytest.mark.parametrize(("setting", "given"), [("flagged", [2]), ("all", [1, 2, 3])])
def test_the_models_have_the_last_word_on_their_pages(monkeypatch, setting, given):
    def read_pages(data, numbers, password, options):
        return {n: ([Element(Label.TEXT, "modelled", page=n)], Page(n, Tier.MODELS, 0.9)) for n in numbers}

    monkeypatch.setattr(models, "require_models", lambda options: None)
    monkeypatch.setattr(models, "read_pages", read_pages)
    document = read(printed(prose, scanned(prose), prose), layout_models=setting)
    assert [page.number for page in document.pages if page.tier is Tier.MODELS] == given
    assert [element.page for element in document.elements if element.text == "modelled"] == given
    assert [element.page for element in document.elements] == sorted(element.page for element in document.elements)
    assert document.pages[1].flags == (Flag.NO_TEXT,)


def test_bookmarks_make_headings_of_plain_lines_and_give_their_levels():
    def draw(canvas):
        for level, (title, y) in enumerate([("the estuary", 100), ("its channels", 250)]):
            write(canvas, title, y=y)
            write(canvas, PROSE, y=y + 30)
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title, level)

    headings = [(e.text, e.level) for e in read(printed(draw)).elements if e.label is Label.SECTION_HEADER]
    assert headings == [("the estuary", 1), ("its channels", 2)]

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw

from groundkit_core import heartbeat
from groundkit_core.errors import DocumentError
from groundkit_core.parsing import image as image_parser
from groundkit_core.parsing.document import Grade, Tier
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes
from tests.parsing.ocr.scanning import PROSE, saved, scan

pytestmark = pytest.mark.model

LINE = PROSE[:1]


def parse(data, **options):
    return parse_bytes(data, "image", ParseOptions(**options))


def text_of(document):
    return " ".join(element.text for element in document.elements)


def deep(greatest):
    return Image.fromarray((np.asarray(scan(LINE, ink=60)) / 255 * greatest).astype(np.uint16))


def keyed():
    """Its paper is black in the palette, and transparent."""
    image = scan(LINE).point(lambda tone: tone < 128).convert("P")
    image.putpalette([0, 0, 0, 10, 10, 10])
    return saved(image, "PNG", transparency=0)


KINDS = {
    "webp": lambda: saved(scan(LINE, "RGB", "ivory", "navy"), "WEBP"),
    "bmp": lambda: saved(scan(LINE), "BMP"),
    "cmyk": lambda: saved(scan(LINE, "RGB").convert("CMYK"), "JPEG"),
    "fax": lambda: saved(scan(LINE, "1"), "TIFF", compression="group4"),
    "16 bits": lambda: saved(deep(65535), "PNG"),
    "12 bits of 16": lambda: saved(deep(4095), "TIFF"),
    "black on clear": lambda: saved(scan(LINE, "RGBA", (0, 0, 0, 0)), "PNG"),
    "white on clear": lambda: saved(scan(LINE, "RGBA", (255, 255, 255, 0), "white"), "PNG"),
    "clear in the palette": keyed,
    "white on black": lambda: saved(scan(LINE, paper="black", ink="white"), "PNG"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_image_is_read(kind):
    document = parse(KINDS[kind]())
    assert text_of(document) == LINE[0]
    assert document.pages[0].tier is Tier.OCR
    assert document.pages[0].ocr_score > 0.9


def test_a_photograph_is_turned_and_dated_by_its_exif_data_and_boxes_are_in_pixels():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 5  # Mirrored as well, which no turning would mend.
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:03:04 10:00:00"
    document = parse(saved(scan().transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif))
    (paragraph,) = document.elements
    assert paragraph.text == " ".join(PROSE)
    assert paragraph.box == pytest.approx((40, 42, 561, 204), abs=4)
    assert (document.pages[0].width, document.pages[0].height, document.date) == (640, 256, "2021-03-04")


def test_each_page_of_a_tiff_is_accounted_for():
    drawing = scan(("",) * 4)
    ImageDraw.Draw(drawing).polygon([(100, 220), (320, 30), (540, 220)], fill=70)
    pages = [scan(("",)), drawing, scan(PROSE[2:3])]
    document = parse(saved(scan(LINE), "TIFF", save_all=True, append_images=pages))
    assert [(element.page, element.text) for element in document.elements if element.text] == [
        (1, PROSE[0]),
        (4, PROSE[2]),
    ]
    blank, drawn = document.pages[1:3]
    assert (blank.number, blank.score, blank.flags) == (2, None, ())
    assert (drawn.number, drawn.score, drawn.flags) == (3, 0.0, ("has ink but no text",))


def test_with_ocr_off_every_page_is_flagged_and_shows_progress(monkeypatch):
    beats = []
    monkeypatch.setattr(heartbeat, "listeners", [lambda: beats.append(1)])
    document = parse(saved(scan(), "TIFF", save_all=True, append_images=[scan()]), ocr=False)
    assert [page.flags for page in document.pages] == [("is an image, and OCR is off",)] * 2
    assert (document.elements, document.grade, len(beats)) == ((), Grade.POOR, 2)


def test_an_animation_is_one_page_and_says_so():
    document = parse(saved(scan(), "PNG", save_all=True, append_images=[scan(paper="grey")]), ocr=False)
    assert len(document.pages) == 1
    assert "animation" in document.notes[0]


@pytest.mark.parametrize("side", [12_300, 14_000])
def test_too_many_pixels_are_refused(side):
    with pytest.raises(DocumentError, match="150,000,000 pixels"):
        parse(saved(Image.new("1", (side, side)), "TIFF", compression="packbits"))


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(image_parser, "MOST_PAGES", 2)
    with pytest.raises(DocumentError, match="more than 2 pages"):
        parse(saved(scan(), "TIFF", save_all=True, append_images=[scan(), scan()]))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP", "BMP"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_file_that_was_cut_short_is_refused(format, kept):
    data = saved(scan(), format)
    with pytest.raises(DocumentError, match="again"):
        parse(data[: int(len(data) * kept)])


@settings(max_examples=12)
@given(st.sampled_from([1, 2, 9, 33, 700]), st.sampled_from([1, 3, 40]), st.booleans())
def test_an_image_of_any_shape_gets_a_page(width, height, tall):
    shape = (width, height) if tall else (height, width)
    noise = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    (page,) = parse(saved(Image.fromarray(noise), "PNG")).pages
    assert (page.height, page.width) == shape


def test_ocr_is_silent_and_has_telemetry_off_before_onnx_runtime_starts():
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.parsing.registry import parse_bytes

def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(check)
print(parse_bytes(sys.stdin.buffer.read(), "image", ParseOptions()).elements[0].text)
"""
    run = subprocess.run([sys.executable, "-c", script], input=saved(scan(LINE), "PNG"), capture_output=True)
    assert (run.stdout.decode().splitlines(), run.stderr) == (["1", *LINE], b"")

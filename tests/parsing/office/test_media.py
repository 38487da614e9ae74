from io import BytesIO

import docx
import pptx
import pytest
from docx.shared import Pt
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Label
from groundkit_core.parsing.office.media import picture_bytes
from groundkit_core.parsing.options import ParseOptions
from tests.parsing.office.files import edited, opendocument, read, saved, sealed, unzipped, word, zipped


def png(colour):
    buffer = BytesIO()
    Image.new("RGB", (60, 60), colour).save(buffer, "PNG")
    return buffer.getvalue()


CHART, ICON, LOGO = png("red"), png("green"), png("blue")


def fetched(data, format, **options):
    """What each picture of the document holds, or None if it names no part."""
    pictures = [element for element in read(data, format, **options).elements if element.label is Label.PICTURE]
    return [
        picture.image and picture_bytes(data, format, picture.image, ParseOptions(**options)) for picture in pictures
    ]


def report():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].add_run().add_picture(BytesIO(LOGO), Pt(90))
    document.add_picture(BytesIO(CHART), Pt(200))
    document.add_picture(BytesIO(ICON), Pt(12))
    return saved(document)


def drawing(kind):
    def frame(side, *names):
        images = "".join(f'<draw:image xmlns:x="http://www.w3.org/1999/xlink" x:href="{name}"/>' for name in names)
        return f'<draw:frame svg:width="{side}" svg:height="{side}">{images}</draw:frame>'

    frames = (
        frame("5cm", "Pictures/a.svg", "Pictures/a.png") + frame("4mm", "Pictures/b.png") + frame("5cm", "../c.png")
    )
    body = f"<text:p>{frames}</text:p>" if kind == "text" else f"<draw:page>{frames}</draw:page>"
    return unzipped(opendocument(kind, body)) | {
        "Pictures/a.svg": b"<svg/>",
        "Pictures/a.png": CHART,
        "Pictures/b.png": ICON,
    }


def test_word_names_the_part_of_a_figure_but_not_of_an_icon_or_a_letterhead():
    assert fetched(report(), "docx") == [CHART, None]


def test_a_linked_picture_names_no_part():
    linked = edited(report(), "word/_rels/document.xml.rels", 'Target="media/', 'TargetMode="External" Target="media/')
    assert fetched(linked, "docx") == [None, None]


def test_word_97_shapes_are_sized_by_their_style():
    shapes = (
        f'<v:shape style="width:{side};height:{side}"><v:imagedata r:id="image"/></v:shape>' for side in ("2in", "9pt")
    )
    data = word(f"<w:p><w:r><w:pict>{''.join(shapes)}</w:pict></w:r></w:p>", {"image": CHART})
    assert fetched(data, "docx") == [CHART, None]


def test_an_included_file_does_not_lend_its_part_names():
    assert fetched(word('<w:altChunk r:id="aFChunk"/>', {"aFChunk": report()}), "docx") == [None, None]


def test_a_group_on_a_slide_scales_its_pictures():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(BytesIO(CHART), 0, 0, Pt(200))
    group = shapes.add_group_shape([shapes.add_picture(BytesIO(ICON), 0, Pt(300), Pt(200))])
    assert fetched(saved(deck), "pptx") == [CHART, ICON]
    group.width = group.height = Pt(20)
    assert fetched(saved(deck), "pptx") == [CHART, None]


@pytest.mark.parametrize(("kind", "format"), [("text", "odt"), ("presentation", "odp")])
def test_opendocument_gives_the_bitmap_of_a_drawing_and_nothing_outside_the_file(kind, format):
    assert fetched(zipped(drawing(kind)), format) == [CHART, None, None]


def test_pictures_come_out_of_locked_files():
    locked = BytesIO()
    OOXMLFile(BytesIO(report())).encrypt("secret", locked)
    assert fetched(locked.getvalue(), "docx", passwords=("secret",)) == [CHART, None]
    assert fetched(sealed(drawing("text"), "secret"), "odt", passwords=("secret",)) == [CHART, None, None]


def test_a_name_that_is_no_part_is_refused(tmp_path):
    (tmp_path / "a.png").write_bytes(CHART)
    with pytest.raises(DocumentError, match="is missing"):
        picture_bytes(report(), "docx", str(tmp_path / "a.png"), ParseOptions())

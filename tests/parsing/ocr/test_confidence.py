from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from groundkit_core.parsing.ocr.recognition import Recognizer
from tests.parsing.ocr.scanning import PROSE, read, scan, texts

pytestmark = pytest.mark.model


def grainy(image, grain):
    tones = np.asarray(image) * 0.6 + 70 + np.random.default_rng(0).normal(0, grain, image.size[::-1])
    return Image.fromarray(tones.clip(0, 255).astype(np.uint8))


def blurred(image, radius):
    return image.filter(ImageFilter.GaussianBlur(radius))


def shrunk(image, factor):
    return image.reduce(factor)


@pytest.mark.parametrize(("degrade", "mild", "severe"), [(grainy, 20, 170), (blurred, 1, 5), (shrunk, 2, 7)])
def test_the_score_is_high_while_the_text_is_right_and_poor_when_it_is_not(degrade, mild, severe):
    sheet, score = read(degrade(scan(), mild))
    assert texts(sheet) == PROSE
    assert score > 0.9
    sheet, score = read(degrade(scan(), severe))
    assert not set(texts(sheet)) & set(PROSE)
    assert score < 0.5


def test_print_that_runs_together_shows_as_skipped_characters():
    def skipped(image):
        strip = image.crop((30, 36, 560, 78)).resize((606, 48))
        return sum(character.skipped for character in Recognizer("en").read(np.asarray(strip)).characters)

    crowded = scan().resize((105, 84), Image.Resampling.BOX).resize(scan().size, Image.Resampling.BICUBIC)
    assert skipped(scan()) < 0.05 < 0.2 < skipped(crowded)


def test_lines_too_smudged_to_be_found_count_against_the_page():
    image = scan()
    image.paste(blurred(image, 6).crop((0, 124, 640, 256)), (0, 124))
    sheet, score = read(image)
    assert texts(sheet)[:2] == PROSE[:2]
    assert score < 0.5


def test_the_bars_of_a_chart_are_not_unread_lines():
    image = scan(PROSE[:1] + ("",) * 4)
    for row in range(4):
        ImageDraw.Draw(image).rectangle((40, 100 + 44 * row, 580 - 60 * row, 118 + 44 * row), fill=90)
    assert read(image)[1] > 0.9


@pytest.mark.parametrize("paper", ["white", "grey", "black"])
def test_a_blank_page_has_no_score(paper):
    sheet, score = read(scan(("",) * 8, paper=paper))
    assert (sheet.spans, score) == ([], None)


def test_grain_dust_and_a_shadow_at_the_edge_leave_a_page_blank():
    image = scan(("",) * 12)
    ImageDraw.Draw(image).rectangle((0, 0, 14, image.height), fill="black")
    ImageDraw.Draw(image).point([(200, 300), (410, 90)], fill="black")
    assert read(grainy(image, 6))[1] is None


def test_ink_without_text_scores_nothing():
    image = scan(("",) * 8)
    ImageDraw.Draw(image).polygon([(100, 380), (320, 60), (540, 380)], fill=70)
    sheet, score = read(image)
    assert (sheet.spans, score) == ([], 0.0)


def test_a_script_that_the_model_passes_over_scores_poorly():
    font = Path("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf")
    if not font.exists():
        pytest.skip("needs a Cyrillic font")
    image = scan(("",) * 2)
    russian = "Гавань была закрыта всю зиму, потому\nчто стена обрушилась. Корабли ждали."
    ImageDraw.Draw(image).text((20, 40), russian, "black", ImageFont.truetype(font, 26), spacing=16)
    assert read(image)[1] < 0.5


def test_a_striped_photograph_is_not_a_smudged_paragraph():
    image = scan(PROSE[:1] + ("",) * 6)
    stripes = np.repeat([[0], [200]] * 10, 12, axis=0) * np.random.default_rng(0).uniform(0.3, 1, (1, 40))
    image.paste(Image.fromarray(stripes.astype(np.uint8)).resize((400, 240)), (120, 110))
    assert read(image)[1] > 0.9

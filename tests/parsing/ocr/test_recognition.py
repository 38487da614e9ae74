import numpy as np
import pytest
from PIL import Image

from groundkit_core.parsing.ocr.recognition import Character, Reading, Recognizer
from tests.parsing.ocr.scanning import PROSE, write


def strip(text):
    image = Image.new("L", (24 * len(text) + 40, 48), "white")
    write(image, (10, 3), text, size=36)
    return np.array(image.crop((0, 0, image.point(lambda tone: 255 - tone).getbbox()[2] + 10, 48)))


@pytest.mark.model
def test_narrowing_after_prose_loses_no_repeated_digit_or_letter():
    recognizer = Recognizer("en")
    lines = [PROSE[0], "A committee will fill the little mill", "It cost 1110000 in 1999 and 1111 in 2000"]
    assert [recognizer.read_next(strip(line)).text for line in lines] == lines


@pytest.mark.model
def test_a_very_long_line_is_cut_between_words():
    line = " ".join(PROSE + PROSE[:2])
    assert Recognizer("en").read(strip(line)).text.split() == line.split()


@pytest.mark.model
@pytest.mark.parametrize("character", ["0", "1"])
def test_a_lone_character_is_read_with_certainty(character):
    reading = Recognizer("en").read(strip(character))
    assert reading.text == character
    assert reading.certainty > 0.9


def test_arabic_is_put_in_the_order_of_writing_with_its_numbers_unturned():
    seen = "مويلا 12.5 رعس"
    assert Reading(tuple(Character(text, 0, 1) for text in seen)).text == "سعر 12.5 اليوم"

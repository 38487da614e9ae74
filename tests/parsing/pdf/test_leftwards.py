import random

from groundkit_core.parsing.pdf.leftwards import respell
from groundkit_core.parsing.pdf.sheet import Span
from tests.parsing.pdf.printing import lines


def glyphs(seen, x=60.0, y=150.0):
    """A glyph for each item, five points wide. The letters of a ligature share one."""
    places = ((x + 5 * index, letters) for index, letters in enumerate(seen))
    return [Span(letter, left, y, left + 5, y + 10, 10) for left, letters in places for letter in letters.strip()]


def test_the_order_of_drawing_does_not_matter():
    first, last = "שלום", "עולם"
    drawn = glyphs(f"{last[::-1]} Acme Co {first[::-1]}")
    random.Random(1).shuffle(drawn)
    (span,) = respell(lines(f"Co {first} Acme {last[::-1]}", bold=True), drawn)
    assert (span.text, span.bold, span.left, span.right) == (f"{first} Acme Co {last}", True, 60, 145)


def test_a_ligature_and_a_vowel_sign_are_read_in_order():
    lam_alef, fatha = "\u0627\u0644", "\u064e"
    (span,) = respell(lines("سلم"), glyphs(["م", lam_alef, "س" + fatha]))
    assert span.text == f"س{fatha}لام"


def test_other_lines_stay_and_clipped_glyphs_stay_out():
    english = lines("Plain words", y=200)
    drawn = glyphs("םולש") + glyphs("Plain words", y=200) + glyphs("םלוע", y=400)
    kept, respelt = respell(english + lines("םולש"), drawn)
    assert (kept, respelt.text) == (english[0], "שלום")

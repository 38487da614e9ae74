import pytest

from groundkit_core.parsing.direction import in_reading_order, reads_leftwards

PEACE, WORLD = "שלום", "עולם"


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        (f".{WORLD[::-1]} Acme Corp {PEACE[::-1]}", f"{PEACE} Acme Corp {WORLD}."),
        (f"{WORLD[::-1]} 1,250.5% {PEACE[::-1]}", f"{PEACE} 1,250.5% {WORLD}"),
        (f"{WORLD[::-1]} %25 {PEACE[::-1]}", f"{PEACE} 25% {WORLD}"),
        (f"({WORLD[::-1]}) {PEACE[::-1]}", f"{PEACE} ({WORLD})"),
        (f"){WORLD[::-1]}( {PEACE[::-1]}", f"{PEACE} ({WORLD})"),
        (f"({WORLD[::-1]}( {PEACE[::-1]}", f"{PEACE} ({WORLD})"),
    ],
)
def test_numbers_latin_phrases_and_brackets_keep_their_own_direction(seen, read):
    assert in_reading_order(seen, leftwards=True) == read


def test_a_quotation_is_turned_within_a_latin_line():
    assert in_reading_order(f"Say {WORLD[::-1]} {PEACE[::-1]} (twice).", False) == f"Say {PEACE} {WORLD} (twice)."


def test_letters_decide_the_direction():
    assert reads_leftwards(f"{PEACE} 2023-01-01 ok")
    assert not reads_leftwards(f"The word {PEACE}")

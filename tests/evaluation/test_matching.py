import itertools

from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.evaluation.matching import RunningText
from groundkit_core.gates.quotes import letters
from tests.writing import prose


def holders(texts, quote, tables=False):
    return RunningText(texts, [tables] * len(texts)).holders(letters(quote))


def test_case_spacing_punctuation_and_ligatures_do_not_matter():
    assert holders(["Nothing here.", "The ﬁnal “Straße”—co-\noperation, ２ days"], 'final "STRASSE" cooperation 2') == {
        1
    }


def test_other_words_do_not_match():
    assert holders(["The warranty lasts two years."], "lasts three years") == set()


def test_every_occurrence_counts():
    assert holders(["two years", "one month", "two years"], "two years") == {0, 2}


def test_a_chunk_with_a_sliver_of_the_quote_is_no_evidence():
    assert holders(["It is what we call the", "limited warranty on parts."], "the limited warranty on parts") == {1}


def test_each_chunk_with_a_good_part_of_a_long_quote_is_evidence():
    first, second = prose(1, 4), prose(2, 8)
    assert holders([prose(0), first, second, prose(3)], f"{first} {second}") == {1, 2}


def test_a_quote_runs_on_past_the_repeated_head_of_a_table():
    head = "Prices\n| Fruit | Price |\n|---|---|\n"
    pieces = [head + "| apple | 1 |", head + "| watermelon | 2 |"]
    assert holders(pieces, "apple 1 watermelon 2", tables=True) == {1}
    assert holders(pieces, "Fruit Price watermelon", tables=True) == {1}


@given(st.text("ab .", min_size=1, max_size=300).filter(letters), st.data())
def test_any_stretch_of_a_text_is_found_wherever_the_text_is_cut(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
    chunks = [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]
    start = data.draw(st.integers(0, len(letters(text)) - 1))
    found = holders(chunks, letters(text)[start : start + data.draw(st.integers(1, 200))])
    assert found
    assert all(letters(chunks[at]) for at in found)

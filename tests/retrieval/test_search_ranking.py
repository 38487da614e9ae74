import pytest

from groundkit_core.retrieval.candidates import Candidate
from groundkit_core.retrieval.fusion import rank
from groundkit_core.retrieval.wording import compare_wording
from groundkit_core.sinks.keywords import Analyser

ENGLISH = Analyser("english")


def order(*differences, query="tax rate"):
    plain = {"keyword": 5, "dense": 0.5, "document": "d", "ordinal": 50, "page": None}
    candidates = [Candidate(row, **plain | {"text": f"Text {row}"} | own) for row, own in enumerate(differences)]
    return [row for row, _ in rank(candidates, query, ENGLISH)]


def test_a_clear_lead_on_either_side_beats_a_slight_one_on_the_other():
    assert order({"dense": 0.52}, {"keyword": 20}) == order({"keyword": 5.5}, {"dense": 0.8}) == [1, 0]


def test_a_phrase_beats_a_sentence_which_beats_scattered_words():
    texts = ["The tax is due. Its rate is high.", "The rate of this tax is high.", "Tax rates are high."]
    assert order(*({"text": text} for text in texts)) == [2, 1, 0]


def test_the_opening_of_a_document_wins_a_close_call_only():
    assert order({"dense": 0.55}, {"ordinal": 0}, {"dense": 0.8}) == [2, 1, 0]


def test_another_page_comes_before_more_of_the_same():
    assert order({"page": 1, "dense": 0.6}, {"page": 1, "dense": 0.52}, {"page": 2}) == [0, 2, 1]
    assert order({"dense": 0.6}, {"dense": 0.52}, {}) == [0, 1, 2]


def test_the_best_of_two_copies_stands_for_both():
    assert order({"text": "Same"}, {"text": "Same", "keyword": 9}) == [1]


def test_without_words_only_the_cosine_counts():
    assert order({"ordinal": 0}, {"dense": 0.51}, query=None) == [1, 0]


@pytest.mark.parametrize("odd", ["", "0text0 a 0TEXT0", "?!"])
def test_an_odd_text_does_not_shift_the_wording_of_others(odd):
    assert compare_wording("tax rate", [odd, "Tax rate"], ENGLISH) == [(0, 0), (1, 1)]

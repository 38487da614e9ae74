from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.gates.admission import admit
from groundkit_core.gates.quality import Outcome, judge
from groundkit_core.parsing.document import Element, Label, Page, ParsedDocument, Tier


def document(scores):
    pages = tuple(Page(number, Tier.OCR, ocr_score=score) for number, score in enumerate(scores, 1))
    return ParsedDocument("pdf", tuple(Element(Label.TEXT, "text", page=page.number) for page in pages), pages)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_exactly_the_poor_pages_are_kept_from_the_chunker(scores):
    parsed = document(scores)
    verdict = judge(parsed.pages, 0.5)
    good = [number for number, score in enumerate(scores, 1) if score >= 0.5]
    assert [element.page for element in admit(parsed, 0.5).admitted.elements] == good
    assert verdict.outcome == (
        Outcome.PASSED if len(good) == len(scores) else Outcome.PARTIAL if good else Outcome.HELD
    )
    assert (verdict.reason is None) == (verdict.outcome is Outcome.PASSED)


def test_a_page_without_a_score_neither_fails_nor_rescues_a_document():
    assert judge(document([None, 0.9]).pages, 0.5).outcome is Outcome.PASSED
    assert judge(document([None, 0.1]).pages, 0.5).outcome is Outcome.HELD


def test_good_layout_does_not_make_up_for_garbled_characters():
    page = Page(3, Tier.TEXT_LAYER, parse_score=0.3, layout_score=1, table_score=1, flags=("is garbled",))
    assert judge([page], 0.5).reason == "confidence under 0.5: page 3 scores 0.30 (is garbled)"

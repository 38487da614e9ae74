import math

import pytest
from docling.datamodel.base_models import ConfidenceReport, PageConfidenceScores
from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.parsing.confidence import UNSURE, Grade
from groundkit_core.parsing.document import Page, ParsedDocument, Tier
from tests.parsing.markup.reading import read
from tests.parsing.office.files import word
from tests.parsing.pdf.printing import printed, prose

NAMES = ("parse_score", "layout_score", "table_score", "ocr_score")
SCORE = st.none() | st.floats(0, 1)


def scores(report):
    return tuple(getattr(report, name) for name in NAMES)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(st.tuples(SCORE, SCORE, SCORE, SCORE), min_size=1, max_size=4))
def test_mean_and_low_scores_are_docling_s(pages):
    ours = ParsedDocument("pdf", (), tuple(Page(1, Tier.OCR, *page) for page in pages)).confidence
    theirs = ConfidenceReport(
        pages={n: PageConfidenceScores(**dict(zip(NAMES, page, strict=True))) for n, page in enumerate(pages)}
    )
    for name in ("mean_score", "low_score"):
        expected = getattr(theirs, name)
        assert getattr(ours, name) == (None if math.isnan(expected) else pytest.approx(expected))


def test_a_document_s_parse_score_is_that_of_its_worst_tenth():
    pages = [Page(n, Tier.TEXT_LAYER, 0.2 if n < 3 else 1.0, 0.5) for n in range(1, 12)]
    assert scores(ParsedDocument("pdf", (), tuple(pages)).confidence) == (0.2, 0.5, None, None)


@given(st.floats(0, 1), SCORE, SCORE)
def test_a_page_is_poor_exactly_when_its_characters_are(characters, layout, table):
    assert (Page(1, Tier.OCR, None, layout, table, characters).score < 0.5) == (characters < 0.5)


@pytest.mark.parametrize(
    ("data", "format", "expected"),
    [
        ("Plain words.", "text", (1, None, None, None)),
        (word("<w:p><w:r><w:t>Words</w:t></w:r></w:p>"), "docx", (1, None, None, None)),
        (word(""), "docx", (None, None, None, None)),
        ("| Port | Ships |\n|---|---|\n| Leith | 120 |", "markdown", (1, None, 1, None)),
        ("Port\tShips\nLeith\t120", "text", (1, None, 0.8, None)),
        ("Report\n\nPort,Ships\nLeith,120\nHull,\n\nYear,In,Out\n2024,1,2", "csv", (1, None, 1, None)),
    ],
    ids=["text", "word", "empty", "declared table", "tabbed table", "two tables"],
)
def test_a_score_that_does_not_apply_is_absent(data, format, expected):
    document = read(data, format)
    assert scores(document.confidence) == expected
    assert all(element.score == (expected[2] if element.cells else None) for element in document.elements)
    assert document.pages[0].flags == ()


def test_mojibake_is_poor_and_says_why():
    document = read("Гавань была закрыта всю зиму.".encode().decode("cp1252", "replace"), "text")
    assert (document.grade, document.pages[0].flags) == (Grade.POOR, ("has garbled characters",))


def test_ragged_records_make_a_table_unsure():
    document = read("Port,Ships\nHull, East,42\nLeith,120\nOslo,1,204\n", "csv")
    assert document.elements[-1].score < UNSURE
    assert document.pages[0].flags == ("has a table whose structure is uncertain",)


def test_a_blank_page_has_no_score_unless_the_whole_pdf_is_blank():
    def blank(canvas):
        pass

    assert read(printed(prose, blank), "pdf").pages[1].confidence.mean_grade is Grade.UNSPECIFIED
    assert read(printed(blank), "pdf").score == 1

import pytest

from groundkit_core.parsing.document import Cell, Element, Label, Page, ParsedDocument, Tier
from groundkit_core.parsing.metadata import LONGEST_FIRST_LINE, clean_title, complete, declared_date


def completed(*elements, **fields):
    return complete(ParsedDocument("text", elements, **fields))


@pytest.mark.parametrize(
    "junk",
    [None, " ", "Microsoft Word - draft3.doc", "final v2.docx", "Untitled-1", "PowerPoint Presentation", "Document1"],
)
def test_junk_titles(junk):
    assert clean_title(junk) is None


@pytest.mark.parametrize("title", ["Node.js", "1984", "Document Retention Policy", "Microsoft Word for beginners"])
def test_real_titles(title):
    assert clean_title(f" {title}\n") == title


def test_a_heading_replaces_a_junk_title_and_furniture_is_passed_over():
    elements = Element(Label.PAGE_HEADER, "Acme"), Element(Label.TEXT, "Draft"), Element(Label.SECTION_HEADER, "Doc 1")
    assert completed(*elements, title="Microsoft Word - a.doc").title == "Doc 1"


def test_a_long_first_line_is_shortened_between_words():
    title = completed(Element(Label.TEXT, "several words " * 100)).title
    assert len(title) <= LONGEST_FIRST_LINE
    assert title.endswith(("several…", "words…"))


def test_text_is_made_safe_to_store():
    document = completed(Element(Label.TEXT, "a\0b\ud800"), Element(Label.TABLE, cells=(Cell("\ud83d\ude00\0", 0, 0),)))
    assert document.elements[0].text == document.title == "ab\ufffd"
    assert document.elements[1].cells[0].text == "😀"


def test_a_page_entry_is_supplied_but_never_replaced():
    assert completed(Element(Label.TEXT, "sound")).score == 1
    assert completed(Element(Label.TEXT, "\ufffd\ufffd x")).score == 0
    pages = (Page(1, Tier.OCR),)
    assert completed(pages=pages).pages == pages


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("1 May 2020\nDate: 2021-02-03", "2021-02-03"),
        ("By Ann\n1 May 2020", "2020-05-01"),
        ("On 1 May 2020 we met", None),
    ],
)
def test_declared_date(text, date):
    assert declared_date([Element(Label.TEXT, text)]) == date


def test_soft_hyphens_do_not_hide_a_word_from_search():
    document = complete(ParsedDocument("html", (Element(Label.TEXT, "Hafen\xadbehörde"),)))
    assert document.elements[0].text == document.title == "Hafenbehörde"

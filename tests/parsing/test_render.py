from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from groundkit_core.parsing.document import Cell, Element, Label, ParsedDocument
from groundkit_core.parsing.render import to_markdown


def markdown(*elements):
    return to_markdown(ParsedDocument("pdf", elements))


def shown(*elements):
    return html.fromstring(f"<div>{MarkdownIt('commonmark').enable('table').render(markdown(*elements))}</div>")


SYNTAX = [*"#*_`[]()<>|\\&!-+=~.: \n", "1", "a", "amp;", "<b>", "---", "1. "]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=10).map("".join),
    st.sampled_from([Label.TEXT, Label.SECTION_HEADER, Label.LIST_ITEM, Label.CODE, Label.TABLE]),
)
def test_text_stays_text(text, label):
    element = Element(label, cells=(Cell(text, 0, 0),)) if label is Label.TABLE else Element(label, text)
    assert "".join(shown(element).text_content().split()) == "".join(text.split())


def test_headings_lie_under_the_title_and_furniture_is_left_out():
    elements = Element(Label.PAGE_HEADER, "7"), Element(Label.TITLE, "Tides"), Element(Label.SECTION_HEADER, "Neap", 1)
    assert markdown(*elements) == "# Tides\n\n## Neap\n"


def test_a_divided_paragraph_is_one():
    parts = Element(Label.TEXT, "High"), Element(Label.PAGE_FOOTER, "1"), Element(Label.TEXT, "water", continues=True)
    assert markdown(*parts) == "High water\n"


def test_lists_nest_and_keep_their_markers():
    items = [("1.", 0), ("3.", 1), ("(b)", 2), ("2.", 0)]
    tree = shown(*(Element(Label.LIST_ITEM, "item", level, marker) for marker, level in items))
    assert [len(list(item.iterancestors("li"))) for item in tree.iter("li")] == [0, 1, 2, 0]
    assert "(b) item" in tree.text_content()


def test_only_merged_cells_need_html():
    assert (
        markdown(Element(Label.TABLE, cells=(Cell("a", 0, 0), Cell("b", 1, 1))))
        == "| a |  |\n| --- | --- |\n|  | b |\n"
    )
    merged = Element(Label.TABLE, cells=(Cell("a<b", 0, 0, column_span=2, header=True), Cell("c", 1, 1)))
    assert '<tr><th colspan="2">a&lt;b</th></tr>\n<tr><td></td><td>c</td></tr>' in markdown(merged)

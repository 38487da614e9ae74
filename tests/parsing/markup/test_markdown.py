import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.markup.markdown_blocks import block_tokens
from groundkit_core.parsing.markup.markdown_inline import inline_text, parsed_text
from tests.parsing.markup.reading import grid, read, shapes, texts


def test_blocks():
    source = "# Guide\n\n## Use {#use}\n\n1. one\n   - inner\n1. two\n\n   more\n\n> [!NOTE]\n> wrapped\n> quote\n\n"
    source += "```c\n# a *b*\n```\n\n$$a_1 * b_2$$\n\n![A cat](cat.png)\n\n[^1]: Short\n"
    assert shapes(read(source, "markdown")) == [
        ("title", 0, "Guide"),
        ("section_header", 1, "Use"),
        ("list_item", 0, "1. one"),
        ("list_item", 1, "inner"),
        ("list_item", 0, "2. two"),
        ("text", 0, "more"),
        ("text", 0, "Note: wrapped quote"),
        ("code", 0, "# a *b*"),
        ("formula", 0, "a_1 * b_2"),
        ("picture", 0, "A cat"),
        ("footnote", 0, "[^1] Short"),
    ]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("**bold** and [a `link`](http://x.example) and `a*b*`", "bold and a link and a*b*"),
        (
            "use vector<int> and #include <map>, my_var_name, 2 * 3",
            "use vector<int> and #include <map>, my_var_name, 2 * 3",
        ),
        ("<vector>", "<vector>"),
        ('<a name="x"></a>a<br>10<sup>6</sup> &amp; <b>c</b><!-- d -->', "a\n10⁶ & c"),
        ("see [this][ref]\n\n[ref]: http://x.example", "see this"),
        ("now ~~$5~~ $3", "now ~~$5~~ $3"),
        ("日本語の\n文章", "日本語の文章"),
        (':::row:::\n:::column span="2":::\nText\n:::column-end:::', "Text"),
        ("::: warning\nHot\n:::", "warning Hot"),
    ],
)
def test_inline_text_is_plain(source, text):
    assert texts(read(source, "markdown")) == [text]


def test_a_row_longer_than_the_header_keeps_its_cells():
    (table,) = read("| a | b |\n|---|---|\n| `x \\| y` | 2 | 3 |", "markdown").elements
    assert grid(table) == [["a", "b"], ["x | y", "2", "3"]]
    assert [cell.header for cell in table.cells] == [True, True, False, False, False]


def test_an_html_table_may_have_blank_lines():
    source = "<table>\n<tr><th>a<th>b</tr>\n\n<tr><td>1<td>2</tr>\n</table>\n\n<script>x()</script>\n\nafter"
    table, after = read(source, "markdown").elements
    assert (grid(table), after.text) == ([["a", "b"], ["1", "2"]], "after")


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: Plan: part one\ndate: 2024-03-15 # first draft\nlastmod: 2025-01-01\n---",
        '---\ntitle: >\n  Plan: part\n  one\npubDate: "March 15, 2024"\n---',
        '+++\ntitle = "Plan: part one"\ndate = 2024-03-15T10:00:00Z\n+++',
    ],
)
def test_front_matter(matter):
    document = read(f"{matter}\nBody", "markdown")
    assert (document.title, document.date) == ("Plan: part one", "2024-03-15")
    assert [element.label for element in document.elements] == ["page_header", "text"]


def test_text_between_rules_is_not_front_matter():
    assert texts(read("---\n\nSome words.\n\n---\n\nMore.", "markdown")) == ["Some words.", "More."]


def test_deep_nesting_is_refused_and_not_cut():
    assert texts(read(">" * 90 + " deep", "markdown")) == ["deep"]
    with pytest.raises(DocumentError, match="limit of 100"):
        read(">" * 200 + " deep", "markdown")


def sources(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map(lambda parts: "".join(parts).strip())


INLINE = (
    *'ab .(),_*`[]!\\<>&;-"',
    "l\nm",
    "_n",
    "**",
    "`c`",
    "`*`",
    "*d*",
    "**e f**",
    "[g](h)",
    '[g](h "t")',
    "](i)",
    "[j]",
)
INLINE += ("&amp;", "&emsp;", "<br>", "<br />", '<a name="k"></a>', "<sup>2</sup>")
BLOCKS = (
    "a",
    "\n",
    "\n\n",
    "- ",
    "\n- b",
    "> ",
    "    ",
    "  ",
    "```",
    "---",
    "*b",
    "[c](d)",
    "[e]: f",
    "# ",
    " #",
    "1. ",
)


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(sources(*INLINE))
def test_the_fast_inline_path_agrees_with_the_parser(source):
    assert inline_text(source, {}) == parsed_text(source, {})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(sources(*BLOCKS))
def test_the_fast_block_path_agrees_with_the_parser(source):
    def contents(tokens):
        return [(token.type, token.content) for token in tokens if token.content]

    assert contents(block_tokens(source, {})) == contents(MarkdownIt().parse(source))

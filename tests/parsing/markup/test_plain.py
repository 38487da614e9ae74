import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsing.markup.reading import grid, read, shapes, texts

PROSE = "The committee met on a rainy day and talked at length about the budget, the roof and the long-term plan."


def headings(source):
    return [(level, text) for label, level, text in shapes(read(source, "text")) if label == "section_header"]


@pytest.mark.parametrize("width", [50, 72, 80])
def test_wrapped_lines_are_joined(width):
    paragraph = " ".join([PROSE] * 3)
    assert texts(read(f"{textwrap.fill(paragraph, width)}\n\n{PROSE}", "text")) == [paragraph, PROSE]


@pytest.mark.parametrize(
    "block",
    ["Ann Smith\n1 High Street\nLeeds", "2024-01-01 10:00 the server started without any trouble\n2024-01-01 ok"],
)
def test_lines_that_were_not_wrapped_keep_their_breaks(block):
    assert texts(read(block, "text")) == [block]


@pytest.mark.parametrize(
    ("first", "inner", "second"),
    [
        ("Scope\n=====", "Limits\n------", "Costs\n====="),
        ("1. Scope", "1.1 Limits", "2. Costs"),
        ("SCOPE", "Limits", "COSTS"),
        ("Chapter 1", "Limits", "Chapter 2"),
    ],
)
def test_headings_are_ranked_by_style(first, inner, second):
    source = "\n\n".join(["Annual Report", first, PROSE, inner, PROSE, second, PROSE])
    assert headings(source) == [(rank, text.split("\n")[0]) for rank, text in [(1, first), (2, inner), (1, second)]]
    assert read(source, "text").title == "Annual Report"


def test_a_heading_directly_above_its_paragraph():
    assert headings(f"{PROSE}\nMethods\n{PROSE * 2}\n") == [(1, "Methods")]


@pytest.mark.parametrize(
    "lines", ["Dear Ann", "Best regards\n\nAnn", "1. Milk\n\n2. Eggs\n\n3. Tea.", "Licence: MIT\n\n" + PROSE]
)
def test_short_lines_that_are_not_headings(lines):
    assert headings(f"{PROSE}\n\n{lines}") == []


def test_lists():
    assert shapes(read("Bring:\n- a tent that\n  is dry\n  (a) pegs\n2) food", "text")) == [
        ("text", 0, "Bring:"),
        ("list_item", 0, "a tent that is dry"),
        ("list_item", 1, "(a) pegs"),
        ("list_item", 0, "2) food"),
    ]


def test_columns():
    table, aligned = read("Item\tCost\nTea\t2\n\nItem    Cost\nTea     2", "text").elements
    assert grid(table) == [["Item", "Cost"], ["Tea", "2"]]
    assert (aligned.label, aligned.text) == ("code", "Item    Cost\nTea     2")


def test_title_and_date_from_the_opening():
    document = read(f"Roof repairs\nDate: 15 March 2024\n\n{PROSE}\n\nCosts\n\n{PROSE}", "text")
    assert (document.title, document.date) == ("Roof repairs", "2024-03-15")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["Word", "CAPS", PROSE, "\n", "\n\n", " ", "\t", "- ", "1. ", "\n---\n", "# ", ":"])))
def test_no_letter_is_lost_or_repeated(pieces):
    source = "".join(pieces)
    kept = "".join(e.marker + e.text + "".join(cell.text for cell in e.cells) for e in read(source, "text").elements)
    assert re.findall(r"\w", kept) == re.findall(r"\w", source)


@pytest.mark.parametrize("format", ["text", "markdown", "html", "rst", "code"])
def test_terminal_colours_are_removed(format):
    assert texts(read("\x1b[32mall is well\x1b[0m", format)) == ["all is well"]

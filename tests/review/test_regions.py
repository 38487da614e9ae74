import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundkit_core.errors import SettingsError
from groundkit_core.gates.amendments import Kind
from groundkit_core.gates.findings import Cause
from groundkit_core.parsing.document import Cell, Element, Label, Page, Tier
from groundkit_core.review.case import Case, Item
from groundkit_core.review.tools.grid import as_cells, as_grid
from groundkit_core.review.tools.regions import as_regions, edited
from groundkit_core.workers.picturing import View

LEFT, LOWER, RIGHT = (
    Element(Label.TEXT, text, page=1, box=box)
    for text, box in [("left", (0, 20, 90, 60)), ("lower", (0, 200, 90, 260)), ("right", (110, 20, 200, 60))]
)


def page_of(*elements):
    item = Item("id", Kind.PAGE, Cause.HELD, "docs", "a.pdf", 1, 0.1, "", 1, None)
    return Case(item, None, elements, Page(1, Tier.OCR, width=200, height=400), View(1))


def results(case, **changes):
    """As they come back from a server, with changes such as `element0_text={"text": [...]}`."""
    sent = json.loads(json.dumps(list(as_regions(case))))
    return [each | {"value": each["value"] | changes.get(f"{each['id']}_{each['from_name']}", {})} for each in sent]


def drawn(text, x, y, label="text"):
    box = {"x": x, "y": y, "width": 20, "height": 5}
    parts = {"label": {"rectanglelabels": [label]}, "text": {"text": [text]}}
    return [{"id": f"new {x} {y}", "from_name": name, "value": box | value} for name, value in parts.items()]


@st.composite
def elements(draw):
    label, words = draw(st.sampled_from(Label)), st.text(max_size=12)
    box = draw(st.none() | st.tuples(*[st.floats(-50, 500)] * 4))
    if label is Label.TABLE:
        cells = tuple(Cell(draw(words), row, column) for row in range(draw(st.integers(0, 2))) for column in (0, 1))
        return Element(label, cells=cells, page=1, box=box, score=0.3)
    level = draw(st.integers(0, 12)) if label in (Label.SECTION_HEADER, Label.LIST_ITEM) else 0
    return Element(label, draw(words), level, draw(st.sampled_from(["", "3."])), page=1, box=box)


@given(st.lists(elements(), max_size=5), st.randoms())
def test_regions_that_nobody_touched_are_no_edit_in_whatever_order_they_come(shown, random):
    case = page_of(*shown)
    random.shuffle(returned := results(case))
    assert edited(case, returned) is None


def test_a_new_box_is_read_in_its_column_and_a_number_moves_a_region():
    case = page_of(LEFT, LOWER, RIGHT)
    new = drawn("under right", 60, 30) + drawn("between", 5, 30) + drawn("top", 5, 0) + drawn(" ", 5, 90)
    got = edited(case, results(case) + new)
    assert [element.text for element in got] == ["top", "left", "between", "lower", "right", "under right"]
    assert (got[2].box, got[2].page) == ((10, 120, 50, 140), 1)
    assert edited(case, results(case, element2_order={"number": "1.5"})) == [LEFT, RIGHT, LOWER]


def test_a_region_is_relabelled_emptied_or_deleted():
    case = page_of(LEFT, LOWER, RIGHT)
    changed = results(case, element0_label={"rectanglelabels": ["section_header"]}, element1_text={"text": []})
    kept = [each for each in changed if each["id"] != "element2"]
    assert edited(case, kept) == [replace(LEFT, label=Label.SECTION_HEADER, level=1)]
    with pytest.raises(SettingsError, match="cannot be read"):
        edited(case, drawn("text", 0, 0, "a label of their own"))


def test_a_typed_table_is_plain_text_with_merged_cells():
    grid = "Year | Cargo | <<\n^^ | 2*3*4 | <none>\n===\n\n | C:\\docs | a \\| b | extra"
    (table,) = edited(page_of(), drawn(grid, 0, 0, "table"))
    assert table.cells == (
        Cell("Year", 0, 0, row_span=2, header=True),
        Cell("Cargo", 0, 1, column_span=2, header=True),
        Cell("2*3*4", 1, 1, header=True),
        Cell("<none>", 1, 2, header=True),
        Cell("C:\\docs", 2, 1),
        Cell("a | b", 2, 2),
        Cell("extra", 2, 3),
    )


@pytest.mark.parametrize(("grid", "why"), [("<< | a", "no cell to merge"), ("a | <<\n^^ | b", "rectangles")])
def test_a_merge_that_cannot_be_is_refused(grid, why):
    with pytest.raises(SettingsError, match=why):
        as_cells(grid)


_CELL_TEXTS = st.sampled_from(["<<", "^^", "==="]) | st.text("an1|\\*<^= \n", min_size=1).map(str.strip).filter(bool)


@given(
    st.data(), st.lists(st.integers(1, 2), min_size=1, max_size=4), st.lists(st.integers(1, 3), min_size=1, max_size=4)
)
def test_any_table_comes_back_from_its_grid(data, heights, widths):
    headers = data.draw(st.integers(0, len(heights)))
    cells = tuple(
        Cell(data.draw(_CELL_TEXTS), sum(heights[:row]), sum(widths[:column]), height, width, row < headers)
        for row, height in enumerate(heights)
        for column, width in enumerate(widths)
    )
    assert as_cells(as_grid(cells)) == cells

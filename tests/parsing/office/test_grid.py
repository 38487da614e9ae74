from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.document import Label, ParsedDocument
from groundkit_core.parsing.office.grid import Grid, arrange
from groundkit_core.parsing.omissions import Omissions
from tests.parsing.office.files import content


def laid_out(*lines):
    rows = ({column: text for column, text in enumerate(line.split("|")) if text} for line in lines)
    return ParsedDocument("xlsx", tuple(arrange(Grid({number: row for number, row in enumerate(rows) if row}))))


def test_the_line_above_a_table_is_its_caption():
    document = laid_out("Acme", "", "Sales", "City|Sum", "Oslo|1")
    assert [element.label for element in document.elements] == [Label.TEXT, Label.CAPTION, Label.TABLE]


def test_a_statement_stays_whole_across_spacer_rows_and_columns():
    document = laid_out("||2023||2022", "", "Assets", "Cash||5||4", "", "Debts", "Loans||(2)||(1)")
    table = [["", "2023", "2022"], ["Assets", "", ""], ["Cash", "5", "4"], ["Debts", "", ""], ["Loans", "(2)", "(1)"]]
    assert content(document) == [table]


def test_a_new_header_after_an_empty_row_starts_a_new_table():
    document = laid_out("City|Sum", "Oslo|1", "", "Name|Age", "Ana|30", "", "Source: us")
    assert content(document) == [[["City", "Sum"], ["Oslo", "1"]], [["Name", "Age"], ["Ana", "30"]], "Source: us"]


def test_tables_side_by_side_are_parted():
    document = laid_out("City|Sum||Name|Age", "Oslo|1||Ana|30", "Rome|2")
    assert content(document) == [[["City", "Sum"], ["Oslo", "1"], ["Rome", "2"]], [["Name", "Age"], ["Ana", "30"]]]


def test_a_table_that_starts_with_a_record_has_no_header():
    assert not any(cell.header for cell in laid_out("Tea|2.50", "Milk|1.10").elements[0].cells)


def test_a_merged_cell_shows_though_its_first_row_is_hidden():
    grid = Grid({0: {0: "North", 1: "a"}, 1: {1: "b"}}, {(0, 0): (1, 0)}, hidden_rows={0})
    assert grid.shown(Omissions(include_hidden=False)).rows == {0: {0: "North", 1: "b"}}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.tuples(st.integers(0, 9), st.integers(0, 7)), st.sampled_from(["w", "", "20"]), max_size=45))
def test_every_cell_comes_out_once(kinds):
    texts = {place: f"{kind}{number:02}" for number, (place, kind) in enumerate(sorted(kinds.items()))}
    grid = Grid()
    for (row, column), text in texts.items():
        grid.rows.setdefault(row, {})[column] = text
    found = [word for e in arrange(grid) for word in (*e.text.split(), *(cell.text for cell in e.cells))]
    assert sorted(found) == sorted(texts.values())


def test_group_names_above_the_header_are_part_of_it():
    cells = laid_out("Who||Sales|", "Name|City|Q1|Q2", "Ana|Oslo|1|2", "Bo|Rome|3|4").elements[0].cells
    assert {cell.row for cell in cells if cell.header} == {0, 1}

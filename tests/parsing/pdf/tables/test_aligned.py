"""Sheets typed on a grid of characters, with no fonts and no rules: all that OCR gives."""

import re
import textwrap
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.pdf.sheet import Sheet, Span
from groundkit_core.parsing.pdf.tables import find_tables


def span(text: str, column: float, line: float, size: float = 10) -> Span:
    return Span(text, 5 * column, 12 * line, 5 * (column + len(text)), 12 * line + size, size)


def typed(page: str) -> Sheet:
    """Two spaces or more part spans."""
    lines = enumerate(textwrap.dedent(page).splitlines())
    return Sheet(1, 600, 800, [span(m[0], m.start(), n) for n, line in lines for m in re.finditer(r"\S+( \S+)*", line)])


def texts(sheet: Sheet) -> list[list[str]]:
    [table] = find_tables(sheet)
    return [[cell.text for cell in table.cells if cell.row == row] for row in range(table.cells[-1].row + 1)]


def test_a_financial_statement():
    sheet = typed("""
                                               2024          2023
        Current assets:
          Cash .........................  $   1,204     $     977
          Receivables, net of allowances
            for doubtful accounts ......       (310  )        (25  )
          Margin .......................       12.5  %          -
        Total ..........................  $     894     $     952
    """)
    assert texts(sheet) == [
        ["2024", "2023"],
        ["Current assets:"],
        ["Cash", "$1,204", "$977"],
        ["Receivables, net of allowances for doubtful accounts", "(310)", "(25)"],
        ["Margin", "12.5%", "-"],
        ["Total", "$894", "$952"],
    ]


def test_figures_that_were_run_together_are_cut_and_a_typed_rule_is_taken():
    sheet = typed("""
        Size    Low   Mid   Top
        -----------------------
        Small 1,040 1,120 1,200
        Large   208   224   240
        Huge     88    96   104
    """)
    assert texts(sheet)[:2] == [["Size", "Low", "Mid", "Top"], ["Small", "1,040", "1,120", "1,200"]]
    assert set(find_tables(sheet)[0].spans) == set(sheet.spans)


def test_european_amounts_stay_whole():
    sheet = typed("""
        Posten         Plan          Ist
        Miete    12 400,50 €   13 100 €
        Strom       980,00 €    1 020 €
        Wasser      310,25 €      295 €
    """)
    assert texts(sheet)[1] == ["Miete", "12 400,50 €", "13 100 €"]


def test_a_note_number_does_not_become_a_digit():
    sheet = typed("Item    Now    Then\nRent    120     110\nFuel     45      40\nFood     80      75")
    sheet.spans.append(span("2", 11, 1, size=6))
    assert texts(sheet)[1] == ["Rent", "120 2", "110"]


def test_columns_of_a_right_to_left_table_count_from_the_right():
    sheet = typed("מחיר    כמות    מוצר\n12.5      30    לחם\n 7.0      45    חלב\n 3.2      18    מים")
    assert texts(sheet)[:2] == [["מוצר", "כמות", "מחיר"], ["לחם", "30", "12.5"]]


def test_a_ragged_table_scores_lower_than_a_regular_one():
    regular = "Item     A      B      C\n" + "Rent    1.5    2.5    3.5\n" * 6
    ragged = regular + "Fuel    see the note      \nFood    not known yet   3.5\nTax     1.5  see note two\n"
    assert find_tables(typed(ragged))[0].score < find_tables(typed(regular))[0].score - 0.1


WORDS = ["Total", "and more", "net of", "1,204", "(3)", "12 34", "$", "5 $", ")", "%", "•", "1.", "2024", "-", "....."]
WORDS += ["a b c d e f g", "Table 1:", "Note:", "x = y", "שלום", "Cash .... 5", "------", " "]
SPANS = st.builds(
    span,
    st.sampled_from(WORDS),
    st.sampled_from([0, 1, 14, 16, 28, 42]),
    st.sampled_from([0, 0.5, 1, 2, 2.5, 3, 4, 6]),
    st.sampled_from([6, 10, 10, 10]),
)
XS, YS = st.sampled_from([0, 68, 138, 208, 290]), st.sampled_from([-1, 11, 23, 47, 85])
RULES = st.builds(lambda y, a, b: (min(a, b), y, max(a, b), y), YS, XS, XS) | st.builds(
    lambda x, a, b: (x, min(a, b), x, max(a, b)), XS, YS, YS
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(SPANS, min_size=8, max_size=40), st.lists(RULES, max_size=20))
def test_cells_never_overlap_and_hold_every_character_of_their_spans(spans, rules):
    tables = find_tables(Sheet(1, 600, 800, spans, rules))
    taken = [span for table in tables for span in table.spans]
    assert len(taken) == len(set(taken))
    for table in tables:
        written = "".join(span.text for span in table.spans if span.text != "------")
        read = "".join(cell.text for cell in table.cells)
        assert Counter(re.sub(r"[ .]", "", written)) == Counter(re.sub(r"[ .]", "", read))
        squares = [
            (row, column)
            for cell in table.cells
            for row in range(cell.row, cell.row + cell.row_span)
            for column in range(cell.column, cell.column + cell.column_span)
        ]
        assert len(squares) == len(set(squares)) >= len(table.cells)
        assert 0 <= table.score <= 1

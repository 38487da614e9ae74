from groundkit_core.parsing.confidence import UNSURE
from groundkit_core.parsing.pdf.tables import find_tables
from tests.parsing.pdf.tables.test_aligned import typed

PORTS = """
    Port      Country     Harbour master
    Leith     Scotland    Ann Reid
              Britain     Bo Lind
    Hull      England     Cy Dunn
              Britain     Di Moss
"""


def score(page, floors=(), walls=()):
    sheet = typed(page)
    sheet.rules += [(-3, 12 * line - 1, 200, 12 * line - 1) for line in floors]
    sheet.rules += [(x, 12 * floors[0] - 1, x, 12 * floors[-1] - 1) for x in walls]
    [table] = find_tables(sheet)
    return table.score


def test_lines_stacked_in_a_cell_are_unsure_unless_rules_part_the_rows():
    walls = (-3, 45, 105, 200)
    assert score(PORTS, (1, 2, 6), walls) < UNSURE
    assert score(PORTS, (1, 2, 4, 6), walls) == 1


def test_a_row_that_was_left_out_makes_the_table_unsure_and_a_note_does_not():
    rates = "Rate          2024     2023\n" + "Assumed       5.5%     6.0%\n" * 3
    assert score(rates) >= 0.9
    assert score(rates + "(a)           See the note on rates.") >= 0.9
    assert score(rates + "Reached in    2031     2030") < UNSURE

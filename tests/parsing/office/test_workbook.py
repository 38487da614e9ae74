from datetime import date

import openpyxl
import pytest

from groundkit_core.errors import DocumentError
from groundkit_core.parsing.document import Label
from groundkit_core.parsing.office import grid
from tests.parsing.office.files import content, read, saved, workbook


def sheet_of(book, name, *rows):
    sheet = book.add_worksheet(name)
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)
    return sheet


def test_values_are_as_the_sheet_shows_them():
    def fill(book):
        sheet = sheet_of(book, "Costs", ["Day", "Price", "Share", "Zip", "Paid", "Sum"])
        shown = [(date(2024, 3, 1), 14), (1234.5, '"$"#,##0.00'), (0.125, "0.0%"), (501, "00000"), (True, 0)]
        for column, (value, code) in enumerate(shown):
            sheet.write(1, column, value, book.add_format({"num_format": code}))
        sheet.write_formula(1, 5, "=0.1+0.2", None, 0.1 + 0.2)

    document = read(workbook(fill), "xlsx")
    assert (document.elements[0].label, document.elements[0].text) == (Label.SECTION_HEADER, "Costs")
    assert content(document)[1][1] == ["2024-03-01", "$1,234.50", "12.5%", "00501", "TRUE", "0.3"]


def test_dates_counted_from_1904():
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active.append([date(2024, 3, 1)])
    assert content(read(saved(book), "xlsx"))[1] == "2024-03-01"


def test_hidden_sheets_rows_columns_and_their_comments_stay_out():
    def fill(book):
        sheet = sheet_of(book, "Staff", ["Name", "Pay", "Desk"], ["Ana", 9, "A"], ["Gone", 8, "B"], ["Bo", 7, "C"])
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})
        sheet.write_comment("B2", "Raise due", {"author": "Eve"})
        sheet.write_comment("C2", "By the window", {"author": "Eve"})
        sheet_of(book, "Keys", ["secret"]).very_hidden()

    shown = read(workbook(fill), "xlsx")
    table = [["Name", "Desk"], ["Ana", "A"], ["Bo", "C"]]
    assert content(shown) == ["Staff", table, "Comment on C2 by Eve: By the window"]
    assert set(shown.notes) == {f"1 hidden {kind} left out" for kind in ("sheet", "row", "column", "comment")}
    everything = read(workbook(fill), "xlsx", include_hidden=True)
    assert content(everything)[1][2] == ["Gone", "8", "B"]
    assert (content(everything)[-2:], everything.notes) == (["Keys", "secret"], ())


def test_a_formula_that_was_never_calculated_is_noted_and_not_shown_as_zero():
    rows = [["Item", "Cost"], ["Tea", 2], ["Total", "=SUM(B2:B2)"]]
    without_result = openpyxl.Workbook()
    for row in rows:
        without_result.active.append(row)
    for data in (saved(without_result), workbook(lambda book: sheet_of(book, "S", *rows))):
        document = read(data, "xlsx")
        assert content(document)[1][2] == ["Total", ""]
        assert document.notes == ("1 formula without a saved result left empty",)


def test_merged_cells_text_boxes_and_charts():
    def fill(book):
        sheet = sheet_of(book, "S", [], ["City", "In", "Out"], ["Oslo", 1, 2], ["Rome", 3, 4])
        sheet.merge_range("B1:C1", "Flights")
        sheet.insert_textbox("F1", "Provisional")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"name": "=S!$B$2", "categories": "=S!$A$3:$A$4", "values": "=S!$B$3:$B$4"})
        sheet.insert_chart("F9", chart)

    document = read(workbook(fill), "xlsx")
    header = [(cell.text, cell.column_span) for cell in document.elements[1].cells if cell.header]
    assert header == [("Flights", 2), ("City", 1), ("In", 1), ("Out", 1)]
    assert content(document)[2:] == [[["", "In"], ["Oslo", "1"], ["Rome", "3"]], "Provisional"]


def test_a_cell_in_the_far_corner_costs_nothing():
    data = workbook(lambda book: sheet_of(book, "S", ["a", "b"], [1, 2]).write("XFD1048576", "stray"))
    assert content(read(data, "xlsx")) == ["S", [["a", "b"], ["1", "2"]], "stray"]


def test_too_many_cells_are_refused_by_naming_the_limit(monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 3)
    with pytest.raises(DocumentError, match="limit of 3 filled cells"):
        read(workbook(lambda book: sheet_of(book, "S", [1, 2], [3, 4])), "xlsx")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.office.number_formats import formatter

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 123456789012.0, "123456789012"),
        ("0.00", 2.675, "2.68"),
        ("0", -0.2, "0"),
        ("#,##0", -1234567.5, "-1,234,568"),
        ("#,##0;(#,##0)", -5, "(5)"),
        ('0.0,," M"', 12_340_000, "12.3 M"),
        ("#.##", 0.5, ".5"),
        ("0.0%", 0.1234, "12.3%"),
        ('0"%"', 12, "12%"),
        ("#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"),
        (ACCOUNTING, -1234.5, "$(1,234.50)"),
        (ACCOUNTING, 0, "$-"),
        ("[Red]0.0;[Blue]-0.0", -2, "-2.0"),
        ("[<=9999999]###-####;(###) ###-####", 2125551234, "(212) 555-1234"),
        ('[>=1000]0.0,"K";0', -12, "-12"),
        ("0.00E+00", 99999, "1.00E+05"),
        ("##0.0E+0", 0.01234, "12.3E-3"),
        ("# ?/?", 1.75, "1 3/4"),
        ("?/8", 0.25, "2/8"),
        ('"Yes";;"No"', 0, "No"),
        (";;;", 5, ""),
        ("dd/mm/yyyy hh:mm", 45352.5, "01/03/2024 12:00"),
        ("[$-409]dddd, mmmm d, yyyy;@", 45352, "Friday, March 1, 2024"),
        ('yyyy"年"m"月"d"日"', 45352, "2024年3月1日"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("h:mm AM/PM", 0.75, "6:00 PM"),
        ("[h]:mm", 1.5, "36:00"),
        ("mm:ss.00", 61.25 / 86400, "01:01.25"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
        ("yyyy-mm-dd", -3, "-3"),
        ("0.00 EUR", 3, "3.00 EUR"),
    ],
)
def test_a_number_is_shown_as_a_spreadsheet_shows_it(code, value, shown):
    assert formatter(code)(value) == shown


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text('0#?.,%;"\\_*[]$<=>1Ee+-/ ymdhsa@', max_size=12), st.floats())
def test_no_code_and_no_number_fails(code, value):
    assert isinstance(formatter(code)(value), str)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**14), 10**14))
def test_whole_cents_are_exact(cents):
    assert formatter("#,##0.00")(cents / 100) == f"{cents / 100:,.2f}"

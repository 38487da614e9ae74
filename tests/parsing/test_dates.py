import datetime

import pytest

from groundkit_core.parsing.dates import iso_date


@pytest.mark.parametrize(
    "value",
    [
        datetime.date(2024, 3, 15),
        datetime.datetime(2024, 3, 15, 23, 30, tzinfo=datetime.UTC),
        *("2024-03-15", "2024-03-15T23:30:00-08:00", "2024/3/15", "20240315", "D:20240315120000+01'00'"),
        *("15/03/2024", "03/15/2024", "15.3.2024", "15-Mar-2024", "March 15th, 2024", "Friday, 15 March 2024"),
        *("Fri, 15 Mar 2024 10:00:00 +0000", "15. März 2024", "15 de marzo de 2024", "2024年3月15日"),
    ],
)
def test_spellings_of_one_day(value):
    assert iso_date(value) == "2024-03-15"


@pytest.mark.parametrize(
    ("value", "certain"),
    [("01/02/2024", "2024"), ("02/02/2024", "2024-02-02"), ("Nov 2025", "2025-11"), (2025, "2025")],
)
def test_only_what_is_certain_is_given(value, certain):
    assert iso_date(value) == certain


@pytest.mark.parametrize(
    "value", [None, True, "", "soon", "2024-02-30", "13/13/2024", "1970-01-01", "0001-01-01", "01/02/24", "Room 2024"]
)
def test_what_is_no_date(value):
    assert iso_date(value) is None

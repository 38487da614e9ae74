import csv
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsing.office.files import content, read

TABLE = [["Name", "Größe", "Note"], ["Müller, Jörg", "1,85", "two\nlines"], ["Bäcker", "1,70", 'says "grüß dich"']]


def written(rows, **dialect):
    buffer = StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_delimiter_and_encoding(delimiter, encoding):
    assert content(read(written(TABLE, delimiter=delimiter).encode(encoding), "csv")) == [TABLE]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sep=^\na^b\n1,5^2", [[["a", "b"], ["1,5", "2"]]]),
        ("Sales, by city\n\na;b\n1;2\n3;4", ["Sales, by city", [["a", "b"], ["1", "2"], ["3", "4"]]]),
        ("Sales, by city\na,b,c\n1,2,3\n4,5,6", ["Sales by city", [["a", "b", "c"], ["1", "2", "3"], ["4", "5", "6"]]]),
        ("Run:,7,,\na,b,c,d\n1,2,3,4", ["Run: 7", [["a", "b", "c", "d"], ["1", "2", "3", "4"]]]),
        ("a,b\n\nx,y\n,\nz,w\nu,v\n", [[["a", "b"], ["x", "y"], ["z", "w"], ["u", "v"]]]),
        ("a,b\n1\n2,3,4", [[["a", "b", ""], ["1", "", ""], ["2", "3", "4"]]]),
        ("price\n1,5\n2,25", [[["price"], ["1,5"], ["2,25"]]]),
        ("city\nOslo\nRome, Italy\nBern\nRiga", [[["city"], ["Oslo"], ["Rome, Italy"], ["Bern"], ["Riga"]]]),
        ('a,b\n"open,1\nx,2', [[["a", "b"], ['"open', "1"], ["x", "2"]]]),
        ("\n,,\n", []),
    ],
)
def test_files_as_people_save_them(text, expected):
    assert content(read(text.encode(), "csv")) == expected


def test_a_cell_may_be_longer_than_python_s_default_limit():
    assert content(read(b"a,b\n1," + b"x" * 200_000, "csv"))[0][1][1] == "x" * 200_000


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('ab1,;|"\n', max_size=6).map("<{}>".format), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_writes_is_read_back(records, delimiter):
    table = [["one", "two", "three"], *records]
    assert content(read(written(table, delimiter=delimiter).encode(), "csv")) == [table]

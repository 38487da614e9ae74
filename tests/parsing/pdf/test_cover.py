import pytest

from tests.parsing.pdf.printing import printed, prose, read, write


def cover(*lines):
    def draw(canvas):
        for index, (text, size) in enumerate(lines):
            write(canvas, text, y=120 + 50 * index, size=size, font="Helvetica-Bold")

    return draw


REPORT = [("OFFICE OF THE REGISTRAR", 20), ("Annual Report", 14), ("For the year ended 31 March 2024", 10)]


def test_a_report_says_whose_it_is_what_it_is_and_when():
    data = printed(cover(*REPORT, ("Forth Ports Limited", 16), ("A small company", 18)), prose, title="FPL_AR_v3")
    assert read(data).title == "Forth Ports Limited Annual Report, year ended 31 March 2024"


def test_an_owner_shown_only_as_a_logo_is_found_in_the_text():
    def page(canvas):
        write(
            canvas, "Shares in Forth Ports Limited rose, and the Company grew. We at Forth Ports Limited agree.", y=300
        )

    assert read(printed(cover(*REPORT), page)).title.startswith("Forth Ports Limited Annual Report")


@pytest.mark.parametrize(
    "declared", ["", "untitled", "0000004962-23-000006", "Microsoft Word - d3.doc", "TT_final FY24"]
)
def test_a_working_name_gives_way_to_the_headline(declared):
    data = printed(cover(("ACME", 30), ("Tides of the Northern Estuary", 22), ("A. Writer", 12)), prose, title=declared)
    assert read(data).title == "Tides of the Northern Estuary"


def test_a_declared_title_in_words_is_believed():
    assert read(printed(cover(("Foreword", 20)), title="Tide Tables for 2024")).title == "Tide Tables for 2024"

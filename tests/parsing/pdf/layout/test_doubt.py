from groundkit_core.parsing.confidence import UNSURE
from groundkit_core.parsing.pdf.layout import lay_out
from tests.parsing.pdf.printing import OTHER_PROSE, PROSE, lines, sheet

BODY = lines(f"{PROSE} {OTHER_PROSE} " * 2, y=300)


def score(*parts):
    return lay_out([sheet(*parts, BODY)]).pages[0].layout_score


def test_a_heading_costs_more_the_less_it_stands_out_or_if_it_wraps():
    plain = score(lines("Harbour dues", y=270, size=16, bold=True))
    faint = score(lines("Harbour dues", y=270, bold=True))
    wrapped = score(lines("Harbour dues\nand how they are set", y=250, size=16, bold=True))
    assert score() == 1 > plain > 0.95 > faint > wrapped > UNSURE


def test_a_table_s_caption_without_a_table_is_unsure():
    assert score(lines("Table 1: Ships by port", y=270)) < UNSURE < score(lines("Figure 1: Ships by port", y=270))


def test_scattered_scraps_lower_the_score():
    scraps = [lines(f"label {n}", 60 + 97 * n % 400, 90 + 16 * n) for n in range(10)]
    assert score(*scraps) < 0.95

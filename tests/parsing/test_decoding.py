import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.parsing.decoding import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "Grüße aus Köln, 東京\n") for encoding in UNICODE),
        ("cp1252", "The price is £5 – that’s “cheap”."),
        ("cp1252", "name;city\nMüller;Köln\n"),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy."),
        ("cp1251", "Привет, это отчёт о продажах за год."),
        ("cp932", "名前,都市\n田中,東京\n"),
        ("gbk", "这是公司的年度销售报告。"),
        ("big5", "這是公司的年度銷售報告。"),
        ("cp949", "이것은 연간 판매 보고서입니다."),
        ("mac-roman", "Le café est fermé à cause de la fête."),
    ],
)
def test_short_text_is_read_as_it_was_saved(encoding, text):
    assert decode(text.encode(encoding)) == text


def test_the_only_accent_may_come_late():
    text = "plain words " * 30_000 + "café"
    assert decode(text.encode()) == text


def test_line_endings_are_unified():
    assert decode(b"a\r\nb\rc\n") == "a\nb\nc\n"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.binary())
def test_any_bytes_give_text(data):
    assert "\r" not in decode(data)

import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.embedding import tokens
from groundkit_core.embedding.tokens import Counting, load_budget

PARTS = (
    *" \n\r\t\xa0\x1c\x85\u3000.'|é日1",
    "  ",
    "\n\n",
    "word",
    "'s",
    "'LL",
    "2024",
    "->",
    "<|endoftext|>",
    "x" * 120,
)


def reference(text):
    return len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text))


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join) | st.text())
def test_counting_word_by_word_agrees_with_tiktoken(text):
    assert load_budget(Counting(None, 256)).count(text) == reference(text)


def test_counts_stay_exact_when_known_words_are_forgotten(monkeypatch):
    monkeypatch.setattr(tokens, "_MOST_WORDS", 3)
    text = " ".join(f"row{number}\ncell{number % 7}" for number in range(200))
    assert load_budget(Counting(None, 256)).count(text) == reference(text)

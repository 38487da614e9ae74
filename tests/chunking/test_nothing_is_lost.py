import dataclasses
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundkit_core.chunking import chunker
from groundkit_core.chunking.budget import Budget, EmbeddingTooLong
from groundkit_core.chunking.coverage import missing_text
from groundkit_core.errors import SetupError
from groundkit_core.parsing.document import FURNITURE, Cell, Element, Label
from tests.chunking.documents import chunks_of, document, heading, table, text
from tests.writing import prose

AWKWARD = [
    " ",
    "\n",
    "\n\n",
    "\t",
    "\r\n",
    ". ",
    ", ",
    "。",
    "|",
    "\\",
    "<|endoftext|>",
    "[SEP]",
    "é",
    "\u0301",
    "👩‍👩‍👧",
    "A",
]
fragments = st.one_of(st.text(max_size=12), st.sampled_from(AWKWARD), st.integers(0, 9).map(lambda n: prose(n, 1)))
texts = st.lists(st.tuples(fragments, st.sampled_from([1, 1, 1, 7, 60])), max_size=4).map(
    lambda parts: "".join(fragment * times for fragment, times in parts)
)
small = st.integers(0, 3)
cells = st.builds(Cell, texts, small, small, st.integers(1, 3), st.integers(1, 2), st.booleans())
details = {"page": st.none() | st.integers(1, 3), "continues": st.booleans()}
elements = st.one_of(
    st.builds(Element, st.sampled_from(Label), texts, small, st.sampled_from(["", "1."]), **details),
    st.builds(Element, st.just(Label.TABLE), cells=st.lists(cells, max_size=8).map(tuple), **details),
)


def characters(parts):
    return Counter(character for part in parts for character in part if not character.isspace())


def assert_whole_and_within_the_limit(given_elements, chunks, budget):
    """Counts characters, so as not to lean on the coverage check that the chunker runs itself."""
    kept = [element for element in given_elements if element.label not in FURNITURE]
    wanted = characters(part.text for element in kept for part in (element, *element.cells))
    assert not wanted - characters(chunk.text[chunk.repeated :] for chunk in chunks)
    for chunk in chunks:
        assert chunk.text.strip()
        assert chunk.tokens == budget.count(chunk.enriched) + budget.overhead <= budget.limit


@settings(max_examples=150)
@given(st.lists(elements, max_size=8), texts, st.sampled_from([32, 64, 256]))
def test_any_document_is_kept_whole_within_the_limit(budget_of, drawn, title, limit):
    budget = budget_of(limit)
    assert_whole_and_within_the_limit(drawn, chunks_of(drawn, budget, title=title), budget)


SHAPES = {
    "one endless line": [text("and so on " * 20_000)],
    "one endless word": [text("x" * 100_000)],
    "no spaces": [text("東京大学の研究者が新しい方法を発見した" * 2000)],
    "only accents": [text("e" + "\u0301" * 5000)],
    "end of text": [text("before <|endoftext|> after " * 500)],
    "a heading past the limit": [heading(prose(1, 500)), text("The text below it.")],
    "a huge cell": [table([["Name", "Story"], ["Oslo", prose(2, 500)]])],
    "a huge header cell": [table([[prose(3, 200), "B"], ["1", "2"]])],
    "a huge caption": [Element(Label.CAPTION, prose(4, 200)), table([["A"], ["1"]])],
    "a table with text of its own": [dataclasses.replace(table([["A"], ["1"]]), text="Zq")],
    "endless white space": [Element(Label.CODE, f"a{' ' * 50_000}b\n{chr(9) * 50_000}c")],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shapes(budget, shape):
    chunks = chunks_of(SHAPES[shape], budget)
    assert_whole_and_within_the_limit(SHAPES[shape], chunks, budget)
    assert all(len(name) < 400 for chunk in chunks for name in chunk.section)


def test_only_splits_inside_a_sentence_count_as_forced(budget):
    assert chunker.chunk_document(document([text(prose(1, 100))]), budget).forced_splits == 0
    endless = chunker.chunk_document(document([text("and so on " * 1000)]), budget)
    assert endless.forced_splits == len(endless.chunks) - 1 > 0


def test_a_forced_split_leaves_a_vowel_sign_with_its_letter(budget):
    assert {chunk.text[0] for chunk in chunks_of([text("कि" * 1500 + "क" + "कि" * 1500)], budget)} == {"क"}


def test_a_table_of_200_000_rows_takes_linear_time():
    budget = Budget(lambda text: len(text) // 4, 256)

    def seconds_a_row(count):
        rows = table([["Name", "Amount"], *([f"Item {n}", str(n % 97)] for n in range(count))])
        start = time.process_time()
        chunks = chunks_of([rows], budget)
        elapsed = time.process_time() - start
        assert sum(chunk.text.count("Item") for chunk in chunks) == count
        return elapsed / count

    assert seconds_a_row(200_000) < 4 * seconds_a_row(10_000)


def test_input_past_the_limit_is_refused_and_never_cut(budget):
    with pytest.raises(EmbeddingTooLong):
        budget.validate("word " * 300)


def test_the_coverage_check_names_what_is_missing(budget):
    given_elements = [text(prose(1)), table([["Name"], ["Oslo"]])]
    chunks = chunks_of(given_elements, budget)
    assert missing_text(given_elements, chunks) == []
    damaged = [dataclasses.replace(chunk, text=chunk.text.replace("Oslo", "Osl")) for chunk in chunks]
    assert missing_text(given_elements, damaged) == ["Oslo"]


def test_a_chunker_that_loses_text_stops_the_run(budget, monkeypatch):
    pack = chunker.pack
    monkeypatch.setattr(chunker, "pack", lambda *arguments: list(pack(*arguments))[1:])
    with pytest.raises(SetupError, match="would lose"):
        chunks_of([text(prose(1, 40))], budget)

import dataclasses
import functools
import random

import pytest

from groundkit_core.chunking.sketch import resemblance, sketch
from tests.chunking.documents import chunks_of, heading, table, text
from tests.writing import prose

PARAGRAPHS = [text(prose(seed, 1 + seed * 7 % 12)) for seed in range(45)]
LAYOUTS = {
    "sections": [part for at in range(0, 45, 5) for part in (heading(f"Part {at}"), *PARAGRAPHS[at : at + 5])],
    "no headings": PARAGRAPHS,
    "one paragraph": [text(prose(0, 200))],
}


def changed(before, after):
    return len({chunk.enriched for chunk in after} - {chunk.enriched for chunk in before})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_inserted_sentence_changes_at_most_three_chunks(budget, layout):
    budget = dataclasses.replace(budget, count=functools.cache(budget.count))
    elements, draw = LAYOUTS[layout], random.Random(0)
    before = chunks_of(elements, budget)
    assert len(before) > 20
    for edit in range(60):
        at = draw.choice([at for at, element in enumerate(elements) if element.text.endswith(".")])
        sentences = elements[at].text.replace(". ", ".\n").split("\n")
        sentences.insert(draw.randint(0, len(sentences)), prose(f"edit {edit}", 1))
        after = chunks_of([*elements[:at], text(" ".join(sentences)), *elements[at + 1 :]], budget)
        assert 1 <= changed(before, after) <= 3


def test_a_new_first_row_leaves_most_of_a_table_of_similar_rows_alone(budget):
    names, *rows = [["Time", "Event"], *(["2025-11-03 12:00:00 UTC server", f"job {n}"] for n in range(400))]
    before = chunks_of([table([names, *rows[1:]])], budget)
    assert len(before) > 30
    assert changed(before, chunks_of([table([names, *rows])], budget)) <= 3


def test_sketches_tell_a_revision_from_another_document():
    paragraphs = [prose(seed) for seed in range(40)]
    assert resemblance(sketch(paragraphs), sketch([*paragraphs[:-1], prose("new")])) > 0.85
    assert resemblance(sketch(paragraphs), sketch(prose(seed) for seed in range(40, 80))) < 0.1


def test_a_sketch_does_not_depend_on_where_a_long_text_is_cut():
    words = " ".join(prose(seed) for seed in range(3)).split()[:150]
    padded = [word.ljust(40_000) for word in words]
    assert sketch(padded) == sketch([" ".join(words)]) != sketch([" ".join(words[:100])])

"""The chunker's CPU time on a folder, and how many chunks change when one sentence is inserted.

    uv run python benchmarks/chunking.py FOLDER [--edits 600]

Edits go to random sentence boundaries in the paragraphs of the longer documents, with and without their headings.
"""

import argparse
import dataclasses
import functools
import random
import re
import time
from collections import Counter
from pathlib import Path

from groundkit_core import IngestionPipeline
from groundkit_core.chunking.budget import Budget
from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.embedding.embedder import chunk_counting, open_embedder
from groundkit_core.embedding.tokens import load_budget
from groundkit_core.parsing.document import HEADINGS, Label, ParsedDocument

LONG = 8000
"""Characters in paragraphs."""


def paragraph_lengths(document: ParsedDocument) -> list[int]:
    return [len(element.text) if element.label is Label.TEXT else 0 for element in document.elements]


def without_headings(document: ParsedDocument) -> ParsedDocument:
    return dataclasses.replace(document, elements=tuple(e for e in document.elements if e.label not in HEADINGS))


def edited(document: ParsedDocument, draw: random.Random) -> ParsedDocument:
    elements = list(document.elements)
    (at,) = draw.choices(range(len(elements)), paragraph_lengths(document))
    sentences = re.split(r"(?<=\.) (?=[A-Z])", elements[at].text)
    words = draw.choices(re.findall(r"[^\W\d]+", elements[at].text) or ["word"], k=draw.randint(6, 25))
    sentences.insert(draw.randint(0, len(sentences)), " ".join(words).capitalize() + ".")
    elements[at] = dataclasses.replace(elements[at], text=" ".join(sentences))
    return dataclasses.replace(document, elements=tuple(elements))


def changes(documents: list[ParsedDocument], budget: Budget, edits: int) -> Counter[int]:
    """How many edits needed each number of new embeddings."""

    def texts(document: ParsedDocument) -> set[str]:
        return {chunk.enriched for chunk in chunk_document(document, budget).chunks}

    draw, originals = random.Random(0), [(document, texts(document)) for document in documents]
    return Counter(len(texts(edited(each, draw)) - before) for each, before in draw.choices(originals, k=edits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--edits", type=int, default=600)
    arguments = parser.parse_args()
    pipeline = IngestionPipeline()
    documents = [found.document for found in pipeline.stream(arguments.folder, chunk=False) if found.document]
    budget = load_budget(chunk_counting(open_embedder(pipeline.settings), pipeline.settings))
    start = time.process_time()
    results = [chunk_document(document, budget) for document in documents]
    seconds = time.process_time() - start
    chunks, forced = sum(len(each.chunks) for each in results), sum(each.forced_splits for each in results)
    print(f"{len(documents):,} documents, {chunks:,} chunks, {forced:,} forced splits, {seconds:.2f} CPU seconds")
    if long := [document for document in documents if sum(paragraph_lengths(document)) > LONG]:
        budget = dataclasses.replace(budget, count=functools.cache(budget.count))
        for name, variants in (("with", long), ("without", list(map(without_headings, long)))):
            counts = dict(sorted(changes(variants, budget, arguments.edits).items()))
            print(f"{len(long)} long documents {name} headings, edits by the chunks that they changed: {counts}")


if __name__ == "__main__":
    main()

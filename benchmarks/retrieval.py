"""Recall on a corpus with the default settings, and with one choice undone at a time.

    uv run python benchmarks/retrieval.py CORPUS COLLECTION SCORER [--only ranking|chunking] [--embed]

CORPUS holds `docs` and `questions.jsonl`, and is ingested into COLLECTION, where its vectors are kept for next time.
SCORER is the corpora's `score_retrieval.py`. Choices of ranking are measured on that collection. A choice of chunking
needs an index of its own, which is searched by keyword alone unless `--embed` pays for its vectors.
"""

import argparse
import dataclasses
import itertools
import runpy
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import msgspec
import numpy as np
import polars as pl

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.chunking.chunk import Chunk, chunk_ids
from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.parquet import chunk_frame
from groundkit_core.collection.served import document_id
from groundkit_core.embedding.binding import Binding
from groundkit_core.embedding.embedder import Embedder, chunk_counting, open_embedder
from groundkit_core.embedding.tokens import load_budget
from groundkit_core.gates.admission import admit
from groundkit_core.parsing.document import FURNITURE, Element, Label, ParsedDocument
from groundkit_core.retrieval import candidates, fusion, keyword_query
from groundkit_core.retrieval.query import query_vector
from groundkit_core.sinks.lance import LanceSink
from groundkit_core.sinks.sink import Cursor

RESULTS = 20
RANKING: dict[str, list[tuple[object, str]]] = {
    "the path": [(keyword_query, "NAME_WEIGHT_A_WORD"), (candidates, "NAMED_DOCUMENTS")],
    "the best sentence and phrases": [(fusion, "SENTENCE_WEIGHT"), (fusion, "PHRASE_WEIGHT")],
    "the opening": [(fusion, "OPENING_WEIGHT")],
    "the spread over pages": [(fusion, "SAME_PAGE_PENALTY")],
}
"""The constants that switch each choice off when they are 0."""

Chunker = Callable[[ParsedDocument], Sequence[Chunk]]


class Exam:
    def __init__(self, questions: Path, scorer: Path, embedder: Embedder) -> None:
        self._scorer = runpy.run_path(str(scorer))
        self._questions = self._scorer["read_lines"](questions)
        self._vectors = [query_vector(embedder, question["question"]) for question in self._questions]

    def report(self, name: str, collection: Path, mode: str = "hybrid") -> None:
        """Prints a row of the table: recall on all questions, then on each half of them."""
        searcher, found = Searcher(collection), []
        for question, vector in zip(self._questions, self._vectors, strict=True):
            words = None if mode == "dense" else question["question"]
            hits = searcher.search_by(words, None if mode == "keyword" else vector, RESULTS)
            found.append(self._scorer["is_found"](question, msgspec.to_builtins(hits)))
        half = len(found) // 2
        shares = (f"{sum(part) / len(part):.3f}" for part in (found, found[:half], found[half:]))
        print(f"| {name} | {mode} | {' | '.join(shares)} |", flush=True)


def words_of(element: Element) -> str:
    cells = sorted(element.cells, key=lambda cell: (cell.row, cell.column))
    return " ".join(" ".join([element.text, *(cell.text for cell in cells)]).split())


def tables_as_text(document: ParsedDocument) -> ParsedDocument:
    flat = (Element(Label.TEXT, words_of(each), page=each.page) if each.cells else each for each in document.elements)
    return dataclasses.replace(document, elements=tuple(flat))


def pages_as_text(document: ParsedDocument) -> ParsedDocument:
    body = (element for element in document.elements if element.label not in FURNITURE)
    pages = itertools.groupby(body, key=lambda element: element.page)
    flat = (Element(Label.TEXT, " ".join(map(words_of, elements)), page=page) for page, elements in pages)
    return dataclasses.replace(document, elements=tuple(flat))


def chunkers(chunk: Chunker) -> dict[str, Chunker]:
    return {
        "the header": lambda document: [dataclasses.replace(each, header="", section=()) for each in chunk(document)],
        "tables": lambda document: chunk(tables_as_text(document)),
        "structure": lambda document: chunk(pages_as_text(document)),
    }


def rows(source: str, path: str, chunks: Sequence[Chunk]) -> pl.DataFrame:
    lines = [{"ordinal": ordinal, **msgspec.to_builtins(chunk)} for ordinal, chunk in enumerate(chunks)]
    same: dict[str, Any] = {"document": document_id(source, path), "source_name": source, "source": path}
    same |= {"title": "", "date": "", "metadata": "{}"}
    return (
        chunk_frame([msgspec.json.Encoder().encode_lines(lines)])
        .drop("key")
        .with_columns(
            id=pl.Series(chunk_ids(source, path, (chunk.text for chunk in chunks))),
            labels=pl.lit([], pl.List(pl.String)),
            **{name: pl.lit(value) for name, value in same.items()},
        )
    )


def index(folder: Folder, chunked: dict[tuple[str, str], Sequence[Chunk]], embedder: Embedder | None) -> None:
    frame = pl.concat(rows(*document, chunks) for document, chunks in chunked.items() if chunks)
    texts = [chunk.enriched for chunks in chunked.values() for chunk in chunks]
    vectors = embedder.embed(texts) if embedder else np.ones((len(texts), 1), np.float32)
    cursor = Cursor(1, "benchmark", "benchmark", vectors.shape[1])
    sink = LanceSink(folder, Binding(cursor.model, cursor.dimensions), folder.remember({}).language)
    sink.stage(cursor)
    sink.replace("staged", frame["document"].unique().to_list(), frame.with_columns(vector=pl.Series(vectors)), cursor)
    sink.switch()


def documents(indexer: Indexer) -> Iterator[tuple[tuple[str, str], ParsedDocument]]:
    catalog = Catalog(indexer.collection)
    for record in catalog.documents():
        if parsed := catalog.parsed(record.source_name, record.source):
            yield (
                (record.source_name, record.source),
                admit(parsed, indexer.settings.hold_below).admitted,
            )


def measure_ranking(exam: Exam, collection: Path) -> None:
    for name, constants in RANKING.items():
        for module, constant in constants:
            patch.object(module, constant, 0).start()
        exam.report(f"without {name}", collection)
        patch.stopall()


def measure_chunking(exam: Exam, indexer: Indexer, embedder: Embedder, embed: bool) -> None:
    budget, parsed = load_budget(chunk_counting(embedder, indexer.settings)), dict(documents(indexer))
    for name, chunker in chunkers(lambda document: chunk_document(document, budget).chunks).items():
        with tempfile.TemporaryDirectory() as scratch:
            index(Folder(scratch), {key: chunker(each) for key, each in parsed.items()}, embedder if embed else None)
            for mode in ("keyword", "hybrid") if embed else ("keyword",):
                exam.report(f"without {name}", Path(scratch), mode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("corpus", "collection", "scorer"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=("ranking", "chunking"))
    parser.add_argument("--embed", action="store_true")
    arguments = parser.parse_args()
    indexer = Indexer(arguments.collection)
    indexer.sync(arguments.corpus / "docs")
    embedder = open_embedder(indexer.settings)
    exam = Exam(arguments.corpus / "questions.jsonl", arguments.scorer, embedder)
    print("| Variant | Mode | Recall | First half | Second half |\n|---|---|---|---|---|")
    for mode in ("hybrid", "keyword", "dense"):
        exam.report("defaults", indexer.collection, mode)
    if arguments.only != "chunking":
        measure_ranking(exam, indexer.collection)
    if arguments.only != "ranking":
        measure_chunking(exam, indexer, embedder, arguments.embed)


if __name__ == "__main__":
    main()

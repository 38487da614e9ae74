"""Time warm hybrid search on a synthetic collection, and compare the approximate index with an exact search.

    uv run python benchmarks/search_latency.py FOLDER [--chunks 1000000]

The collection is built once, through the real sink, and reused while its size is the same. Embedding is not timed.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.parquet import CHUNK_COLUMNS
from groundkit_core.embedding.binding import Binding
from groundkit_core.fingerprint import fingerprint
from groundkit_core.retrieval.filters import Filters
from groundkit_core.retrieval.search import Searcher
from groundkit_core.sinks.index import live_table
from groundkit_core.sinks.lance import LanceSink
from groundkit_core.sinks.sink import Cursor
from groundkit_core.sinks.state import read_state

DIMENSIONS = 384
BINDING = Binding("synthetic", DIMENSIONS)
TOPICS = 2000
VOCABULARY = 200_000
CHUNKS_A_DOCUMENT = 50
CHUNKS_A_WRITE = 50_000
SENTENCES, WORDS_A_SENTENCE = 6, 17
TOPICAL_SHARE = 0.25
STOP_WORDS = "the of and in to a is for with that was are as by from on be this or at".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
SHARES = {"common": 0.1, "topic": 0.25, "document": 0.25, "chunk": 0.4}
"""Of a vector's squared length. Two chunks then have a cosine of 0.1, or 0.35 within a topic, or 0.6 in a document."""

Numbers = npt.NDArray[np.int64]
Vectors = npt.NDArray[np.float32]


class World:
    """Topics, each with words of its own and a direction. Words follow Zipf's law, and variance a power law."""

    def __init__(self) -> None:
        self.draw = np.random.default_rng(0)
        made = ("".join(self.draw.choice(SYLLABLES, 2 + (rank > 2000) + rank % 2)) for rank in range(VOCABULARY))
        self._words = pl.Series([*STOP_WORDS, *made][:VOCABULARY])
        self._spread = (np.arange(DIMENSIONS, dtype=np.float32) + 10) ** -0.5
        self._turn = np.linalg.qr(self.draw.standard_normal((DIMENSIONS, DIMENSIONS)))[0].astype(np.float32)
        self._common, self._topics = self.part("common", 1), self.part("topic", TOPICS)
        self._topic_words = self.draw.integers(500, VOCABULARY, (TOPICS, 300))

    def part(self, kind: str, count: int) -> Vectors:
        directions = self.draw.standard_normal((count, DIMENSIONS), dtype=np.float32) * self._spread
        return unit(directions) @ self._turn * np.float32(SHARES[kind] ** 0.5)

    def documents(self, count: int) -> tuple[Numbers, Vectors]:
        topics = self.draw.integers(TOPICS, size=count)
        return topics, self._common + self._topics[topics] + self.part("document", count)

    def phrases(self, topics: Numbers, length: int) -> pl.Series:
        shape = (len(topics), length)
        topical = self._topic_words[topics[:, None], self._zipf(self._topic_words.shape[1], shape)]
        ranks = np.where(self.draw.random(shape) < TOPICAL_SHARE, topical, self._zipf(VOCABULARY, shape))
        return self._words.gather(ranks.ravel()).reshape(shape).arr.join(" ")

    def _zipf(self, size: int, shape: tuple[int, int]) -> Numbers:
        return (size ** self.draw.random(shape)).astype(np.int64) - 1


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def rows(world: World, start: int, count: int) -> pl.DataFrame:
    """Chunks with the columns that publishing gives a sink."""
    numbers = np.arange(count)
    owners = numbers // CHUNKS_A_DOCUMENT
    topics, centres = world.documents(owners[-1] + 1)
    titles = world.phrases(topics, 4)
    sentences = [world.phrases(topics[owners], WORDS_A_SENTENCE) for _ in range(SENTENCES)]
    documents = pl.Series([fingerprint(start, owner) for owner in range(len(topics))])
    frame = pl.DataFrame(
        {
            "id": [fingerprint("chunk", start + number) for number in range(count)],
            "document": documents.gather(owners),
            "title": titles.gather(owners),
            "ordinal": numbers % CHUNKS_A_DOCUMENT,
            "heading": world.phrases(topics[owners], 3),
            "text": pl.select(pl.concat_str(sentences, separator=". The ") + ".").to_series(),
            "vector": unit(centres[owners] + world.part("chunk", count)),
        }
    ).with_columns(
        source=pl.format("{}/{}.pdf", pl.col("document").str.head(1), pl.col("title").str.replace_all(" ", "-")),
        source_name=pl.lit("synthetic"),
        header=pl.format("[Source: {} (2025-11)] [Section: {}]", "title", "heading"),
        section=pl.concat_list("heading"),
        pages=pl.concat_list(pl.col("ordinal") // 4 + 1),
        date=pl.lit("2025-11"),
        metadata=pl.lit("{}"),
        labels=pl.concat_list(pl.col("document").str.head(1)),
    )
    rest = {"vector_key": "", "tokens": 150, "boxes": [], "kinds": ["text"], "generated": False, "repeated": 0}
    types = {name: kind for name, kind in CHUNK_COLUMNS.items() if name != "key"}
    return frame.drop("heading").with_columns(
        (pl.col(name) if name in frame else pl.lit(rest.get(name))).cast(kind).alias(name)
        for name, kind in types.items()
    )


def cursor(revision: int) -> Cursor:
    return Cursor(revision, "synthetic", BINDING.model, DIMENSIONS)


def build(folder: Folder, chunks: int) -> None:
    """The sink's cursor holds the number of chunks."""
    state = read_state(folder)
    if state and state.binding != BINDING:
        raise SystemExit(f"{folder.path} holds a real collection; name another folder.")
    if state and state.revision == chunks:
        return
    folder.remember({})
    world, sink = World(), LanceSink(folder, BINDING, "english")
    sink.stage(cursor(0))
    for start in range(0, chunks, CHUNKS_A_WRITE):
        made = rows(world, start, min(CHUNKS_A_WRITE, chunks - start))
        sink.replace("staged", made["document"].unique().to_list(), made, cursor(start + len(made)))
    sink.switch()


def questions(folder: Folder, count: int) -> Iterator[tuple[str, Vectors]]:
    """Each is about one chunk: 4 to 20 of its words, and a vector at a cosine of about 0.65, as real questions have."""
    world, table = World(), live_table(folder)
    chosen = world.draw.choice(table.count_rows(), count, replace=False)
    for row in table.take_offsets(chosen.tolist()).select(["text", "vector"]).to_list():
        words = world.draw.choice(row["text"].split(), world.draw.integers(4, 21))
        yield " ".join(words), unit(np.array(row["vector"]) + 1.85 * world.part("chunk", 1)[0])


def recall(folder: Folder, searcher: Searcher, vectors: Vectors) -> float:
    """The share of the exact top ten that a dense search returns."""
    scores, ids = [], []
    for batch in live_table(folder).search().select(["id", "vector"]).limit(None).to_batches():
        scores.append(vectors @ batch["vector"].flatten().to_numpy().reshape(-1, DIMENSIONS).T)
        ids += batch["id"].to_pylist()
    kept = 0
    for vector, row in zip(vectors, np.concatenate(scores, axis=1), strict=True):
        exact = {ids[at] for at in np.argpartition(-row, 10)[:10]}
        kept += len(exact & {hit.id for hit in searcher.search_by(None, vector, 10)})
    return kept / (10 * len(vectors))


def milliseconds(searcher: Searcher, asked: list[tuple[str, Vectors]], filters: Filters) -> dict[str, float]:
    times = []
    for words, vector in asked:
        start = time.perf_counter()
        searcher.search_by(words, vector, 10, filters)
        times.append(1000 * (time.perf_counter() - start))
    return {f"p{share}": round(float(np.percentile(times, share)), 1) for share in (50, 95)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chunks", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=200, help="timed, after as many others to warm up")
    arguments = parser.parse_args()
    folder, count = Folder(arguments.folder), arguments.queries
    build(folder, arguments.chunks)
    searcher, asked = Searcher(folder.path), list(questions(folder, 2 * count))
    warming, timed = asked[::2], asked[1::2]
    milliseconds(searcher, warming, Filters())
    report = {
        "chunks": arguments.chunks,
        "hybrid_ms": milliseconds(searcher, timed, Filters()),
        "with_a_label_ms": milliseconds(searcher, warming[: count // 4], Filters(labels=["a"])),
        "with_a_path_ms": milliseconds(searcher, warming[: count // 4], Filters(paths=["a/"])),
        "with_a_path_to_most_ms": milliseconds(searcher, warming[: count // 10], Filters(paths=["*.pdf"])),
        "recall_at_10": recall(folder, searcher, np.stack([vector for _, vector in timed])),
        "load_average": round(os.getloadavg()[0], 1),
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()

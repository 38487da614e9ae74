"""Disk use and search time of the embedded index after many single-document updates, beside a fresh one's.

    uv run python -m benchmarks.index_upkeep [--chunks 5000] [--updates 1000]

Each update goes through the sink as a run's does.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import search_latency
from groundkit_core.collection.folder import Folder
from groundkit_core.retrieval.search import Searcher
from groundkit_core.sinks.index import live_table
from groundkit_core.sinks.lance import LanceSink
from groundkit_core.sinks.state import index_folder

WATCHED = 10
"""The last updates, after each of which searches are timed. They span a whole round of maintenance."""


def size(folder: Folder) -> int:
    return sum(file.stat().st_size for file in index_folder(folder).rglob("*") if file.is_file())


def updates(folder: Folder, count: int) -> Iterator[int]:
    """Gives a document new text, and yields how many updates are left."""
    world, table = search_latency.World(), live_table(folder)
    documents = sorted(set(table.search().select(["document"]).limit(None).to_arrow()["document"].to_pylist()))
    for number in range(count):
        document, sink = str(world.draw.choice(documents)), LanceSink(folder, search_latency.BINDING, "english")
        rows = search_latency.rows(world, (number + 1) << 32, search_latency.CHUNKS_A_DOCUMENT)
        sink.replace("live", [document], rows.with_columns(document=pl.lit(document)), search_latency.cursor(0))
        sink.maintain(thorough=False)
        yield count - number - 1


def search_ms(searcher: Searcher, asked: list[tuple[str, search_latency.Vectors]]) -> float:
    """The median of processor time, which other work on the machine changes little."""
    times = []
    for words, vector in asked:
        start = time.process_time()
        searcher.search_by(words, vector, 10)
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--chunks", type=int, default=5000)
    parser.add_argument("--updates", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Folder(Path(temporary, "collection"))
        search_latency.build(folder, arguments.chunks)
        searcher, asked = Searcher(folder.path), list(search_latency.questions(folder, 7))
        search_ms(searcher, asked)
        fresh_bytes, fresh_ms, sizes, times = size(folder), search_ms(searcher, asked * 3), [], []
        for left in updates(folder, arguments.updates):
            sizes.append(size(folder) / fresh_bytes)
            if left < WATCHED:
                times.append(search_ms(searcher, asked) / fresh_ms)
    report = {"fresh_megabytes": fresh_bytes / 1e6, "fresh_search_ms": fresh_ms}
    for name, ratios in (("disk", sizes), ("search", times)):
        report |= {f"{name}_ratio_median": statistics.median(ratios), f"{name}_ratio_worst": max(ratios)}
    print(json.dumps({name: round(value, 2) for name, value in report.items()}, indent=2))


if __name__ == "__main__":
    main()

"""The approximate index, on the latency benchmark's collection with the threshold lowered."""

import re
from collections import Counter

import numpy as np
import pytest

from benchmarks import search_latency
from groundkit_core import Filters, Searcher
from groundkit_core.collection.folder import Folder
from groundkit_core.retrieval import scope
from groundkit_core.sinks import index, lance


@pytest.fixture
def folder(workdir, monkeypatch):
    monkeypatch.setattr(lance, "APPROXIMATE_FROM", 1000)
    monkeypatch.setattr(search_latency, "VOCABULARY", 5000)
    search_latency.build(Folder(), 1000)
    return Folder()


def indices(folder):
    return {each.name: each for each in index.live_table(folder).list_indices()}


def test_the_approximate_index_finds_the_nearest_and_all_that_a_narrow_filter_admits(folder):
    assert "vectors_of_1000" in indices(folder)
    searcher, asked = Searcher(), list(search_latency.questions(folder, 20))
    assert search_latency.recall(folder, searcher, np.stack([vector for _, vector in asked])) >= 0.95
    path = searcher.search_by(*asked[0], 1)[0].source
    hits = searcher.search_by(None, -asked[0][1], 100, Filters(paths=[path]))
    assert [hit.source for hit in hits] == [path] * search_latency.CHUNKS_A_DOCUMENT


def test_a_filter_gives_the_same_results_however_it_is_applied(workdir, monkeypatch):
    """With exact vectors, and a word so rare that no tie is cut off."""
    monkeypatch.setattr(search_latency, "VOCABULARY", 5000)
    search_latency.build(Folder(), 1000)
    searcher, ((_, vector),) = Searcher(), search_latency.questions(Folder(), 1)
    near, far = (searcher.search_by(None, direction, 1)[0] for direction in (vector, -vector))
    other = next(hit for hit in searcher.search_by(None, -vector, 100) if hit.source != far.source)
    counts = Counter(re.findall(r"\w+", " ".join(index.live_table(Folder()).to_arrow()["text"].to_pylist())))
    rare = min(re.findall(r"\w+", far.text), key=counts.__getitem__)
    filters = [
        Filters(paths=[far.source, other.source]),
        Filters(paths=["*.pdf"], labels=[near.labels[0], far.labels[0]]),
        Filters(since="2025"),
        Filters(until="2000"),
    ]

    def results(rows_a_document):
        monkeypatch.setattr(scope, "_ROWS_A_DOCUMENT", rows_a_document)
        return [searcher.search_by(*query, 50, each) for query in ((None, vector), (rare, None)) for each in filters]

    by_document, afterwards, plainly = results(1), results(1000), results(1001)
    assert by_document == afterwards == plainly
    assert list(map(len, plainly[:4])) == [50, 50, 50, 0]
    assert all(far.id in {hit.id for hit in hits} for hits in plainly[4:7])


def test_new_chunks_are_indexed_and_growth_retrains(folder):
    sink, world = lance.LanceSink(folder, search_latency.BINDING, "english"), search_latency.World()
    for start, count, name in ((1000, 600, "vectors_of_1000"), (2000, 2000, "vectors_of_3600")):
        rows = search_latency.rows(world, start, count)
        sink.replace("live", rows["document"].unique().to_list(), rows, search_latency.cursor(start + count))
        sink.maintain(thorough=False)
        assert [found for found in indices(folder) if found.startswith("vectors")] == [name]
        assert not any(index.num_unindexed_rows for index in indices(folder).values())

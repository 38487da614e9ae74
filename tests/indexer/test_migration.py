import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.embedding.binding import BindingError
from tests.fake_openai import error
from tests.indexer.served import exported
from tests.writing import note, notes, write

LARGE = {"embedder": "openai:text-embedding-3-large"}


@pytest.fixture
def small(api, docs, monkeypatch):
    Indexer().sync(write(docs, notes(4) | {"puffin.md": note("Puffins", "Puffins nest in burrows.")}))
    monkeypatch.delenv("GROUNDKIT_EMBEDDER")
    api.take_billed()
    return docs


def best(searcher):
    return searcher.search("where do puffins nest", 1, "dense")[0].source


def test_it_resumes_follows_edits_and_searches_never_stop(small, api):
    searcher, is_over, answers = Searcher(), threading.Event(), []
    with pytest.raises(BindingError, match="groundkit migrate"):
        Indexer(**LARGE).sync()
    paused = Indexer(**LARGE, embed_price=1e6, run_budget=250).migrate()
    assert (paused.switched, 0 < paused.waiting < 5, Catalog().status().dimensions) == (False, True, 1536)
    Indexer().sync(write(small, {"later.md": note("Later")}))
    Indexer().collect_garbage()

    def search():
        while not is_over.wait(0.02):
            answers.append(best(searcher))

    with ThreadPoolExecutor() as threads:
        searching = threads.submit(search)
        try:
            done = Indexer(**LARGE).migrate()
        finally:
            is_over.set()
        searching.result()
    assert (done.switched, paused.chunks_embedded + done.chunks_embedded) == (True, 6)
    assert ({*answers, best(searcher)}, Catalog().status().dimensions, len(exported())) == ({"puffin.md"}, 3072, 6)
    assert (Indexer().sync().unchanged, Indexer().verify().problems) == (6, ())


def test_going_back_is_free_until_garbage_is_collected(small, groundkit):
    assert "Embedded 5 chunks" in groundkit("migrate", "--dimensions", 256).stdout
    assert Indexer(dimensions="").migrate().chunks_embedded == 0
    assert (Catalog().status().dimensions, best(Searcher())) == (1536, "puffin.md")
    Indexer().collect_garbage()
    assert Indexer(dimensions=256).migrate().chunks_embedded == 5


def test_a_served_document_that_the_new_model_refuses_blocks_the_switch(small, api):
    api.fault = lambda inputs: error(400) if "Puffins" in "".join(inputs) else None
    blocked = Indexer(**LARGE).migrate()
    assert (blocked.switched, blocked.waiting, "puffin.md is served now" in blocked.faults[0]) == (False, 1, True)
    api.fault = lambda inputs: None
    assert (Indexer(**LARGE).migrate().chunks_embedded, best(Searcher())) == (1, "puffin.md")

"""Searches beside the embedded index's rebuilds and compactions."""

import sys
from pathlib import Path

import pytest

from benchmarks import index_upkeep, search_latency
from groundkit_core import Indexer, Searcher
from groundkit_core.collection.folder import Folder
from groundkit_core.errors import SetupError
from groundkit_core.retrieval import snapshot
from groundkit_core.sinks import lance
from tests.fake_openai import vector_of
from tests.indexer.served import exported
from tests.sinks.test_contract import PUFFIN
from tests.writing import note, notes, write


@pytest.fixture
def searcher(api, docs, monkeypatch):
    Indexer().sync(write(docs, notes(2) | PUFFIN))
    monkeypatch.delenv("GROUNDKIT_EMBEDDER")
    return Searcher()


@pytest.mark.parametrize("upkeep", ["compaction", "rebuild"])
def test_a_search_whose_table_is_taken_away_starts_again(searcher, docs, monkeypatch, upkeep):
    take, takes = snapshot.take, []

    def interrupted(*arguments):
        takes.append(arguments)
        if len(takes) == 1 and upkeep == "rebuild":
            Indexer().forget([("docs", "note-00.md")])
        elif len(takes) == 1:
            Indexer().sync(write(docs, notes(3)))
            Indexer().collect_garbage()
        return take(*arguments)

    monkeypatch.setattr(snapshot, "take", interrupted)
    assert (searcher.search("puffins")[0].source, len(takes)) == ("puffin.md", 2)


def test_a_query_is_embedded_for_the_model_that_is_served(searcher, workdir, api):
    write(workdir, {"groundkit.toml": 'embedder = "openai:text-embedding-3-large"'})
    prepared = searcher.prepare("where do puffins nest", "dense")
    assert prepared(1)[0].source == "puffin.md"
    Indexer().migrate()
    api.take_billed()
    assert (prepared(1)[0].source, len(prepared(2)), api.billed) == ("puffin.md", 2, ["where do puffins nest"])
    with pytest.raises(SetupError, match="3072 dimensions"):
        searcher.search_by(None, vector_of("puffins", 1536), 1)


def test_a_writer_that_dies_in_the_middle_of_a_document_leaves_its_old_version(searcher, docs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lance, "_as_arrow", lambda rows: sys.exit())
        with pytest.raises(SystemExit):
            Indexer().sync(write(docs, {"puffin.md": note("Puffins", "Puffins eat sand eels.")}))
    assert "burrows" in searcher.search("puffins")[0].text
    assert Indexer().verify().problems == ("The index is behind.",)
    Indexer().sync()
    assert ("eels" in searcher.search("puffins")[0].text, len(exported())) == (True, 3)


def test_a_damaged_table_is_named_and_repaired(searcher):
    for file in Path(".groundkit/index").glob("*/data/*"):
        file.write_bytes(b"not what it was")
    with pytest.raises(SetupError, match="verify --repair"):
        searcher.search("puffins")
    assert (Indexer().verify(repair=True).problems, searcher.search("puffins")[0].source) == ((), "puffin.md")


def test_verify_raises_no_alarm_at_what_another_run_is_about_to_publish(searcher, docs):
    write(docs, notes(3))
    for stage in ("discover", "parse", "chunk", "embed"):
        getattr(Indexer(), stage)()
    with Folder().running("other"):
        assert Indexer().verify().problems == ()
    assert Indexer().verify().problems == ("The index is behind.",)


def test_updates_never_double_the_disk_use(workdir, monkeypatch):
    monkeypatch.setattr(search_latency, "VOCABULARY", 5000)
    search_latency.build(Folder(), 1000)
    fresh = index_upkeep.size(Folder())
    assert max(index_upkeep.size(Folder()) for _ in index_upkeep.updates(Folder(), 30)) < 2 * fresh

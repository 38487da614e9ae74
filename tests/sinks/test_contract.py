"""What every sink has to do."""

import shutil
from pathlib import Path

import pytest

from groundkit_core import Catalog, Indexer
from groundkit_core.collection import served
from groundkit_core.errors import SetupError
from groundkit_core.sinks.feed import Feed
from tests.fake_openai import vector_of
from tests.indexer.remains import SECRET, holders
from tests.sinks.stores import assert_holds
from tests.writing import note, notes, prose, write

PUFFIN = {"puffin.md": note("Puffins", "Puffins nest in burrows.")}


def long(seed, sections):
    return "\n".join(note(f"Part {number}", prose(f"{seed}{number}", 30)) for number in range(sections))


def assert_serves_the_collection(store, dimensions=1536):
    assert_holds(store.rows(), None, dimensions)
    assert (len(store.tables()), Catalog().status().index_is_current) == (1, True)


def test_it_follows_adds_edits_renames_and_deletes(store, docs):
    Indexer(sinks=store.sinks).sync(write(docs, notes(2) | PUFFIN | {"long.md": long("a", 5), "odd'\"%s{}.md": "😀\\"}))
    assert_serves_the_collection(store)
    assert store.nearest(vector_of("puffins nest", 1536)) == "puffin.md"
    (docs / "note-00.md").unlink()
    (docs / "note-01.md").rename(docs / "moved.md")
    Indexer().sync(write(docs, {"long.md": long("a", 2)}))
    assert_serves_the_collection(store)
    assert Indexer().collect_garbage().results
    assert Indexer().verify().problems == ()
    Indexer().drop_source("docs")
    assert (store.rows(), Indexer().verify().problems) == ([], ())


def test_verify_sees_what_was_changed_behind_its_back_and_repair_is_free(store, docs, api):
    Indexer(sinks=store.sinks).sync(write(docs, notes(4)))
    api.take_billed()
    store.alter("note-00.md", text="Something else.")
    store.alter("note-01.md", vector=vector_of("something else", 1536).tolist())
    store.delete("note-02.md")
    assert Indexer().verify().problems == (
        f"{store.name} lacks 1 of 4 documents, such as note-02.md.",
        f"{store.name} holds other chunks or vectors than it should for 2 documents, such as note-00.md.",
    )
    store.wipe()
    repair = Indexer().verify(repair=True)
    assert (repair.repaired, repair.problems, api.billed) == ((f"{store.name} has lost its table.",), (), [])
    assert_serves_the_collection(store)


def test_a_new_table_is_built_beside_the_old_and_resumed_after_a_crash(store, docs, monkeypatch):
    Indexer(sinks=store.sinks).sync(write(docs, notes(2) | PUFFIN))
    monkeypatch.delenv("GROUNDKIT_EMBEDDER")
    monkeypatch.setattr(served, "_DOCUMENTS_AT_ONCE", 1)
    before, groups, rows = store.tables(), [], Feed._rows
    crash_at = 3 + 3 * len(store.sinks)  # The index's three documents come first.

    def crashing(feed, group):
        groups.append(group)
        if len(groups) == crash_at:
            raise KeyboardInterrupt
        return rows(feed, group)

    monkeypatch.setattr(Feed, "_rows", crashing)
    large = Indexer(embedder="openai:text-embedding-3-large")
    with pytest.raises(KeyboardInterrupt):
        large.migrate()
    assert ([len(row["vector"]) for row in store.rows()], len(store.tables())) == ([1536] * 3, 2)
    assert not Catalog().status().index_is_current
    assert (large.migrate().switched, len(groups), store.tables() & before) == (True, crash_at + 1, set())
    assert_serves_the_collection(store, 3072)
    assert (store.nearest(vector_of("puffins nest", 3072)), Indexer().verify().problems) == ("puffin.md", ())


def test_one_added_later_is_free_and_one_that_was_down_catches_up(outside, docs, api):
    Indexer().sync(write(docs, notes(3)))
    api.take_billed()
    Indexer(sinks=outside.sinks).sync()
    assert (len(outside.rows()), api.billed) == (3, [])
    (docs / "note-00.md").unlink()
    with outside.down():
        (fault,) = Indexer().sync(write(docs, {"note-01.md": note("New")} | PUFFIN)).faults
        assert ("sink `out` is behind" in fault, Catalog().status().index_is_current) == (True, False)
        (problem,) = Indexer().verify().problems
        assert problem.startswith("Sink `out` could not be checked")
    assert Indexer().verify().problems == ("Sink `out` is behind.",)
    assert Indexer().sync().faults == ()
    assert_serves_the_collection(outside)


def test_what_is_forgotten_is_in_none_of_its_files(store, docs):
    Indexer(sinks=store.sinks).sync(write(docs, notes(2) | {"a.md": note(f"{SECRET} plans", f"A {SECRET} at first.")}))
    Indexer().sync(write(docs, {"a.md": note("Plans", f"## {SECRET}", f"Then another {SECRET}.")}))
    Indexer().collect_garbage()
    assert holders(store.folder())
    Indexer().forget([("docs", "a.md")])
    assert holders(store.folder()) == set()
    assert_serves_the_collection(store)


def test_what_is_forgotten_during_an_outage_goes_with_the_whole_table(outside, docs):
    Indexer(sinks=outside.sinks).sync(write(docs, notes(1) | PUFFIN))
    before = outside.tables()
    with outside.down():
        assert Indexer().forget([("docs", "puffin.md")]).faults
    Indexer().sync()
    assert ([row["source"] for row in outside.rows()], outside.tables() & before) == (["note-00.md"], set())


def test_a_table_of_someone_elses_is_left_alone(outside, docs):
    outside.occupy()
    with pytest.raises(SetupError, match="not made by groundkit"):
        Indexer(sinks=outside.sinks).sync(write(docs, notes(1)))
    assert [row["text"] for row in outside.rows()] == ["mine"]
    outside.wipe()
    Indexer().sync()
    other = Indexer("other", sinks=outside.sinks)
    for attempt in (lambda: other.sync(write(Path("more"), PUFFIN)), lambda: other.verify(repair=True)):
        with pytest.raises(SetupError, match="belongs to another collection"):
            attempt()
    assert_serves_the_collection(outside)


def test_a_copy_cannot_write_and_a_restored_backup_has_to_be_told_to(outside, docs):
    Indexer(sinks=outside.sinks).sync(write(docs, notes(1)))
    shutil.copytree(".groundkit", "copy")
    Indexer().sync(write(docs, PUFFIN))
    (docs / "puffin.md").unlink()
    write(docs, notes(2, "other-"))
    with pytest.raises(SetupError, match="is a copy"):
        Indexer("copy").sync()
    shutil.rmtree(".groundkit")
    Path("copy").rename(".groundkit")
    with pytest.raises(SetupError, match="restored from a backup"):
        Indexer().sync()
    assert {row["source"] for row in outside.rows()} == {"note-00.md", "puffin.md"}
    assert Indexer().verify(repair=True).problems == ()
    assert_serves_the_collection(outside)
    Path(".groundkit").rename("moved")
    assert (Indexer("moved").sync(write(docs, PUFFIN)).faults, len(outside.rows())) == ((), 4)


def test_sinks_go_back_with_a_manifest_that_is_restored(outside, docs):
    Indexer(sinks=outside.sinks).sync(write(docs, notes(1)))
    manifest = Path(".groundkit/manifest.duckdb")
    earlier = manifest.read_bytes()
    Indexer().sync(write(docs, PUFFIN))
    (docs / "puffin.md").unlink()
    manifest.write_bytes(earlier)
    Indexer().sync(write(docs, notes(2, "other-")))
    assert_serves_the_collection(outside)

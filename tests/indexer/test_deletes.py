"""The collection follows its sources, except into an accident."""

import os
import shutil

import pytest

from groundkit_core import Indexer
from groundkit_core.errors import MassDeleteError, SetupError
from groundkit_core.indexer.discovery import Discovery
from tests.indexer.served import exported, found, reason, statuses
from tests.writing import note, notes, write

pytestmark = pytest.mark.usefixtures("api")


def test_deleted_text_and_deleted_files_are_no_longer_found(docs):
    write(docs, {"a.md": note("A", "The axolotl swims.", "The badger digs."), "b.md": note("B", "The crane flies.")})
    Indexer().sync(docs)
    write(docs, {"a.md": note("A", "The axolotl swims.")})
    (docs / "b.md").unlink()
    summary = Indexer().sync()
    assert (summary.indexed, summary.removed) == (1, 1)
    assert (found("axolotl"), found("badger"), found("crane")) == ({"a.md"}, set(), set())


@pytest.mark.parametrize(
    ("accident", "message", "left"),
    [
        (lambda docs: shutil.rmtree(docs), "cannot be read", 0),
        (lambda docs: shutil.rmtree(docs / "big"), "20 of the 31 documents", 11),
        (lambda docs: [file.unlink() for file in list((docs / "share").iterdir())], "now empty", 20),
    ],
    ids=["missing", "most", "unmounted"],
)
def test_a_mass_delete_stops_and_removes_nothing_until_confirmed(docs, accident, message, left):
    Indexer().sync(write(docs, notes(20, "big/") | notes(11, "share/")))
    before = exported()
    accident(docs)
    with pytest.raises(MassDeleteError, match=f"{message}.*--confirm-deletes"):
        Indexer().sync()
    assert exported() == before
    assert Indexer().sync(confirm_deletes=True).removed == 31 - left
    assert len({chunk.source for chunk in exported()}) == left


def test_moves_small_losses_and_a_removed_folder_need_no_confirmation(docs):
    Indexer().sync(write(docs, notes(20, "big/") | notes(11, "share/")))
    (docs / "moved").mkdir()
    for file in list((docs / "big").iterdir()):
        file.rename(docs / "moved" / file.name)
    shutil.rmtree(docs / "share")
    assert Indexer().sync().discovered == 20


def test_sources_with_one_folder_name_are_kept_apart(workdir):
    first, second = (write(workdir / team / "docs", {"a.md": note(team)}) for team in ("sales", "legal"))
    Indexer().sync(first)
    (first / "a.md").unlink()
    assert Indexer().sync(second).removed == 0
    assert {chunk.source_name for chunk in exported()} == {"docs", "legal-docs"}
    assert Indexer().drop_source("legal-docs").removed == 1
    assert ({chunk.source_name for chunk in exported()}, list(Indexer().settings.sources)) == ({"docs"}, ["docs"])


def test_a_moved_source_keeps_its_chunks(docs, workdir):
    Indexer().sync(write(docs, notes(3)))
    before = exported()
    docs.rename(workdir / "archive")
    indexer = Indexer()
    indexer.add_source("archive", name="docs")
    assert indexer.sync().unchanged == 3
    assert exported() == before


def test_a_mistyped_source_is_not_remembered(workdir):
    with pytest.raises(SetupError, match="dosc does not exist"):
        Indexer().sync("dosc")
    assert list(workdir.iterdir()) == []


def test_patterns_are_remembered_and_a_new_exclusion_removes(docs):
    indexer = Indexer()
    indexer.add_source(write(docs, notes(1) | notes(1, "drafts/") | {"a.txt": "Plain."}), include=["*.md"])
    indexer.sync()
    Indexer().sync(docs)
    assert set(statuses()) == {"note-00.md", "drafts/note-00.md"}
    indexer.add_source(docs, exclude=["drafts/"])
    assert indexer.sync().removed == 1


def test_a_folder_that_cannot_be_listed_keeps_its_documents(docs, monkeypatch):
    Indexer().sync(write(docs, notes(2, "locked/") | notes(1)))
    before, scandir = exported(), os.scandir

    def refusing(path):  # Permissions do not stop root, as which tests may run.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert Indexer().sync().removed == 0
    assert exported() == before
    assert reason("locked/") == "the folder cannot be listed: Permission denied"


def test_a_collection_inside_its_source_is_not_ingested(docs):
    write(docs, notes(1))
    for _ in range(2):
        assert Indexer(docs / "store").sync(docs).discovered == 1


def test_awkward_names_and_single_files(docs, workdir):
    names = ['it\'s, "odd".md', "line\nbreak.md", "100%25.md", "Été.md", "é.md", "e\u0301.md"]
    write(docs, {name: note(f"Name {number}") for number, name in enumerate(names)})
    (docs / os.fsdecode(b"caf\xe9.md")).write_text(note("Latin"))
    Indexer().sync(docs, write(workdir, {"lone.md": note("Lone")}) / "lone.md")
    assert {chunk.source for chunk in exported()} == {*names, "caf\\xe9.md", "lone.md"}


def test_a_source_follows_its_link_to_a_new_release(workdir):
    link = workdir / "current"
    for release, animal in (("v1", "dodo"), ("v2", "robin")):
        link.unlink(missing_ok=True)
        link.symlink_to(write(workdir / release, {"a.md": note("Birds", f"A {animal}.")}))
        Indexer().sync(link)
    assert (found("robin"), found("dodo"), list(Indexer().settings.sources)) == ({"a.md"}, set(), ["current"])


def test_a_run_that_began_before_a_drop_does_not_bring_the_source_back(docs, monkeypatch):
    Indexer().sync(write(docs, notes(1)))
    turn = Discovery._turn
    monkeypatch.setattr(Discovery, "_turn", lambda discovery: Indexer().drop_source("docs") and turn(discovery))
    Indexer().sync()
    assert exported() == []

"""What a folder can do to a run. Deletes, overlapping runs and same-size edits are in tests/indexer."""

import os
import shutil
import socket

import pytest

from groundkit_core import Indexer
from groundkit_core.errors import MassDeleteError
from groundkit_core.fingerprint import chained, fingerprint
from groundkit_core.indexer import discovery
from tests.indexer.served import exported, found, reason, statuses
from tests.writing import note, notes, write

pytestmark = pytest.mark.usefixtures("api")


def become_a_pipe(file):
    file.unlink()
    os.mkfifo(file)


def after_listing(monkeypatch, change):
    """Once."""
    list_files = discovery.discover_files

    def listing(*arguments):
        files = list_files(*arguments)
        change()
        monkeypatch.setattr(discovery, "discover_files", list_files)
        return files

    monkeypatch.setattr(discovery, "discover_files", listing)


def test_files_that_vanish_or_become_pipes_before_they_are_hashed(docs, monkeypatch):
    write(docs, {"gone.md": note("Gone"), "pipe.md": note("Pipe"), "stays.md": note("Stays")})
    after_listing(monkeypatch, lambda: ((docs / "gone.md").unlink(), become_a_pipe(docs / "pipe.md")))
    Indexer().sync(docs)
    assert statuses() == {"pipe.md": "quarantined", "stays.md": "indexed"}
    assert "no longer a regular file" in reason("pipe.md")


def test_files_that_vanish_become_pipes_or_lead_out_before_they_are_parsed_are_not_blamed(docs, workdir):
    files, indexer = notes(3), Indexer(parse_timeout=20)
    indexer.add_source(write(docs, files))
    indexer.discover()
    gone, pipe, link = (docs / name for name in files)
    gone.unlink()
    become_a_pipe(pipe)
    link.unlink()
    link.symlink_to(write(workdir, {"secret.md": note("Secret")}) / "secret.md")
    summary = indexer.parse()
    assert (summary.parsed, summary.pending, len(summary.faults)) == (0, 3, 3)
    shutil.rmtree(docs)
    assert indexer.sync(write(docs, files)).indexed == 3


def test_a_share_that_is_unmounted_during_a_run_removes_nothing(docs, monkeypatch):
    Indexer().sync(write(docs, notes(11)))
    before = exported()
    for file in docs.iterdir():
        file.touch()
    after_listing(monkeypatch, lambda: [file.unlink() for file in docs.iterdir()])
    for _ in range(2):
        with pytest.raises(MassDeleteError):
            Indexer().sync()
    assert exported() == before


def test_names_that_look_alike_are_different_documents_and_a_socket_is_none(docs, monkeypatch):
    names = ["Readme.md", "README.md", "caf\\xe9.md", os.fsdecode(b"caf\xe9.md"), "\\a.md", "a.md"]
    write(docs, {name: note(f"Name {number}") for number, name in enumerate(names)})
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("docs/socket.txt")
        summary = Indexer().sync(docs)
    assert (summary.indexed, reason("socket.txt")) == (len(names), "not a regular file")
    assert len({chunk.header for chunk in exported()}) == len(names)
    (docs / "Readme.md").rename(docs / "readme.md")
    summary = Indexer().sync()
    assert (summary.indexed, summary.removed, summary.parsed) == (1, 1, 0)


def test_overlapping_sources_pay_once_and_each_keeps_its_documents(docs, api):
    write(docs, {"a.md": note("A"), "hr/b.md": note("B", "A wombat.")})
    summary = Indexer().sync(docs, docs / "hr", docs / "hr/..")
    assert (summary.indexed, summary.parsed, sum("wombat" in text for text in api.billed)) == (3, 2, 1)
    Indexer().drop_source("hr")
    assert found("wombat") == {"hr/b.md"}


def test_a_moved_collection_goes_on_where_it_was(docs, workdir):
    Indexer("old").sync(write(docs, notes(2)))
    before = exported("old")
    shutil.move("old", docs / "new")
    assert exported("docs/new") == before
    write(docs, {"more.md": note("More", "A wombat.")})
    summary = Indexer("docs/new").sync()
    assert (summary.discovered, summary.parsed, found("wombat", "docs/new")) == (3, 1, {"more.md"})
    assert not (workdir / "old").exists()


def test_a_collection_that_is_moved_with_its_source_removes_nothing_and_can_follow(workdir):
    Indexer("old/store").sync(write(workdir / "old/docs", notes(2)))
    shutil.move("old", "new")
    with pytest.raises(MassDeleteError, match="--name docs"):
        Indexer("new/store").sync()
    Indexer("new/store").add_source("new/docs", name="docs")
    assert Indexer("new/store").sync().unchanged == 2


def test_the_quick_keys_of_a_listing_are_ordinary_fingerprints():
    assert chained("chunker", 0.5, ("a", "b"))("0f") == fingerprint("0f", "chunker", 0.5, ["a", "b"])

import itertools
import os
import shutil
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from groundkit_core import Indexer, Searcher
from tests.fake_openai import error
from tests.indexer.crashing import dying_at
from tests.indexer.remains import SECRET, holders
from tests.indexer.served import exported
from tests.writing import note, prose, write

OPERATIONS = {
    "sync": Indexer.sync,
    "gc": Indexer.collect_garbage,
    "forget": lambda indexer: indexer.forget([("uploads", "secret.md")]),
}


def version(name, edition):
    return note(
        name, *(f"## Part {part}\n\nHeron {edition}. {prose((name, edition, part).__repr__())}" for part in range(3))
    )


def editions(collection):
    """For each document that a search finds, the edition of each of its chunks."""
    hits = sorted(Searcher(collection).search("heron", 100, "keyword"), key=lambda hit: hit.source)
    return {
        source: ["second" in hit.text for hit in group]
        for source, group in itertools.groupby(hits, lambda hit: hit.source)
    }


def answer_until(died, api):
    """The dead send nothing, though a thread of a simulated crash may. The list has the last inputs answered."""
    last = []

    def fault(inputs):
        if died:
            return error(503)
        last[:] = inputs
        return None

    api.fault = fault
    return last


def test_a_crash_at_any_write_leaves_whole_versions_and_the_next_run_converges(api, docs, workdir):
    Indexer("before", workers=1).sync(write(docs, {f"{name}.md": version(name, "first") for name in "abc"}))
    (docs / "c.md").unlink()
    write(docs, {f"{name}.md": version(name, "second") for name in "bd"})
    Indexer("fresh", workers=1).sync(docs)
    wanted = exported("fresh")
    needed = Counter(f"{chunk.header}\n{chunk.text}" for chunk in wanted if chunk.source != "a.md")
    for boundary in itertools.count():
        collection, _ = shutil.copytree("before", workdir / str(boundary)), api.take_billed()
        with dying_at(boundary) as died:
            last_request = answer_until(died, api)
            Indexer(collection, workers=1, embed_concurrency=1, embed_batch=3, embed_retries=0).sync()
        api.fault = lambda inputs: None
        assert all(chunks in ([False] * 3, [True] * 3) for chunks in editions(collection).values()), boundary
        assert {"a.md", "b.md"} <= editions(collection).keys()
        Indexer(collection, workers=1).sync()
        assert exported(collection) == wanted, boundary
        assert Counter(api.billed) in (needed, needed + Counter(last_request)), "only one request was in flight"
        if not died:
            break
    assert boundary > 12


def rehearsed(name, docs):
    """Leaves a collection `before` in which the operation has work to do, and a copy `after` in which it has."""
    indexer = Indexer("before", workers=1)
    indexer.sync(write(docs, {f"{each}.md": version(each, "first") for each in "abc"}))
    indexer.sync(write(indexer.collection / "uploads", {"secret.md": f"A {SECRET}."}))
    (docs / "c.md").unlink()
    write(docs, {f"{each}.md": version(each, "second") for each in "bd"})
    if name != "sync":
        indexer.sync()
    OPERATIONS[name](Indexer(shutil.copytree("before", "after"), workers=1))
    return OPERATIONS[name]


def assert_recovers(collection, name):
    found = editions(collection)
    assert all(chunks in ([False] * 3, [True] * 3) for chunks in found.values())
    assert {"a.md", "b.md"} <= found.keys()
    OPERATIONS[name](Indexer(collection, workers=1))
    assert (exported(collection), Indexer(collection).verify().problems) == (exported("after"), ())
    assert bool(holders(collection)) == (name != "forget")


@pytest.mark.parametrize("name", ["gc", "forget"])
def test_upkeep_that_crashes_harms_nothing_and_is_finished_by_the_next(api, docs, workdir, name):
    """STRIDE=1 tries every write."""
    operation, _ = rehearsed(name, docs), api.take_billed()
    for boundary in itertools.count(2, int(os.environ.get("STRIDE", 5))):
        collection = shutil.copytree("before", workdir / str(boundary))
        with dying_at(boundary) as died:
            operation(Indexer(collection, workers=1))
        assert_recovers(collection, name)
        if not died:
            break
    assert (boundary > 10, api.billed) == (True, [])


def test_a_disk_that_is_really_full(workdir):
    """Runs `full_disk.py` where a small file system is mounted, which no other process sees."""
    mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=16m small "$0" && exec "$@"', workdir]
    if not shutil.which("unshare") or subprocess.call([*mount, "true"]):
        pytest.skip("this system does not let a user mount a file system of their own")
    tests = [sys.executable, "-m", "pytest", "-qx", "--tb=short", Path(__file__).with_name("full_disk.py")]
    subprocess.run([*mount, *tests], check=True, cwd=Path(__file__).parents[2], env=os.environ | {"DISK": str(workdir)})


def test_a_backup_taken_during_a_run_restores(api, docs, workdir):
    Indexer("kb").sync(write(docs, {"a.md": version("a", "first")}))
    backup = """mkdir backup && flock kb/locks/manifest sh -c 'cp kb/manifest.duckdb* backup/'
                cp -r kb/groundkit-collection.json kb/parsed kb/chunks kb/vectors backup/"""
    turn = threading.Lock()

    def back_up_before_any_reply(inputs):
        with turn:
            if not (workdir / "backup").exists():
                subprocess.check_call(backup, shell=True, cwd=workdir)

    api.fault = back_up_before_any_reply
    Indexer("kb").sync(write(docs, {"b.md": version("b", "second")}))
    api.fault, wanted = lambda inputs: None, exported("kb")
    shutil.rmtree("kb")
    assert Indexer("backup").verify(repair=True).problems == ()
    assert editions("backup") == {"a.md": [False] * 3}
    assert (Indexer("backup").sync().parsed, exported("backup")) == (0, wanted)

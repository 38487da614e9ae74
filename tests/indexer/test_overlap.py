"""Runs beside searches, beside each other, and cut short."""

import re
import shutil
import signal
import subprocess
import threading

import polars as pl
import psutil
import pytest

from groundkit_core import Catalog, Indexer
from groundkit_core.collection import claims
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import SetupError
from tests.conftest import COMMAND
from tests.indexer.served import exported, found, statuses
from tests.writing import PATIENCE_S, eventually, is_gone, note, notes, write


@pytest.fixture
def stalled(api, docs):
    """A real ingest that has paid for five documents, and waits for the reply on a sixth until the test ends."""
    waiting, release = threading.Event(), threading.Event()

    def stall(inputs):
        if "sloth" in inputs[0] and not waiting.is_set():
            waiting.set()
            release.wait()
            return 500, {}
        return None

    api.fault = stall
    write(docs, notes(4) | {"quick.md": note("Quick", "A cheetah."), "slow.md": note("Slow", "A sloth.")})
    vectors = docs.parent / ".groundkit/vectors"
    command = [*COMMAND, "ingest", "docs", "--set=embed_batch=1", "--set=embed_timeout=3600"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert waiting.wait(PATIENCE_S)
            eventually(lambda: sum(len(pl.read_parquet(file)) for file in vectors.glob("*.parquet")) == 5)
            yield process
        finally:
            release.set()
            process.kill()


def test_finished_documents_are_searchable_during_a_run(stalled):
    assert eventually(lambda: found("cheetah")) == {"quick.md"}
    assert stalled.poll() is None
    assert statuses()["slow.md"] == "pending"


def test_a_killed_run_leaves_no_process_and_its_replies_are_not_paid_for_again(stalled, api):
    children = psutil.Process(stalled.pid).children(recursive=True)
    assert children
    stalled.kill()
    stalled.wait()
    eventually(lambda: all(is_gone(child.pid) for child in children))
    assert Indexer().sync().chunks_embedded == 1
    assert len(api.billed) == len(exported()) == 6


def test_replies_that_the_manifest_never_heard_of_are_adopted(api, docs, monkeypatch):
    def crash(*arguments):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(claims, "store", crash)
        Indexer().sync(write(docs, notes(3)))
    assert api.billed
    assert (Indexer().sync().indexed, len(api.billed)) == (3, 3)


def test_an_interrupt_does_not_wait_for_a_stalled_request(stalled, api):
    stalled.send_signal(signal.SIGINT)
    assert stalled.wait(PATIENCE_S) == 1
    assert b"Finished work is kept" in stalled.stderr.read()
    assert Indexer().sync().chunks_embedded == 1


def test_two_runs_at_once_pay_for_each_text_once(api, docs, workdir):
    """No reply comes until both processes want vectors."""
    logs, release = [workdir / f"{number}.log" for number in range(2)], threading.Event()
    api.fault = lambda inputs: release.wait() and None
    write(docs, notes(30))
    command, runs = [*COMMAND, "ingest", "docs", "--log-json", "--set=embed_timeout=3600"], []
    for log in logs:
        with log.open("w") as output:
            runs.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=output))
    try:
        eventually(
            lambda: (
                all(re.search(r'"stage": ?"embed"', log.read_text()) for log in logs) or any(run.poll() for run in runs)
            )
        )
    finally:
        release.set()
    assert [run.wait(PATIENCE_S) for run in runs] == [0, 0]
    assert len(api.billed) == len(exported()) == 30


def test_a_late_stage_never_brings_an_older_version_back(api, docs):
    late = Indexer()
    late.add_source(write(docs, {"a.md": note("A", "The old mammoth.")}))
    (batch,) = late.discover().batches
    late.parse(batch)
    late.chunk(batch)
    write(docs, {"a.md": note("A", "The new elephant.")})
    Indexer().sync()
    assert late.embed(batch).chunks_embedded == 0
    late.publish(batch)
    assert (found("elephant"), found("mammoth")) == ({"a.md"}, set())


def test_stages_one_at_a_time_do_only_their_own_work_and_equal_a_sync(api, docs):
    indexer = Indexer("staged")
    indexer.add_source(write(docs, notes(3)))
    (batch,) = indexer.discover().batches
    done = [stage(batch) for stage in (indexer.parse, indexer.chunk, indexer.embed, indexer.publish)]
    assert [(s.parsed, s.chunked, s.chunks_embedded, s.indexed) for s in done] == [
        (3, 0, 0, 0),
        (0, 3, 0, 0),
        (0, 0, 3, 0),
        (0, 0, 0, 3),
    ]
    Indexer("synced").sync(docs)
    assert exported("staged") == exported("synced")


@pytest.mark.parametrize("lost", ["index", "index/state.json"])
def test_the_index_is_rebuilt_for_free(api, docs, workdir, lost):
    Indexer().sync(write(docs, notes(3)))
    before, path = exported(), workdir / ".groundkit" / lost
    api.take_billed()
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not Catalog().status().index_is_current
    Indexer().sync()
    assert (exported(), api.billed) == (before, [])


def test_a_crash_before_the_cursor_moves_leaves_no_duplicates(api, docs, workdir):
    Indexer().sync(write(docs, notes(1)))
    cursor = workdir / ".groundkit/index/state.json"
    earlier = cursor.read_bytes()
    Indexer().sync(write(docs, notes(3)))
    cursor.write_bytes(earlier)
    Indexer().sync()
    assert len(exported()) == 3


def test_a_search_does_not_wait_for_the_manifest(api, docs):
    Indexer().sync(write(docs, {"a.md": note("A", "A puffin.")}))
    with Folder().lock("manifest"), Folder().lock("index"):
        assert found("puffin") == {"a.md"}


def test_runs_and_their_metrics_are_recorded(api, docs):
    summary = Indexer().sync(write(docs, notes(2)))
    with Manifest(Folder()).transaction() as manifest:
        rows = manifest.rows("SELECT name, value FROM metrics JOIN runs ON id = run WHERE outcome = 'finished'")
    metrics = dict(rows)
    assert metrics["tokens_embedded"] == summary.tokens_embedded == sum(chunk.tokens for chunk in exported())
    assert (metrics["pages_escalated"], metrics["embedding.truncation_count"]) == (0, 0)


def test_an_interrupt_while_replies_are_being_made_current_loses_none(api, docs, monkeypatch):
    def interrupt(*arguments):
        monkeypatch.setattr(claims, "store", store)
        raise KeyboardInterrupt

    store = claims.store
    monkeypatch.setattr(claims, "store", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Indexer().sync(write(docs, notes(3)))
    assert (Indexer().sync().indexed, len(api.billed)) == (3, 3)


def test_the_index_follows_a_manifest_that_is_restored_from_a_backup(api, docs, workdir):
    manifest = workdir / ".groundkit/manifest.duckdb"
    Indexer().sync(write(docs, notes(1)))
    backup = manifest.read_bytes()
    Indexer().sync(write(docs, {"later.md": note("Later")}))
    manifest.unlink()
    with pytest.raises(SetupError, match="is missing"):
        Indexer().sync()
    manifest.write_bytes(backup)
    (docs / "later.md").unlink()
    Indexer().sync(write(docs, notes(3)))
    assert {chunk.source for chunk in exported()} == set(notes(3))

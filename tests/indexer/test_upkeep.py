import contextlib
import io
import shutil
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from groundkit_core import Catalog, Indexer, ReviewQueue
from groundkit_core.evaluation.evaluator import evaluate
from groundkit_core.evaluation.questions import Question
from groundkit_core.review.queue import Selection
from tests.conftest import COMMAND
from tests.indexer.remains import SECRET, holders
from tests.indexer.served import exported, found, statuses
from tests.writing import eventually, note, notes, prose, write


def files(folder):
    return sorted(folder.glob("*/*.parquet"))


@pytest.fixture
def collection(api, docs, workdir):
    Indexer().sync(write(docs, notes(4)))
    api.take_billed()
    return workdir / ".groundkit"


def test_gc_frees_old_versions_after_their_days_and_nothing_that_is_served(collection, docs, api):
    for edit in range(3):
        Indexer().sync(write(docs, {"note-00.md": note("Edited", f"{SECRET} " * (edit == 0) + prose(edit))}))
    before = exported()
    assert Indexer().collect_garbage(keep_days=1).results == 0
    assert Indexer().collect_garbage().results == 9
    assert (exported(), Indexer().verify().problems, Indexer().sync().chunked) == (before, (), 0)
    assert not holders(collection) & {"parsed", "chunks", "manifest.duckdb"}


def test_gc_beside_a_run_deletes_no_file_under_it(collection, docs, api):
    go_on, first, asked = threading.Event(), files(collection), []
    api.fault = lambda inputs: asked.extend(inputs) or (go_on.wait() and None)
    indexer = Indexer(embed_concurrency=4, embed_timeout=3600)
    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as stack:
        stack.callback(go_on.set)
        running = threads.submit(indexer.sync, write(docs, {name: note(f"New {name}") for name in notes(4)}))
        eventually(lambda: len(asked) == 4)
        (docs / "note-03.md").unlink()
        Indexer().discover()
        Indexer().publish()
        before = files(collection)
        Indexer().collect_garbage()
        assert set(before) <= set(files(collection))
        go_on.set()
        assert running.result().indexed == 3
    assert (Indexer().collect_garbage().files_waiting, Indexer().verify().problems, len(api.billed)) == (0, (), 4)
    assert not set(first) & set(files(collection))


def test_gc_again_and_again_beside_a_real_ingest_costs_it_nothing(collection, docs, api):
    """Each reply waits for a whole `gc`, and others fall where they will."""
    collected = []

    def after_a_whole_gc(inputs):
        due = len(collected) + 2
        eventually(lambda: len(collected) >= due)

    api.fault = after_a_whole_gc
    write(docs, {name: note(f"New {name}") for name in notes(12)})
    options = [f"--set={option}" for option in ("embed_batch=4", "embed_concurrency=1", "embed_timeout=3600")]
    with subprocess.Popen([*COMMAND, "ingest", *options], stdout=subprocess.DEVNULL) as ingest:
        try:
            while ingest.poll() is None:
                collected.append(Indexer().collect_garbage())
        finally:
            ingest.kill()
    assert (ingest.returncode, Indexer().verify().problems) == (0, ())
    assert sorted(api.billed) == sorted(f"{chunk.header}\n{chunk.text}" for chunk in exported())
    assert (len(api.billed), sum(each.results for each in collected) + Indexer().collect_garbage().results) == (12, 12)


@pytest.mark.parametrize("folder", ["parsed", "chunks", "vectors", "index"])
def test_verify_finds_damage_and_repair_mends_it_without_paying(collection, api, folder):
    before = exported()
    if folder == "index":
        shutil.rmtree(collection / folder)
    else:
        next((collection / folder).iterdir()).write_bytes(b"not what it was")
    assert Indexer().verify().problems
    repair = Indexer().verify(repair=True)
    assert (bool(repair.repaired), repair.problems, api.billed) == (True, (), [])
    assert Indexer().sync().chunks_embedded == repair.pending
    assert (exported(), bool(repair.pending)) == (before, folder == "vectors")


def test_verify_notices_text_that_was_altered_in_place(collection, groundkit):
    assert "agree on 4 chunks" in groundkit("verify").stdout
    file = next((collection / "chunks").iterdir())
    pl.read_parquet(file.read_bytes()).with_columns(pl.col("text") + "!").write_parquet(file)
    assert "is missing or damaged" in groundkit("verify", code=1).stdout


def test_forget_erases_every_version_part_and_copy_and_keeps_them_out(collection, docs, api, groundkit):
    def archive(version):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
            zipped.writestr("inner.md", note(f"{SECRET} plans", f"The {SECRET} stays private. {prose(version)}"))
        return file.getvalue()

    Indexer().sync(write(docs, {"box.zip": archive(1)}))
    queue = ReviewQueue()
    Indexer().decide([case.accept() for case in queue.cases(queue.items())], "test")
    latest = archive(2)
    Indexer().sync(write(docs, {"box.zip": latest, "copy.zip": latest}))
    assert holders(collection) >= {"parsed", "chunks", "index", "manifest.duckdb"}
    assert "docs:copy.zip" in groundkit("forget", "docs/box.zip").stdout
    assert holders(collection) == set()
    api.take_billed()
    Indexer().sync(write(docs, {"box.zip": archive(3), "renamed.zip": latest}))
    assert (holders(collection), api.billed, statuses()["renamed.zip"]) == (set(), [], "unsupported")
    assert ({chunk.source for chunk in exported()}, Indexer().verify().problems) == (set(notes(4)), ())
    Indexer().readmit([Catalog().identify("box.zip")])
    Indexer().sync()
    assert "box.zip!/inner.md" in found(SECRET)


def test_forget_reaches_earlier_names_plans_and_quotes_and_runs_beside_itself(collection, docs):
    Indexer().sync(write(docs, {"draft.md": note("Draft", f"The {SECRET} was in the first version only.")}))
    evaluate([Question("What was in it?", quote="words that no document has")])
    queue = ReviewQueue()
    (case,) = queue.cases(queue.items(Selection(gates=[3])))
    Indexer().decide([case.correct(f"The {SECRET} was in the \ufb01rst version")], "test")
    Indexer().sync(write(docs, {"draft.md": note("Draft")}))
    (docs / "draft.md").rename(docs / "final.md")
    Indexer().sync()
    Indexer().plan(write(docs, {"final.md": note("Final", f"Only a plan saw this {SECRET}.")}))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda path: Indexer().forget([("docs", path)]), ["final.md", "note-00.md"]))
    assert (holders(collection), len(exported())) == (set(), 3)

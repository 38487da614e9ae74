import dataclasses
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from groundkit_core import Catalog, Indexer, Metrics, hosted
from groundkit_core.collection import claims
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import SettingsError
from groundkit_core.indexer.summary import Counts
from tests.indexer.served import exported, statuses
from tests.writing import eventually, json_lines, note, notes, prose, write

A_DOLLAR_A_TOKEN = {"embed_price": 1_000_000}


def spent():
    return sum(row["dollars"] for row in Metrics().rows("run_costs"))


def test_a_plan_foretells_the_run_pays_nothing_and_leaves_its_parsing_to_it(api, docs):
    Indexer().sync(write(docs, notes(4)))
    before, _ = exported(), api.take_billed()
    (docs / "note-00.md").unlink()
    new = note("New", prose(1))
    write(docs, {"note-01.md": note("Edited"), "new.md": new, "copy.md": new, "bad.pdf": b"%PDF-1.4 broken"})
    plan = Indexer().plan()
    assert (api.billed, exported(), len(Catalog().documents())) == ([], before, 4)
    assert {step.source: (step.change, step.status) for step in plan.steps} == {
        "note-00.md": ("removed", None),
        "note-01.md": ("changed", "indexed"),
        "new.md": ("added", "indexed"),
        "copy.md": ("added", "indexed"),
        "bad.pdf": ("added", "quarantined"),
    }
    summary = Indexer().sync()
    for name in (
        *(field.name for field in dataclasses.fields(Counts)),
        "chunks_embedded",
        "tokens_embedded",
        "dollars",
    ):
        assert getattr(plan, name) == getattr(summary, name), name
    assert (plan.parsed, summary.parsed, Indexer().plan().steps) == (2, 0, ())


def test_a_plan_answers_what_if_and_remembers_nothing(api, docs, groundkit):
    write(docs, {"long.md": note("Long", *(prose(n) for n in range(8)))})
    (first,) = json_lines(groundkit("plan", "docs", "--chunk-tokens", 64, "--json").stdout)
    assert (Indexer().settings.sources, Indexer().settings.chunk_tokens) == ({}, 256)
    assert Indexer().sync(docs).chunks_embedded < first["chunks_embedded"]
    said = groundkit("plan", "--embedder", "openai:text-embedding-3-large").stdout
    assert all(words in said for words in ("1 redone", "$0.000", "groundkit migrate"))
    assert Indexer().sync().chunked == 0


def test_a_run_budget_stops_cleanly_and_the_next_runs_go_on(api, docs):
    total = Indexer().plan(write(docs, notes(6))).tokens_embedded
    first = Indexer(**A_DOLLAR_A_TOKEN, run_budget=total * 0.6).sync(docs)
    assert (0 < first.dollars <= total * 0.6, first.indexed + first.pending, "`run_budget`" in first.faults[0]) == (
        True,
        6,
        True,
    )
    second = Indexer().sync()
    assert (second.faults, first.dollars + second.dollars, spent(), len(api.billed)) == ((), total, total, 6)
    assert second.tokens_saved == first.tokens_embedded


def test_concurrent_runs_share_the_budget_of_the_day(api, workdir):
    sources = {name: {"path": write(workdir / name, notes(4, name))} for name in "ab"}
    Indexer(sources=sources, **A_DOLLAR_A_TOKEN, day_budget=500).remember_settings()
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: Indexer().sync(sources=[name]), "ab"))
    assert 250 < spent() <= 500
    assert (Indexer().discover().over_budget, Indexer(day_budget=5000).discover().over_budget) == (True, False)
    assert (Indexer().sync().pending, len(api.billed)) == (0, 8)


def test_a_budget_without_a_price_is_refused(api, docs):
    with pytest.raises(SettingsError, match="embed_price"):
        Indexer(embedder="openai:compatible", run_budget=1).sync(docs)


def test_the_batch_api_embeds_at_half_the_price_and_nothing_twice(api, docs):
    summary = Indexer(batch_api=True).sync(write(docs, notes(5)))
    assert (summary.awaited, summary.pending, summary.faults) == (5, 5, ())
    assert (Indexer().sync().awaited, Indexer().plan().chunks_embedded, api.billed) == (5, 0, [])
    api.batches.finish("expired", most=3)
    summary = Indexer(batch_api=True).sync()
    assert (summary.indexed, summary.awaited, "expired without 2" in summary.faults[0]) == (3, 2, True)
    api.batches.finish()
    Indexer().sync()
    assert (set(statuses().values()), len(api.billed), api.batches.files) == ({"indexed"}, 5, {})
    assert spent() == pytest.approx(sum(chunk.tokens for chunk in exported()) * 1e-8)


@pytest.mark.parametrize("retries", [0, 1])
def test_a_job_whose_answer_was_lost_is_found_and_not_sent_again(api, docs, retries, monkeypatch):
    monkeypatch.setattr(hosted, "_FIRST_WAIT_S", 0.001)
    api.batches.lose_answers = 1
    Indexer(batch_api=True, embed_retries=retries).sync(write(docs, notes(2)))
    api.batches.finish()
    assert (Indexer().sync().indexed, len(api.batches.jobs), len(api.billed)) == (2, 1, 2)


def test_a_job_whose_output_is_gone_is_sent_again(api, docs):
    Indexer(batch_api=True).sync(write(docs, notes(2)))
    api.batches.finish()
    api.batches.files.clear()
    summary = Indexer().sync()
    assert (summary.indexed, "without 2 vectors" in summary.faults[0]) == (2, True)


def test_a_run_that_waits_for_another_first_submits_what_it_has_gathered(api, docs):
    """Or two that have each claimed a part of the same texts would wait for each other for ever."""
    Indexer().plan(write(docs, notes(3)))
    folder = Folder()
    key = pl.read_parquet(folder.path / "chunks")["vector_key"][0]
    with folder.running("other"), ThreadPoolExecutor() as threads:
        with Manifest(folder).transaction() as manifest:
            claims.claim(manifest, "other", "embed", [claims.Cost(key, "docs", "markdown", 1, 0)])
        running = threads.submit(Indexer(batch_api=True).sync, docs)
        try:
            eventually(lambda: api.batches.jobs)
        finally:
            with Manifest(folder).transaction() as manifest:
                claims.release_all(manifest, "other")
    assert (running.result().awaited, len(api.batches.jobs)) == (3, 2)

"""Each check, failing. `confidence` and `quarantine_rate` fail in `test_definitions`."""

import json

import dagster as dg
import polars as pl
import pytest

from groundkit_core import Indexer, ReviewQueue
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.gates.amendments import Action, Decision
from groundkit_core.sinks import index
from tests.indexer.served import found, statuses
from tests.orchestration.driving import GARBLED, checks, jobs
from tests.writing import note, notes, prose, write


def alter(sql):
    with Manifest(Folder()).transaction() as manifest:
        manifest.rows(sql)


def test_chunks_that_lack_text_or_are_too_long_block_the_embedding(tick, docs, api, workdir):
    write(docs, {"cut.md": note("Cut", "An otter swims.", "A beaver builds."), "long.md": note("Long")})
    Indexer().discover()
    Indexer().parse(), Indexer().chunk()
    for file in workdir.glob(".groundkit/chunks/*"):
        pl.read_parquet(file).with_columns(pl.col("text").str.replace("A beaver builds.", "")).write_parquet(file)
    alter("UPDATE chunkings SET sizes = [257] WHERE title = 'Long'")
    (result,) = tick()
    assert checks(result) == {"text_coverage": ("ERROR", ["cut.md"]), "token_limit": ("ERROR", ["long.md"])}
    assert (result.success, api.billed) == (False, [])


def test_an_index_that_has_lost_a_chunk_fails_the_run(tick, docs):
    Indexer().sync(write(docs, notes(2)))
    tick()
    index.live_table(Folder()).delete("source = 'note-01.md'")
    result = tick.only(*tick.partitions(), "search_index")
    assert (result.success, checks(result)) == (False, {"lockstep": ("ERROR", ["note-01.md"])})
    without_a_batch = dg.materialize(tick.load().asset_checks[2:3], resources=tick.load().resources)
    assert without_a_batch.get_asset_check_evaluations() == []


def test_doubtful_chunks_warn_until_a_reviewer_decides_and_the_sensor_applies_that(tick, docs):
    doubtful = note("Smudged", "A walrus sleeps. " + prose(1) + " \ufffd\ue001\ufffd" * 14)
    write(docs, notes(1) | {"smudged.md": doubtful})
    (result,) = tick()
    assert (result.success, checks(result)) == (True, {"chunk_review": ("WARN", ["smudged.md"])})

    (case,) = ReviewQueue().cases([item for item in ReviewQueue().items() if item.cause == "doubtful"])
    Indexer().decide([Decision(case.subject, Action.CORRECT, text="A narwhal sleeps.")], "test")
    (result,) = tick()
    assert (result.success, checks(result), found("narwhal"), found("walrus")) == (True, {}, {"smudged.md"}, set())


def test_bad_files_in_a_clean_source_raise_the_drift_check_in_their_own_run(tick, docs):
    Indexer().sync(write(docs, notes(40)))
    write(docs, {f"{at}.txt": GARBLED["garbled.txt"] + str(at) for at in range(12)})
    (result,) = tick()
    assert (result.success, checks(result)["drift"][0], set(checks(result)["drift"][1])) == (True, "WARN", {"docs"})


@pytest.mark.parametrize("table_and_column", ["changes SET seen = seen", "listings SET listed = listed"])
def test_a_change_or_a_listing_that_is_overdue_fails_the_audit(tick, docs, table_and_column):
    write(docs, notes(1))
    Indexer().discover()
    assert [(check.check_name, check.passed) for check in tick.run("audit").get_asset_check_evaluations()] == [
        ("freshness", True)
    ]
    alter(f"UPDATE {table_and_column} - INTERVAL 7 HOUR")
    assert checks(tick.run("audit")) == {"freshness": ("ERROR", ["docs"])}


def test_maintenance_evaluates_and_recall_under_the_floor_fails(tick, docs, workdir, monkeypatch):
    Indexer().sync(write(docs, {"otter.md": note("Otter", "An otter swims."), "mute.md": note("Mute")}))
    questions = [
        {"question": "who swims?", "source": "otter.md", "quote": "An otter swims."},
        {"question": "who builds?", "source": "mute.md", "quote": "A beaver builds."},
    ]
    write(workdir, {"questions.jsonl": "\n".join(map(json.dumps, questions))})
    monkeypatch.setenv("GROUNDKIT_EVAL_QUESTIONS", "questions.jsonl")
    assert checks(tick.run("maintenance")) == {"evaluation_floor": ("ERROR", ["mute.md"])}
    assert list(checks(tick.run("audit"))) == ["evaluation_floor"]
    monkeypatch.setenv("GROUNDKIT_MIN_RECALL", "0.5")
    assert checks(tick.run("audit")) == {}


def test_replay_takes_typed_config_and_leaves_the_rest_to_the_sensor(tick, docs):
    write(docs, notes(2))
    Indexer().discover()
    alter("INSERT INTO quarantine SELECT parse_key, 'parse', 'it stalled', NULL, NULL, now() FROM documents")
    result = tick.run("replay_quarantine", run_config={"ops": {"replay": {"config": {"paths": ["*-01.md"]}}}})
    assert (result.success, jobs(tick())) == (True, [("ingest_batch", True)])
    assert statuses() == {"note-00.md": "quarantined", "note-01.md": "indexed"}

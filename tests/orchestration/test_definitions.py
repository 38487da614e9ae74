"""The definitions on a real instance, with the sensor's ticks and runs driven by the test."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import dagster as dg
import pytest

from groundkit_core import Indexer
from groundkit_core.indexer import discovery
from groundkit_core.sources import content
from groundkit_dagster import build_definitions, runs
from groundkit_dagster.factory import build_location
from tests.fake_openai import error
from tests.indexer.served import exported, found, statuses
from tests.orchestration.driving import GARBLED, STAGES, Driver, checks, jobs, metadata
from tests.writing import PATIENCE_S, note, notes, write

ROOT = Path(__file__).parents[2]


def test_everything_loads_without_a_collection_or_settings(workdir):
    defs = build_location()
    dg.Definitions.validate_loadable(defs)
    parents = {
        spec.key.path[0]: [dep.asset_key.path[0] for dep in spec.deps] for spec in defs.resolve_all_asset_specs()
    }
    assert parents == {name: STAGES[:at][-1:] for at, name in enumerate(STAGES)}
    assert (len(defs.sensors), len(defs.schedules), sum(len(each.check_keys) for each in defs.asset_checks)) == (
        3,
        3,
        10,
    )
    with dg.instance_for_test() as instance:
        assert "No source" in Driver(instance).evaluate().skip_message
        for sensor in ("review_sensor", "erasure_sensor"):
            assert not Driver(instance).evaluate(sensor).run_requests
        for schedule in defs.schedules:
            assert "no collection" in schedule.evaluate_tick(dg.build_schedule_context(instance)).skip_message
    assert list(workdir.iterdir()) == []


def test_dev_uses_the_instance_settings_of_the_top_level():
    assert (ROOT / "dagster.yaml").read_text() == (ROOT / "groundkit_core/cli/dagster.yaml").read_text()


def test_each_asset_does_its_own_stage_and_a_hold_warns_without_failing(tick, docs, api):
    write(docs, notes(3) | GARBLED | {"bad.pdf": b"%PDF-1.4 no more"})
    (result,) = tick()
    assert result.success
    assert metadata(result, "discovered_files")["documents"] == 5
    assert metadata(result, "parsed_documents").items() >= {"parsed": 4, "quarantined": 1}.items()
    assert metadata(result, "enriched_chunks").items() >= {"documents_chunked": 4, "chunks": 3, "held": 1}.items()
    assert metadata(result, "embeddings")["chunks_embedded"] == len(api.billed) == 3
    assert metadata(result, "search_index")["searchable"] == 3
    assert metadata(result, "embeddings")["dollars"] > 0
    assert checks(result) == {"confidence": ("WARN", ["garbled.txt"]), "quarantine_rate": ("WARN", ["bad.pdf"])}
    assert len(result.get_asset_check_evaluations()) == 8
    assert (tick(), tick.evaluate().skip_message) == ([], "Nothing has changed.")


def test_too_many_holds_block_the_batch_and_are_not_retried(tick, docs, api, monkeypatch):
    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 0)
    monkeypatch.setenv("GROUNDKIT_MAX_HELD_SHARE", "0.2")
    write(docs, notes(1) | GARBLED)
    assert (jobs(tick()), api.billed, tick()) == ([("ingest_batch", False)], [], [])
    monkeypatch.setenv("GROUNDKIT_MAX_HELD_SHARE", "0.6")
    assert jobs(tick()) == [("ingest_batch", True)]


def test_changes_without_new_content_take_the_reconcile_job_and_pay_nothing(tick, docs, api):
    Indexer().sync(write(docs, notes(3)))
    api.take_billed()
    (docs / "note-00.md").touch()
    assert tick() == []
    (docs / "note-00.md").rename(docs / "renamed.md")
    (docs / "note-01.md").unlink()
    shutil.copy(docs / "note-02.md", docs / "copy.md")
    assert jobs(tick()) == [("reconcile", True)]
    assert {chunk.source for chunk in exported()} == {"renamed.md", "note-02.md", "copy.md"}
    assert (tick(), api.billed) == ([], [])


def test_a_failed_run_is_asked_for_again_after_a_wait_and_not_for_ever(tick, docs, api, monkeypatch):
    monkeypatch.setenv("GROUNDKIT_EMBED_RETRIES", "0")
    monkeypatch.setattr(runs, "MAX_TRIES", 2)
    api.fault = lambda inputs: error(503)
    write(docs, notes(1))
    assert (jobs(tick()), tick()) == ([("ingest_batch", False)], [])
    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 0)
    assert (jobs(tick()), tick()) == ([("ingest_batch", False)], [])
    assert statuses() == {"note-00.md": "pending"}


def test_a_file_that_is_still_being_written_or_moved_is_left_for_a_later_tick(tick, docs, monkeypatch):
    Indexer().sync(write(docs, {"old.md": note("Old", "A walrus.")}))
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 3600 * 10**9)
    (docs / "old.md").rename(docs / "moved.md")
    write(docs, notes(1))
    assert (tick(), found("walrus")) == ([], {"old.md"})
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 0)
    assert jobs(tick()) == [("reconcile", True), ("ingest_batch", True)]
    assert found("walrus") == {"moved.md"}


def test_a_large_change_is_fingerprinted_by_a_run_rather_than_a_tick(tick, docs, monkeypatch):
    monkeypatch.setattr(discovery, "_GLANCE_FILES", 2)
    write(docs, notes(3))
    assert (jobs(tick()), jobs(tick())) == ([("reconcile", True)], [("ingest_batch", True)])


def test_a_missing_source_fails_the_tick_and_removes_nothing(tick, docs):
    Indexer().sync(write(docs, notes(1)))
    shutil.rmtree(docs)
    with pytest.raises(dg.Failure, match="Nothing was removed"):
        tick()
    assert len(exported()) == 1


def test_a_file_past_the_size_limit_does_not_keep_the_sensor_busy(tick, docs, monkeypatch):
    monkeypatch.setattr(discovery, "_GLANCE_BYTES", 1 << 19)
    monkeypatch.setenv("GROUNDKIT_MAX_FILE_MB", "1")
    write(docs, notes(1) | {"huge.txt": "x " * (1 << 20)})
    assert (jobs(tick()), tick()) == ([("ingest_batch", True)], [])


def test_a_run_whose_process_died_is_failed_and_its_batch_asked_for_again(tick, docs, api, monkeypatch):
    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 0)
    write(docs, notes(1))
    (key,) = Indexer().discover().batches
    tick.instance.add_dynamic_partitions("groundkit_batches", [key])
    asked, killed = threading.Event(), threading.Event()
    api.fault = lambda inputs: asked.set() or (killed.wait(PATIENCE_S) and None)
    script = (
        "import dagster; from groundkit_dagster.definitions import defs\n"
        f"defs.resolve_job_def('ingest_batch').execute_in_process(partition_key={key!r}, "
        "instance=dagster.DagsterInstance.get())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert asked.wait(PATIENCE_S)
        assert tick() == []
        process.kill()
    killed.set()
    assert jobs(tick()) == [("ingest_batch", True)]
    assert [run.status.name for run in tick.instance.get_runs()] == ["SUCCESS", "FAILURE"]


def test_the_sensor_leaves_alone_what_a_sync_is_working_on(tick, docs):
    ticks = []
    Indexer(watcher=lambda progress: progress.stage == "parse" and ticks.append(tick())).sync(write(docs, notes(1)))
    assert ticks
    assert not any(ticks)


def test_two_collections_merge_into_a_location_with_its_own_executor_and_names(api, workdir, monkeypatch):
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 0)
    write(workdir / "same", notes(1))
    tables = (f'[collections.{name}.sources.docs]\npath = "same"\n' for name in ("legal", "sales"))
    write(workdir, {"groundkit.toml": "".join(tables)})
    assert {sensor.name for sensor in build_location().sensors} >= {"legal_folder_sensor", "sales_folder_sensor"}

    theirs = dg.Definitions(
        assets=[dg.asset(name="embeddings")(lambda: None)],
        jobs=[dg.define_asset_job("reconcile", "embeddings")],
        resources={"collection": 1},
        executor=dg.multiprocess_executor,
        loggers={"json": dg.json_console_logger},
    )
    defs = dg.Definitions.merge(theirs, build_definitions("legal", "legal"), build_definitions("sales", "sales"))
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_job_def("legal_ingest_batch").executor_def.name == "in_process"
    with dg.instance_for_test() as instance:
        driver = Driver(instance, lambda: defs)
        (waiting,) = driver.evaluate("legal_folder_sensor").run_requests
        instance.add_run(dg.DagsterRun("legal_ingest_batch", tags={runs.PARTITION_TAG: waiting.partition_key}))
        assert jobs(driver("legal_folder_sensor")) == []
        assert jobs(driver("sales_folder_sensor")) == [("sales_ingest_batch", True)]
    assert (set(statuses("legal").values()), set(statuses("sales").values())) == ({"pending"}, {"indexed"})


@pytest.mark.parametrize("budget", ["RUN", "DAY"])
def test_a_spent_budget_is_no_failure_and_the_work_goes_on_when_it_is_raised(tick, docs, api, monkeypatch, budget):
    monkeypatch.setattr(runs, "_PAUSE_S", 3600 if budget == "RUN" else 0)
    monkeypatch.setenv("GROUNDKIT_EMBED_PRICE", "10000")
    monkeypatch.setenv(f"GROUNDKIT_{budget}_BUDGET", "2")
    write(docs, notes(3))
    (result,) = tick()
    assert (result.success, len(result.get_asset_materialization_events())) == (True, 3)
    assert (jobs(tick()), tick()) == ([("reconcile", True)], [])
    assert set(statuses().values()) == {"indexed", "pending"}
    monkeypatch.setenv(f"GROUNDKIT_{budget}_BUDGET", "100")
    assert (jobs(tick()), len(api.billed)) == ([("ingest_batch", True)], 3)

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
from groundkit_dagster import runs
from groundkit_dagster.definitions import build_definitions
from tests.fake_openai import error
from tests.indexer.served import exported, found, statuses
from tests.writing import note, notes, write

ROOT = Path(__file__).parents[2]
STAGES = ["discovered_files", "parsed_documents", "enriched_chunks", "embeddings", "search_index"]
GARBLED = {"garbled.txt": "\ufffd\ue001\ufffd " * 90}


def evaluate(defs, instance):
    with dg.build_sensor_context(
        instance_ref=instance.get_ref(), definitions=defs, resources=defs.resources
    ) as context:
        return defs.resolve_sensor_def("folder_sensor").evaluate_tick(context)


@pytest.fixture
def tick(api, docs, monkeypatch):
    """Evaluates the sensor, executes what it asks for, and returns the results."""
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 0)
    Indexer().add_source(docs)
    with dg.instance_for_test() as instance:

        def run():
            defs = build_definitions()
            data = evaluate(defs, instance)
            for request in data.dynamic_partitions_requests:
                instance.add_dynamic_partitions(request.partitions_def_name, request.partition_keys)
            return [
                defs.resolve_job_def(request.job_name).execute_in_process(
                    instance=instance, partition_key=request.partition_key, raise_on_error=False
                )
                for request in data.run_requests
            ]

        run.instance = instance
        yield run


def jobs(results):
    return [(result.dagster_run.job_name, result.success) for result in results]


def metadata(result, asset):
    return {key: value.value for key, value in result.asset_materializations_for_node(asset)[0].metadata.items()}


def versions():
    return {spec.key.path[0]: spec.code_version for spec in build_definitions().resolve_all_asset_specs()}


def test_everything_loads_without_a_collection_or_settings(workdir):
    defs = build_definitions()
    dg.Definitions.validate_loadable(defs)
    parents = {
        spec.key.path[0]: [dep.asset_key.path[0] for dep in spec.deps] for spec in defs.resolve_all_asset_specs()
    }
    assert parents == {name: STAGES[:at][-1:] for at, name in enumerate(STAGES)}
    with dg.instance_for_test() as instance:
        assert "No source" in evaluate(defs, instance).skip_message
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
    (check,) = result.get_asset_check_evaluations()
    assert (check.passed, check.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert check.metadata["held"].records[0].data["document"] == "garbled.txt"
    assert tick() == []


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


def test_a_new_chunk_size_changes_one_code_version_and_its_run_parses_nothing(tick, docs, monkeypatch):
    Indexer().sync(write(docs, notes(2)))
    before = versions()
    monkeypatch.setenv("GROUNDKIT_CHUNK_TOKENS", "64")
    assert [name for name, version in versions().items() if version != before[name]] == ["enriched_chunks"]
    (result,) = tick()
    assert metadata(result, "parsed_documents")["parsed"] == 0
    assert max(chunk.tokens for chunk in exported()) <= 64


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
    api.fault = lambda inputs: asked.set() or (killed.wait(60) and None)
    script = (
        "import dagster; from groundkit_dagster.definitions import defs\n"
        f"defs.resolve_job_def('ingest_batch').execute_in_process(partition_key={key!r}, "
        "instance=dagster.DagsterInstance.get())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert asked.wait(120)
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

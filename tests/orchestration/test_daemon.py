"""`groundkit dev`, with the real webserver and daemon."""

import json
import os
import signal
import subprocess
from urllib.request import Request, urlopen

import dagster as dg
import pytest

from groundkit_core import Indexer
from tests.conftest import COMMAND
from tests.indexer.served import exported, found
from tests.writing import eventually, free_port, note, notes, write

PATIENCE_S = 180


@pytest.fixture
def port(api, docs, workdir):
    write(docs, notes(2) | {"first.md": note("First", "An otter.")})
    port = free_port()
    with subprocess.Popen([*COMMAND, "dev", "docs", "--port", str(port)], start_new_session=True) as dev:
        try:
            eventually((workdir / ".groundkit/index/state.json").exists, PATIENCE_S)
            yield port
        finally:
            os.killpg(dev.pid, signal.SIGINT)
            try:
                dev.wait(60)
            except subprocess.TimeoutExpired:
                os.killpg(dev.pid, signal.SIGKILL)


def graphql(port, query):
    body = json.dumps({"query": query}).encode()
    with urlopen(Request(f"http://127.0.0.1:{port}/graphql", body, {"Content-Type": "application/json"})) as reply:
        return json.load(reply)["data"]


@pytest.mark.server
def test_a_watched_folder_is_followed_and_equals_a_command_line_ingest(port, docs, workdir, api):
    assert found("otter") == {"first.md"}
    write(docs, {"dropped.md": note("Dropped", "A beaver.")})
    (docs / "first.md").unlink()
    eventually(lambda: found("beaver") and not found("otter"), PATIENCE_S)

    with dg.DagsterInstance.from_config(str(workdir / ".groundkit/dagster")) as instance:
        assert not instance.telemetry_enabled
        eventually(lambda: all(run.is_success for run in instance.get_runs()), PATIENCE_S)
        (sensor,) = instance.all_instigator_state()

        def reasons():
            return [
                tick.skip_reason
                for tick in instance.get_ticks(sensor.instigator_origin_id, sensor.selector_id, limit=3)
            ]

        runs = instance.get_runs_count()
        eventually(lambda: reasons().count("Nothing has changed.") >= 2, PATIENCE_S)
        assert instance.get_runs_count() == runs

    nodes = graphql(port, "{ assetNodes { partitionStats { numMaterialized numFailed } } }")["assetNodes"]
    assert [node["partitionStats"] for node in nodes] == [{"numMaterialized": 2, "numFailed": 0}] * 5
    assert len(api.billed) == 4
    Indexer("by-hand").sync(docs)
    assert exported() == exported("by-hand")

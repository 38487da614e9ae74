"""Parsing on two Celery workers, with real Postgres, Redis and S3."""

import contextlib
import os
import signal
import time

import pytest

from groundkit_core import Indexer
from tests.indexer.served import exported
from tests.orchestration.deployment import PATIENCE_S, dev, soon, worker
from tests.s3 import BUCKET, client, s3
from tests.servers import postgres, redis
from tests.writing import eventually, note, prose, write

TIMEOUT_S = 8
STALLING = """
import os, pathlib, signal, sys
if "workers.child" in " ".join(sys.orig_argv):
    pathlib.Path(__file__).with_name("stalled").touch()
    os.kill(os.getpid(), signal.SIGSTOP)
"""
"""As `sitecustomize`, suspends a worker's parser at its start, so that the worker stays in the middle of a parcel."""


def taken(process):
    return process.log.read_text().count("] received")


@pytest.mark.server
def test_a_killed_workers_parcel_goes_to_the_other_and_a_slow_one_does_not(docs, workdir, api, monkeypatch):
    write(docs, {f"{at}.md": note(f"Note {at}", *(prose(f"{at}.{n}") for n in range(90))) for at in range(4)})
    with contextlib.ExitStack() as stack:
        variables = stack.enter_context(s3()) | {
            "GROUNDKIT_POSTGRES_URL": stack.enter_context(postgres()),
            "GROUNDKIT_BROKER_URL": stack.enter_context(redis()),
            "GROUNDKIT_FILE_STORE": f"s3://{BUCKET}/parcels",
            "GROUNDKIT_WORKER_TIMEOUT": str(TIMEOUT_S),
            "GROUNDKIT_WORKERS": "1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        keeper = {"GROUNDKIT_COLLECTION": str(workdir / ".groundkit")}
        stack.enter_context(worker("groundkit-collection", workdir / "keeper", "keeper", **keeper))
        trap = write(workdir / "trap", {"sitecustomize.py": STALLING})
        doomed = stack.enter_context(worker("groundkit-parse", workdir / "doomed", "doomed", PYTHONPATH=str(trap)))
        never = [f"--set={name}_cron=0 0 1 1 *" for name in ("reconcile", "maintenance")]
        ui = stack.enter_context(dev("docs", "--set=parcels=3", *never))

        eventually((trap / "stalled").exists, PATIENCE_S)
        docs.rename(workdir / "away")  # No worker can reach the source now.
        survivor = stack.enter_context(worker("groundkit-parse", workdir / "survivor", "survivor"))
        soon(lambda: survivor.log.read_text().count("succeeded") == 2)
        time.sleep(TIMEOUT_S + 12)  # Redis is searched for overdue steps every ten seconds.
        assert (taken(doomed), taken(survivor)) == (1, 2)

        (workdir / "away").rename(docs)
        os.killpg(doomed.pid, signal.SIGKILL)
        assert soon(lambda: ui.ended("dagster/partition")) == [("ingest_batch", "SUCCESS")]
        assert (taken(survivor), survivor.log.read_text().count("succeeded"), ui.materialized()) == (3, 3, [1] * 5)
        assert "not in this worker" not in survivor.log.read_text()
        assert [path.name for path in (workdir / "survivor").iterdir()] == ["log"]
        listed = client(variables).list_objects_v2(Bucket=BUCKET).get("Contents", [])
        assert [entry["Key"] for entry in listed if not entry["Key"].endswith("/")] == []

    assert len(api.billed) == len(set(api.billed))
    Indexer("by-hand").sync(docs)
    assert exported() == exported("by-hand")

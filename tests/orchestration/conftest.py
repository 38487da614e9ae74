import dagster as dg
import pytest

from groundkit_core import Indexer
from groundkit_core.sources import content
from groundkit_dagster import runs
from tests.orchestration.driving import Driver


@pytest.fixture
def tick(api, docs, monkeypatch):
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 0)
    monkeypatch.setattr(runs, "_FIRST_BACKOFF_S", 3600)
    monkeypatch.setenv("GROUNDKIT_WORKERS", "1")
    Indexer().add_source(docs)
    with dg.instance_for_test() as instance:
        yield Driver(instance)

import pytest

from groundkit_core import Indexer
from tests.metrics.receiving import Receiver
from tests.writing import notes, write


@pytest.fixture
def clean(api, docs, monkeypatch):
    """A source with a history of forty sound documents."""
    monkeypatch.setenv("GROUNDKIT_WORKERS", "1")
    assert Indexer(ocr=False).sync(write(docs, notes(40))).alarms == ()
    return docs


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server

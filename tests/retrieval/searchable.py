"""Collections for the tests of search, made by the real indexer with the fake API's vectors."""

from contextlib import contextmanager

import pytest

from groundkit_core import Indexer, Searcher
from tests.fake_openai import KEY, FakeOpenAI
from tests.writing import write


@contextmanager
def searchable(folder, sources, **settings):
    """Yields a searcher over `sources`, which maps each name to its files."""
    with FakeOpenAI() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", KEY)
        indexer = Indexer(folder / "collection", embedder="openai", dimensions=256, base_url=server.url, **settings)
        indexer.sync(*(write(folder / name, files) for name, files in sources.items()))
        yield Searcher(indexer.collection)
        server.shutdown()


def sources_of(hits):
    return [hit.source for hit in hits]

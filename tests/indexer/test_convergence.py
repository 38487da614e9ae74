"""Whatever happened to the files in between, a sync leaves what a fresh ingest would, and pays for no text twice."""

import itertools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groundkit_core import Indexer, IngestionPipeline
from tests.indexer.served import exported
from tests.writing import note, prose, write

CONTENTS = [
    *(note("Shared", *(prose(seed) for seed in range(start, start + 8))) for start in range(3)),
    note("Other"),
    "",
    b"%PDF-1.7 broken",
]
FOLDERS = st.dictionaries(st.sampled_from(["a.md", "b.md", "x/a.md", "x/y/c.md"]), st.sampled_from(CONTENTS))
_numbers = itertools.count()


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(FOLDERS, min_size=4, max_size=4))
def test_any_history_of_a_folder_converges(api, workdir, history):
    root = workdir / str(next(_numbers))
    docs = root / "docs"
    docs.mkdir(parents=True)
    api.take_billed()
    for files in history:
        for stale in [file for file in docs.rglob("*.md") if file.relative_to(docs).as_posix() not in files]:
            stale.unlink()
        Indexer(root / "kept", workers=1).sync(write(docs, files))
        fresh = IngestionPipeline(workers=1).ingest_directory(docs)
        assert [(chunk.source, chunk.header, chunk.text) for chunk in exported(root / "kept")] == [
            (ingested.source, chunk.header, chunk.text) for ingested in fresh for chunk in ingested.chunks
        ]
    assert len(api.billed) == len(set(api.billed))

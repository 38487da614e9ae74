import pytest

from groundkit_core import IngestionPipeline
from groundkit_core.errors import SetupError
from tests.writing import note, notes, write

pytestmark = pytest.mark.usefixtures("api")


def test_a_file_gives_chunks_with_the_context_header(docs):
    text = "---\ntitle: Annual report\ndate: 2025-11-03\n---\n## Results\n\n### Europe\n\nRevenue fell 12%.\n"
    (chunk,) = IngestionPipeline().ingest(write(docs, {"a.md": text}) / "a.md").chunks
    assert chunk.header == "[Source: Annual report (2025-11)] [Section: Results > Europe]"
    assert chunk.text.endswith("Revenue fell 12%.")


def test_a_folder_gives_an_outcome_for_each_file_in_order_and_nothing_is_stored_or_sent(docs, workdir, api):
    files = notes(70) | {"z-bad.pdf": b"%PDF-1.4 no more", "z-tool.bin": bytes(64), "z.md": note("Skipped")}
    outcomes = IngestionPipeline(workers=1).ingest_directory(write(docs, files), exclude=["z.md"])
    assert [outcome.source for outcome in outcomes] == list(files)[:-1]
    assert [outcome.status for outcome in outcomes] == ["passed"] * 70 + ["failed", "unsupported"]
    assert all(bool(outcome.chunks) != bool(outcome.reason) for outcome in outcomes)
    assert (list(workdir.iterdir()), api.requests) == ([docs], [])


def test_ingest_takes_one_file(docs):
    with pytest.raises(SetupError, match="ingest_directory"):
        IngestionPipeline().ingest(docs)

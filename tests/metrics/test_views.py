import time
from pathlib import Path

import pytest

from groundkit_core import Indexer, Metrics
from groundkit_core.errors import SettingsError
from groundkit_core.metrics.stories import Stories
from groundkit_core.metrics.views import VIEWS
from tests.indexer.served import exported
from tests.printing import english, pdf, scan
from tests.writing import json_lines, note, notes, write


@pytest.fixture
def mixed(api, docs):
    report = pdf(english(1), {"scan": scan(english(2))})
    Indexer(ocr=False).sync(write(docs, notes(2) | {"report.pdf": report, "copy.pdf": report, "bad.pdf": b"%PDF-1.4"}))
    return docs


def test_the_views_add_up(mixed, groundkit):
    Indexer().sync()
    metrics, chunks = Metrics(), exported()
    whole, _, pdfs = metrics.rows("source_health")
    assert (whole["documents"], whole["quarantine_rate"], whole["chunks"]) == (5, 0.2, len(chunks))
    assert (pdfs["docling.escalation_rate"], pdfs["held_rate"], pdfs["duplicate_rate"]) == (
        0.5,
        0.5,
        pytest.approx(1 / 3),
    )
    assert sum(row["chunks"] for row in metrics.rows("chunk_sizes")) == len(chunks)
    assert sum(row["pages"] for row in metrics.rows("confidence_distribution") if row["grade"] == "poor") == 2
    idle, first = metrics.rows("run_costs")
    assert (idle["dollars"], idle["tokens_skipped"]) == (0, whole["tokens"])
    assert first["dollars"] == pytest.approx(first["tokens_embedded"] * 2e-8)
    assert {row["stage"] for row in metrics.rows("stage_times")} == {"discover", "parse", "chunk", "embed", "publish"}
    assert {row["run"] for row in metrics.rows("run_metrics", runs=1)} == {idle["run"]}
    assert json_lines(groundkit("metrics", "--json").stdout)[0].keys() == VIEWS.keys()
    assert "docling.escalation_rate     33.3%" in groundkit("metrics").stdout


def test_every_view_column_and_count_is_documented(mixed):
    metrics, manual = Metrics(), (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    sections = {section.split("`")[0]: section for section in manual.split("\n### `")[1:]}
    assert sections.keys() == VIEWS.keys()
    for view, section in sections.items():
        names = [row["column_name"] for row in metrics.query(f"DESCRIBE {view}")]
        names += [row["name"] for row in metrics.rows(view) if "name" in row]
        assert [name for name in names if f"`{name}`" not in section] == []


def test_freshness_lag_is_the_age_of_what_is_waiting(mixed):
    started = time.time()
    write(mixed, {"new.md": note("New")})
    Indexer().discover()
    assert 0 < Metrics().rows("source_health")[0]["freshness_lag_seconds"] < time.time() - started
    Indexer().sync()
    assert Metrics().rows("source_health")[0]["freshness_lag_seconds"] == 0


def test_a_users_query_reads_the_manifest_and_nothing_else(mixed):
    assert Metrics().query("SELECT count(*) AS n FROM documents") == [{"n": 5}]
    for query in ("DELETE FROM documents", "FROM read_text('docs/note-00.md')", "SELEC"):
        with pytest.raises(SettingsError, match="The query failed"):
            Metrics().query(query)


def test_a_story_says_why_each_version_was_or_was_not_processed(mixed, groundkit):
    original = (mixed / "note-00.md").read_text()
    Indexer().sync(write(mixed, {"note-00.md": note("Edited")}))
    Indexer().sync(write(mixed, {"note-00.md": original}))
    Indexer(chunk_tokens=200).sync()
    assert [version.explanation for version in Stories().tell("docs", "note-00.md").versions] == [
        "first seen; sent to the parser",
        "its bytes changed; sent to the parser",
        "its bytes changed; not parsed again, since an earlier version had the same bytes",
        "a setting of the gate, the chunker or the model changed; chunked again from the stored parse",
    ]
    chunk = next(chunk for chunk in exported() if chunk.source == "report.pdf")
    said = groundkit("explain", chunk.id).stdout
    assert all(
        words in said for words in ("docs:report.pdf is partial", "docs:copy.pdf", "has ink but no text", "waiting")
    )
    (mixed / "note-01.md").unlink()
    Indexer().sync()
    assert "it left the source" in groundkit("explain", "note-01.md").stdout
    assert "knows no document" in groundkit("explain", "nothing.md", code=1).stderr

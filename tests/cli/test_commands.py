"""The real command in a process of its own."""

import contextlib
import json
import os
import pty
import re
import shlex
import subprocess
import threading
from pathlib import Path

import polars as pl
import pytest

from tests.conftest import COMMAND
from tests.fake_openai import error, vector_of
from tests.writing import json_lines, note, notes, write

ROOT = Path(__file__).parents[2]
BROKEN = {"broken.pdf": b"%PDF-1.4 and no more"}
CHUNK_KEYS = {"id", "source", "text", "header", "section", "pages", "tokens"}


@pytest.mark.model
def test_the_readme_example_finds_its_answer_with_the_local_model(groundkit, workdir):
    (workdir / "examples").symlink_to(ROOT / "examples")
    line = re.search(r"(?m)^uv run groundkit ingest examples.*$", (ROOT / "README.md").read_text())[0]
    ingested, searched = (groundkit(*shlex.split(command)[3:]) for command in line.split("&&"))
    assert re.search(rf"{len(list((ROOT / 'examples').iterdir()))} indexed", ingested.stdout)
    assert searched.stdout.strip() in (ROOT / "README.md").read_text()
    (hit,) = json.loads(groundkit("search", "--mode", "dense", "-k1", "--json", "electricity stored in a cell").stdout)
    assert (hit["source"], hit["pages"]) == ("e-bike-manual.pdf", [1])


def test_ingest_then_every_way_of_reading(groundkit, api, docs, workdir):
    write(docs, {"zoo/a.md": note("Zoo", "## Birds", "The kiwi cannot fly.\u2028Truly.")} | notes(2) | BROKEN)
    counts = json.loads(groundkit("ingest", docs, "-c", "kept", "--json").stdout)
    expected = {"discovered": 4, "unchanged": 0, "indexed": 3, "removed": 0, "held": 0, "quarantined": 1}
    assert counts.items() >= (expected | {"unsupported": 0, "parsed": 3, "chunks_embedded": 3}).items()

    listed = json_lines(groundkit("documents", "-c", "kept", "--json").stdout)
    assert [(row["source"], row["status"], row["chunks"]) for row in listed][::3] == [
        ("broken.pdf", "quarantined", 0),
        ("zoo/a.md", "indexed", 1),
    ]
    assert "3 indexed, 1 quarantined" in groundkit("status", "-c", "kept").stdout

    chunks = json_lines(groundkit("export", "-c", "kept").stdout)
    stateless = json_lines(groundkit("chunk", docs).stdout)
    assert [{key: c[key] for key in CHUNK_KEYS} for c in chunks] == [{k: c[k] for k in CHUNK_KEYS} for c in stateless]
    assert sum(chunk["tokens"] for chunk in chunks) == counts["tokens_embedded"]
    groundkit("export", "-c", "kept", "--out", "all.parquet")
    last = pl.read_parquet("all.parquet").row(-1, named=True)
    assert last["vector"] == pytest.approx(vector_of(f"{last['header']}\n{last['text']}", 1536), abs=1e-6)

    assert "1. zoo/a.md, Zoo > Birds" in groundkit("search", "which", "kiwi?", "-c", "kept").stdout
    write(workdir, {"q.jsonl": '{"question": "kiwi"}\n\n{"question": "nothing here"}\n'})
    first, second = json_lines(groundkit("search", "--queries", "q.jsonl", "--mode=keyword", "-c", "kept").stdout)
    assert (first[0].items() >= chunks[-1].items(), second) == (True, [])


def test_the_summary_and_the_quarantine_explain_a_bad_file(groundkit, api, docs):
    summary = groundkit("ingest", write(docs, notes(1) | BROKEN)).stdout
    assert re.search(r"(?s)2 documents in .*1 indexed.*1 quarantined.*broken\.pdf: .*PDF", summary)
    groundkit("ingest", "--strict", code=3)
    assert "broken.pdf" in groundkit("quarantine", "list").stdout
    assert re.search(r"stage +parse", groundkit("quarantine", "-c", ".groundkit", "show", "*.pdf").stdout)
    assert "Nothing in quarantine" in groundkit("quarantine", "show", "other.pdf", code=1).stderr
    assert json.loads(groundkit("quarantine", "replay", "--json").stdout)["quarantined"] == 1
    assert "Removed 1 document" in groundkit("drop", "docs").stdout


def test_exit_codes(groundkit, api, docs, monkeypatch):
    assert "no collection" in groundkit("status", code=1).stderr
    assert "no source" in groundkit("ingest", code=2).stderr
    assert "no such setting" in groundkit("ingest", docs, "--set", "colour=red", code=2).stderr
    assert "QUERY" in groundkit("search", code=2).stderr
    api.fault = lambda inputs: error(503)
    assert "HTTP 503" in groundkit("ingest", write(docs, notes(1)), "--set", "embed_retries=0", code=1).stderr
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    stopped = groundkit("ingest", code=1)
    assert ("OPENAI_API_KEY" in stopped.stderr, "sk-wrong" in stopped.stderr, stopped.stdout) == (True, False, "")


def test_parse_writes_markdown_and_json_and_stores_nothing(groundkit, docs, workdir):
    write(docs, {"sub/a.md": note("Title", "Some text.")} | BROKEN)
    assert "failed: broken.pdf" in groundkit("parse", docs, ROOT / "examples/e-bike-manual.pdf", "--out", "out").stderr
    assert (workdir / "out/sub/a.md.md").read_text() == "# Title\n\nSome text.\n"
    parsed = json.loads((workdir / "out/e-bike-manual.pdf.json").read_text())
    assert (parsed["grade"], 0.9 <= parsed["score"] <= 1) == ("excellent", True)
    assert all(element["page"] and element["box"] for element in parsed["elements"])
    groundkit("parse", docs / "sub", "--out", "docling", "--docling")
    assert json.loads((workdir / "docling/a.md.json").read_text())["schema_name"] == "DoclingDocument"
    groundkit("parse", docs / "broken.pdf", "--out", "out", code=1)
    assert not (workdir / ".groundkit").exists()


def test_a_documents_text_cannot_command_the_terminal(groundkit, api, docs):
    summary = groundkit("ingest", write(docs, {"\x1b]0;title\x07.pdf": b"%PDF-1.4 broken"})).stdout
    assert "\\x1b]0;title\\x07.pdf" in summary


def test_a_terminal_gets_progress_bars_and_standard_output_only_the_result(api, docs):
    is_shown = threading.Event()
    api.fault = lambda inputs: is_shown.wait(len(api.requests) ** 2 / 4) and None  # Ever slower until it is.
    write(docs, notes(10))
    terminal, its_end = pty.openpty()
    arguments = ["ingest", "docs", "--json", "--set", "embed_batch=1", "--set", "embed_concurrency=1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=its_end, env=environment) as process:
        os.close(its_end)
        screen = b""
        with contextlib.suppress(OSError), os.fdopen(terminal, "rb", buffering=0) as reader:
            while data := reader.read(4096):
                screen += data
                if re.search(rb"embed .*%.* \d+ of 10 chunks, about .* left", screen):
                    is_shown.set()
        assert json.loads(process.stdout.read())["indexed"] == 10
    assert is_shown.is_set(), screen

"""Nothing is paid for twice, and nothing costly happens ahead of the comparison."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from groundkit_core import Indexer, IngestionPipeline, pipeline
from groundkit_core import indexer as indexer_package
from groundkit_core.sources import content
from groundkit_core.workers.pool import WorkerPool
from tests.indexer.served import exported, found
from tests.writing import note, notes, prose, write

LONG = [prose(seed) for seed in range(60)]


@pytest.fixture
def indexer(api, docs):
    write(docs, notes(3, "team/") | {"long.md": note("Long", *LONG)})
    indexer = Indexer()
    summary = indexer.sync(docs)
    assert (summary.discovered, summary.indexed, summary.parsed) == (4, 4, 4)
    assert sorted(api.take_billed()) == sorted(f"{chunk.header}\n{chunk.text}" for chunk in exported())
    return indexer


@pytest.fixture
def calls(monkeypatch):
    """Every call that is handed to a child process, which is where all parsing and chunking happen."""
    seen, submit = [], WorkerPool.submit_together

    def noted(pool, function, calls):
        seen.extend((function, *arguments) for arguments in calls)
        return submit(pool, function, calls)

    monkeypatch.setattr(WorkerPool, "submit_together", noted)
    return seen


@pytest.mark.parametrize(
    "change",
    [
        lambda docs: None,
        lambda docs: os.utime(docs / "long.md", (1, 1)),
        lambda docs: (docs / "team").rename(docs / "squad"),
        lambda docs: shutil.copytree(docs / "team", docs / "copy"),
        lambda docs: (docs / "long.md").rename(docs / "Long.markdown"),
    ],
    ids=["nothing", "touch", "rename", "copy", "extension"],
)
def test_a_change_without_new_content_is_never_parsed_chunked_or_embedded(indexer, api, docs, calls, change):
    change(docs)
    requests = len(api.requests)
    summary = indexer.sync()
    assert calls == []
    assert len(api.requests) == requests
    files = {path.relative_to(docs).as_posix() for path in docs.rglob("*") if path.is_file()}
    assert {chunk.source for chunk in exported()} == files
    assert summary.indexed + summary.unchanged == len(files)


def test_only_the_changed_file_passes_the_gate(indexer, docs, calls):
    write(docs, {"team/note-01.md": note("Changed")})
    indexer.sync()
    assert [origin.location for _, origin, *_ in calls] == [str(docs / "team/note-01.md")]


def test_a_run_with_nothing_to_do_loads_no_parser_chunker_or_embedder(indexer):
    """In a process of its own, where nothing could have been parsed or chunked without being imported."""
    script = (
        "import json, subprocess, sys; from groundkit_core import Indexer\n"
        "subprocess.Popen = None\n"
        "assert Indexer().sync().unchanged == 4; print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    ours = ("pipeline", "chunking.chunker", "parsing.markup.markdown", "embedding.openai_api", "workers.pool")
    theirs = ("docling", "markdown_it", "tiktoken", "openai", "lancedb", "polars", "numpy", "pyarrow", "dagster")
    assert set(loaded) & {*(f"groundkit_core.{name}" for name in ours), *theirs} == set()


def test_both_sides_of_the_boundary_state_it():
    assert all("IngestionPipeline" in side.__doc__ for side in (Indexer, indexer_package))
    assert all("Indexer" in side.__doc__ for side in (IngestionPipeline, pipeline))


def test_a_sentence_inserted_in_a_long_file_pays_for_at_most_three_chunks(indexer, api, docs):
    before = {chunk.id for chunk in exported()}
    write(docs, {"long.md": note("Long", *LONG[:20], f"A quokka came to visit. {LONG[20]}", *LONG[21:])})
    summary = indexer.sync()
    assert 1 <= summary.chunks_embedded == len(api.take_billed()) <= 3
    assert len({chunk.id for chunk in exported()} - before) <= 3
    assert found("quokka") == {"long.md"}


def test_a_revert_and_a_restored_file_cost_nothing(indexer, api, docs):
    original = (docs / "long.md").read_bytes()
    write(docs, {"long.md": note("Short")})
    (docs / "team/note-00.md").unlink()
    indexer.sync()
    api.take_billed()
    write(docs, {"long.md": original} | notes(1, "team/"))
    summary = indexer.sync()
    assert (summary.indexed, summary.parsed, summary.chunked, api.billed) == (2, 0, 0, [])


def test_a_new_chunk_size_parses_nothing_and_is_remembered(indexer, api):
    summary = Indexer(chunk_tokens=96).sync()
    assert (summary.parsed, summary.chunked, summary.indexed) == (0, 4, 4)
    assert max(chunk.tokens for chunk in exported()) <= 96
    assert Indexer().sync().unchanged == 4


def test_a_setting_of_another_format_redoes_nothing(indexer):
    assert Indexer(ocr=False, include_hidden=True).sync().unchanged == 4


def test_equal_text_is_embedded_once_and_every_source_is_kept(api, docs):
    shared = f"## Terms\n\n{prose('terms')} Wombat clause."
    write(docs, {name: note("Contract", f"## {name}", prose(name), shared) for name in ("a.md", "b.md")})
    Indexer().sync(docs)
    assert sum("Wombat" in text for text in api.billed) == 1
    assert found("wombat") == {"a.md", "b.md"}
    (docs / "a.md").unlink()
    Indexer().sync()
    assert found("wombat") == {"b.md"}


def test_an_edit_that_keeps_size_and_mtime_is_noticed(api, docs, monkeypatch):
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", 0)
    file = write(docs, {"a.md": note("Pets", "The office has a parrot.")}) / "a.md"
    before = file.stat()
    Indexer().sync(docs)
    file.write_text(note("Pets", "The office has a ferret."))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    Indexer().sync()
    assert (found("ferret"), found("parrot")) == ({"a.md"}, set())


@pytest.mark.parametrize(("resolution_ns", "read_again"), [(0, 0), (3600 * 10**9, 2)])
def test_only_a_file_that_was_fresh_when_hashed_is_hashed_again(api, docs, monkeypatch, resolution_ns, read_again):
    monkeypatch.setattr(content, "_CLOCK_RESOLUTION_NS", resolution_ns)
    Indexer().sync(write(docs, notes(2)))
    events = []
    Indexer(watcher=events.append).sync()
    assert sum(event.stage == "fingerprint" for event in events) == read_again

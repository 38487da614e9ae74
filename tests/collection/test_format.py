"""The stored format is public, and outlives releases."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

from groundkit_core import Catalog, Indexer, Searcher
from groundkit_core.cli import groundkit
from groundkit_core.collection import batches
from groundkit_core.errors import SetupError
from groundkit_core.fingerprint import fingerprint
from tests.indexer.served import exported, found
from tests.writing import notes, write

pytestmark = pytest.mark.usefixtures("api")


def test_fingerprints_never_change():
    """If they did, every stored collection would be embedded again."""
    assert fingerprint("model", "Été", 1, None) == "885af55af63286fcab271adfd4e991ea"


def test_plain_duckdb_reads_the_manifest_and_the_files(docs):
    Indexer().sync(write(docs, notes(3)))
    with duckdb.connect(".groundkit/manifest.duckdb", read_only=True) as database:
        assert database.sql("SELECT status, count(*) FROM document_status GROUP BY ALL").fetchall() == [("indexed", 3)]
        joined = """SELECT len(vector) FROM published p JOIN '.groundkit/chunks/*.parquet' c ON c.key = p.chunk_key
                    JOIN '.groundkit/vectors/*.parquet' v ON v.key = c.vector_key"""
        assert database.sql(joined).fetchall() == [(1536,)] * 3


def test_a_collection_from_a_newer_release_is_refused(docs, workdir):
    Indexer().add_source(docs)
    marker = workdir / ".groundkit/groundkit-collection.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format_version": 99}))
    for opener in (Indexer, Catalog, Searcher):
        with pytest.raises(SetupError, match=r"format version 99.*Upgrade"):
            opener()


@pytest.mark.parametrize("newer", ["marker", "manifest"])
def test_no_command_changes_a_collection_from_a_newer_release(docs, workdir, api, newer):
    def contents():
        files = (file for file in collection.rglob("*") if file.is_file() and file.parent.name != "locks")
        return {file: file.read_bytes() for file in files}

    collection = Indexer().collection
    Indexer().sync(write(docs, notes(1)))
    if newer == "marker":
        marker = collection / "groundkit-collection.json"
        marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format_version": 99}))
    else:
        with duckdb.connect(collection / "manifest.duckdb") as database:
            database.sql("INSERT INTO format VALUES (99)")
    before, _ = contents(), write(docs, notes(2))
    for command in ("ingest", "plan", "migrate", "gc", "verify --repair", "forget note-00.md", "drop docs", "status"):
        assert re.search(r"version 99.*Upgrade", str(CliRunner().invoke(groundkit, command).exception)), command
    assert (contents(), len(api.billed)) == (before, 1)


def test_a_collection_can_be_moved(docs, workdir):
    Indexer().sync(write(docs, notes(2)))
    before = exported()
    (workdir / ".groundkit").rename(workdir / "moved [1]*")
    assert (Indexer("moved [1]*").sync().unchanged, exported("moved [1]*")) == (2, before)


def test_a_folder_of_other_files_is_not_taken_for_a_collection(docs, workdir):
    with pytest.raises(SetupError, match="holds other files"):
        Indexer(write(workdir / "mine", notes(1))).sync(docs)


def test_a_manifest_that_another_program_has_open_is_a_clear_stop(docs):
    Indexer().sync(docs)
    script = "import duckdb; database = duckdb.connect('.groundkit/manifest.duckdb'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(SetupError, match="Close any program"):
            Indexer().sync()
        other.communicate(b"\n")


def test_batches_are_bounded_and_named_by_their_content_alone(docs, workdir, monkeypatch):
    monkeypatch.setattr(batches, "MAX_DOCUMENTS", 2)
    keys = []
    for collection, folder in (("one", docs), ("two", workdir / "other")):
        indexer = Indexer(collection)
        indexer.add_source(write(folder, {collection + name: text for name, text in notes(5).items()}))
        keys.append(indexer.discover().batches)
    assert keys[0] == keys[1]
    assert [len(indexer.members(key)) for key in keys[1]] == [2, 2, 1]


def test_a_stored_collection_of_format_1_opens_whole_and_is_not_paid_for_again(api, workdir):
    """The archive holds `docs` and their collection `kb`, with one review decision. It must never be made anew."""
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(workdir)
    assert (len(exported("kb")), found("mended", "kb"), Indexer("kb").verify().problems) == (3, {"note-00.md"}, ())
    Indexer("kb").add_source(workdir / "docs", name="docs")
    summary = Indexer("kb").sync()
    assert (summary.pending, summary.quarantined, api.billed, found("mended", "kb")) == (0, 1, [], {"note-00.md"})

import json
import os

from tests.writing import note, notes, write


def test_a_file_whose_name_is_not_utf_8_can_be_explained_forgotten_and_let_back_in(groundkit, api, docs):
    name = os.fsdecode(b"caf\xe9.md")
    groundkit("ingest", write(docs, {name: note("Menu")}))
    assert "Menu" in groundkit("explain", docs / name).stdout
    assert "was not forgotten" in groundkit("forget", "--undo", name, code=2).stderr
    assert "Erased 1 document" in groundkit("forget", name).stdout
    groundkit("forget", "--undo", json.loads(groundkit("documents", "--json").stdout)["source"])


def test_a_renamed_folder_is_reported_as_moved(groundkit, api, docs):
    groundkit("ingest", write(docs, notes(3, "old/")))
    (docs / "old").rename(docs / "new")
    (docs / "new/note-00.md").unlink()
    summary = json.loads(groundkit("ingest", "--json").stdout)
    assert [summary[count] for count in ("moved", "removed", "indexed", "chunks_embedded")] == [2, 3, 2, 0]

"""Partitions over a collection's life: adopted, stale, regrouped and erased."""

import random
from pathlib import Path

import dagster as dg

from groundkit_core import Indexer
from groundkit_core.cli.dev import erase_history
from groundkit_core.collection import batches
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.indexer.batching import BatchIndexer
from tests.indexer.served import exported
from tests.orchestration.driving import STAGES, jobs, metadata
from tests.writing import note, notes, write


def test_a_command_line_collection_is_adopted_and_a_new_setting_redoes_only_its_stages(tick, docs, api, monkeypatch):
    Indexer().sync(write(docs, notes(2)))
    api.take_billed()
    assert (tick(), tick.instance.get_runs_count(), api.billed) == ([], 0, [])
    (batch,) = tick.partitions()
    assert (tick.not_fresh(batch), tick.evaluate().skip_message) == ({}, "Nothing has changed.")

    monkeypatch.setenv("GROUNDKIT_CHUNK_TOKENS", "64")
    assert tick.not_fresh(batch) == {"enriched_chunks": "STALE"}
    assert metadata(tick.only(batch, "enriched_chunks"), "enriched_chunks")["documents_chunked"] == 2
    assert tick.not_fresh(batch) == {"embeddings": "STALE"}
    (result,) = tick()
    assert (metadata(result, "parsed_documents")["parsed"], tick.not_fresh(batch)) == (0, {})
    assert max(chunk.tokens for chunk in exported()) <= 64

    monkeypatch.setenv("GROUNDKIT_CHUNK_TOKENS", "256")
    assert (Indexer().sync().chunks_embedded, tick(), tick.not_fresh(batch)) == (0, [], {})


def test_maintenance_retires_dead_partitions_and_merges_small_ones_at_no_cost(tick, docs, api):
    for name in ("one", "two", "dead"):
        Indexer().sync(write(docs, {f"{name}.md": note(name)}))
    tick()
    before = tick.partitions()
    (docs / "dead.md").unlink()
    Indexer().sync()
    api.take_billed()
    assert tick.run("maintenance").success
    assert (len(before), tick()) == (3, [])
    (merged,) = tick.partitions()
    assert (tick.not_fresh(merged), len(Indexer().members(merged)), api.billed) == ({}, 2, [])
    tick.instance.add_dynamic_partitions("groundkit_batches", before[:1])
    assert not tick.only(before[0], "discovered_files").success


def test_after_any_edits_regrouping_leaves_each_content_in_one_of_few_batches(tick, docs, monkeypatch):
    monkeypatch.setattr(batches, "MAX_DOCUMENTS", 6)
    draw, indexer = random.Random(6), BatchIndexer()
    for _ in range(6):
        write(docs, {f"{draw.randrange(14)}.md": note(f"Note {draw.randrange(20)}") for _ in range(draw.randint(1, 9))})
        waiting = set(indexer.discover().batches)
        assert waiting <= indexer.regroup(busy=())
        with Manifest(Folder()).transaction() as manifest:  # The quickest way to have no work left.
            manifest.rows("INSERT INTO quarantine SELECT DISTINCT parse_key, '', '', NULL, NULL, now() FROM documents")
            manifest.rows("DELETE FROM quarantine WHERE rowid NOT IN (SELECT min(rowid) FROM quarantine GROUP BY key)")
        assert waiting <= indexer.regroup(busy=waiting)
        keys = indexer.regroup(busy=())
        with Manifest(Folder()).transaction() as manifest:
            living = manifest.rows("SELECT DISTINCT digest, key FROM documents LEFT JOIN batches USING (digest)")
        sizes = sorted([key for _, key in living].count(key) for key in keys)
        assert len(dict(living)) == len(living) == sum(sizes)
        assert sizes[0] > 0
        assert all(size >= 3 for size in sizes[1:])


def test_forgetting_takes_every_versions_text_out_of_the_instances_files(tick, docs):
    def holders(word):
        files = Path(tick.instance.root_directory).rglob("*")
        return [file.name for file in files if file.is_file() and word.encode() in file.read_bytes()]

    write(docs, {"other.md": note("Other", "An otter swims.")})
    tick()
    write(docs, {"secret.md": note("Zebrafish", "A quokka hides.")})
    tick()
    write(docs, {"secret.md": note("Zebrafish", "A numbat hides.")})
    tick()
    Indexer().sync(write(docs, {"third.md": note("Third")}))
    BatchIndexer().regroup(busy=())
    assert all(map(holders, ("Zebrafish", "quokka", "numbat")))

    Indexer().forget([("docs", "secret.md")])
    assert tick.evaluate("erasure_sensor").skip_message == "2 runs were deleted."
    assert (holders("Zebrafish"), holders("quokka"), holders("numbat")) == ([], [], [])
    last = tick.instance.get_latest_materialization_event(dg.AssetKey("enriched_chunks"))
    assert "otter" in str(last.asset_materialization.metadata["preview"])
    assert (jobs(tick()), tick.evaluate("erasure_sensor").skip_message) == ([], "0 runs were deleted.")
    assert all(tick.instance.get_materialized_partitions(dg.AssetKey(name)) for name in STAGES)

    Indexer().forget([("docs", "other.md")])
    assert (erase_history(Indexer()), holders("otter")) == ((), [])

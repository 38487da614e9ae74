"""`groundkit dev` on Postgres, with the real webserver and daemon."""

import psycopg
import pytest

from groundkit_core import Indexer
from tests.indexer.served import exported, found
from tests.orchestration.deployment import dev, soon
from tests.servers import postgres
from tests.writing import note, notes, write

PASSWORD = "hunter2-of-postgres"
CRONS = 'reconcile_cron = "0 0 1 1 *"\nmaintenance_cron = "{}"'
BACKFILL = """mutation($batches: [String!]) {
    launchPartitionBackfill(backfillParams: {
        partitionNames: $batches, assetSelection: [{path: ["embeddings"]}, {path: ["search_index"]}]
    }) { __typename }
}"""


@pytest.mark.server
def test_adoption_the_sensor_a_backfill_a_schedule_and_forgetting(docs, workdir, api, monkeypatch):
    Indexer().sync(write(docs, notes(2) | {"first.md": note("First", "An otter.")}))
    with postgres() as url:
        monkeypatch.setenv("GROUNDKIT_POSTGRES_URL", url.replace("postgres@", f"postgres:{PASSWORD}@"))
        monkeypatch.setenv("GROUNDKIT_WORKERS", "1")
        write(workdir, {"groundkit.toml": CRONS.format("0 0 1 1 *")})
        with dev() as ui:
            soon(lambda: ui.materialized() == [1] * 5)
            assert (ui.runs(), len(api.billed)) == ([], 3)

            write(docs, {"dropped.md": note("Dropped", "A beaver.")})
            (docs / "first.md").unlink()
            ended = soon(lambda: len(dict(ended := ui.ended("dagster/sensor_name"))) == 2 and ended)
            assert set(ended) == {("ingest_batch", "SUCCESS"), ("reconcile", "SUCCESS")}
            assert ended.count(("ingest_batch", "SUCCESS")) == 1
            assert (found("beaver"), found("otter"), ui.materialized()) == ({"dropped.md"}, set(), [2] * 5)

            batches = ui.ask("{ assetNodes { partitionKeys } }")["assetNodes"][0]["partitionKeys"]
            assert ui.ask(BACKFILL, batches=batches)["launchPartitionBackfill"] == {
                "__typename": "LaunchBackfillSuccess"
            }
            soon(lambda: len(ui.ended("dagster/backfill")) == 2)
            assert ui.ended("dagster/backfill") == [("__ASSET_JOB", "SUCCESS")] * 2

            Indexer("by-hand").sync(docs)
            assert (exported(), len(api.billed)) == (exported("by-hand"), 4 + 3)
            with psycopg.connect(url, autocommit=True) as database:

                def holding(word):
                    tables = ("event_logs", "asset_keys", "asset_check_executions", "runs", "job_ticks")
                    query = "SELECT 1 FROM {} AS t WHERE t::text LIKE %s"
                    return [name for name in tables if database.execute(query.format(name), [f"%{word}%"]).fetchone()]

                assert (holding("beaver"), holding(PASSWORD)) == (["event_logs", "asset_keys"], [])
                Indexer().forget([("docs", "dropped.md")])
                write(workdir, {"groundkit.toml": CRONS.format("* * * * *")})
                ui.ask("mutation { reloadWorkspace { __typename } }")
                soon(lambda: not holding("beaver"))
            assert soon(lambda: ui.ended("dagster/schedule_name"))[0] == ("maintenance", "SUCCESS")

    files = [file for file in workdir.rglob("*") if file.is_file()]
    assert not [file for file in files if PASSWORD.encode() in file.read_bytes() or file.suffix == ".db"]

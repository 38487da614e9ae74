"""Taking what `groundkit forget` has erased out of Dagster's storage too: titles, previews and reasons are in events.

`python -m groundkit_dagster.erasure` does it for the instance in `DAGSTER_HOME`, without a daemon.
"""

import contextlib
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, AssetKeyTable

from groundkit_dagster.collection import Collection, shared_settings
from groundkit_dagster.runs import PARTITION_TAG, Runs, batches_of


def erase(instance: dg.DagsterInstance, collection: Collection) -> int | None:
    """Delete the runs of each batch that held forgotten content. Returns how many, or None if one has yet to end."""
    cursor = f"groundkit-erased-{collection.folder.id}"
    after = instance.daemon_cursor_storage.get_cursor_values({cursor}).get(cursor)
    if not (batches := collection.catalog().forgotten(datetime.fromisoformat(after) if after else None)):
        return 0
    under_way = Runs(instance, collection).under_way()
    runs = [run for batch in batches for run in instance.get_runs(dg.RunsFilter(tags={PARTITION_TAG: batch}))]
    ended = [run.run_id for run in runs if run.is_finished]
    _delete(instance, ended)
    if (settings := shared_settings()).file_store:
        from groundkit_core.workers.parcels import FileStore

        collection.indexer().sweep(FileStore(settings), batches_of(under_way))
    if any(run.status in (dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING) for run in runs):
        return None
    instance.daemon_cursor_storage.set_cursor_values({cursor: max(batches.values()).isoformat()})
    return len(ended)


def _delete(instance: dg.DagsterInstance, runs: Sequence[str]) -> None:
    """Deleting a run leaves its checks' results, each asset's copy of its last event, and the bytes in SQLite.

    The runs themselves go last, so that a deletion which is cut off is done again.
    """
    if not runs:
        return
    storage = cast(SqlEventLogStorage, instance.event_log_storage)
    for run in runs:
        storage.delete_events(run)
        instance.compute_log_manager.delete_logs(prefix=[run])
        with storage.index_connection() as connection:
            connection.execute(AssetCheckExecutionsTable.delete().where(AssetCheckExecutionsTable.c.run_id == run))
    for entry in (record.asset_entry for record in instance.get_asset_records()):
        if entry.last_materialization and entry.last_materialization.run_id in runs:
            earlier = instance.fetch_materializations(entry.asset_key, limit=1).records
            update = AssetKeyTable.update().where(AssetKeyTable.c.asset_key == entry.asset_key.to_string())
            last = dg.serialize_value(earlier[0]) if earlier else None
            with storage.index_connection() as connection:
                connection.execute(update.values(last_materialization=last, cached_status_data=None))
    if isinstance(storage, SqliteEventLogStorage):
        for run in runs:
            for ending in ("", "-wal", "-shm"):
                Path(storage.path_for_shard(run) + ending).unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(storage.path_for_shard("index"), timeout=30)) as index:
            index.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    for run in runs:
        instance.run_storage.delete_run(run)


if __name__ == "__main__":
    from groundkit_dagster.factory import served_collections

    with dg.DagsterInstance.get() as own:
        counts = [erase(own, each) for each in served_collections() if each.folder.exists()]
    raise SystemExit(None in counts)

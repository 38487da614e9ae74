"""Showing the batches that another interface has finished as materialized partitions, without a run."""

import time
from collections.abc import Container

import dagster as dg
from dagster._core.definitions.data_version import (
    CODE_VERSION_TAG,
    DATA_VERSION_TAG,
    get_input_data_version_tag,
    get_input_event_pointer_tag,
)

from groundkit_dagster.collection import Collection

_SECONDS_A_TICK = 2


def adopt(instance: dg.DagsterInstance, collection: Collection, busy: Container[str]) -> int:
    """Only right after a listing, which has given every document the keys of the settings as they are now.

    Returns how many batches it got to. The events have counts and no text, as nothing could erase them.
    """
    versions = collection.versions()
    recorded = instance.event_log_storage.get_latest_tags_by_partition(
        collection.key("search_index"), dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG]
    )
    deadline, adopted = time.monotonic() + _SECONDS_A_TICK, 0
    for batch, (documents, chunks) in collection.catalog().finished().items():
        if batch in busy or recorded.get(batch) == {DATA_VERSION_TAG: versions["search_index"][1]}:
            continue
        instance.add_dynamic_partitions(collection.partitions, [batch])
        inputs: dict[str, str] = {}
        for asset, (code_version, data_version) in versions.items():
            key, tags = collection.key(asset), {CODE_VERSION_TAG: code_version, DATA_VERSION_TAG: data_version}
            metadata = {"documents_adopted": documents, "chunks_adopted": chunks}
            instance.report_runless_asset_event(
                dg.AssetMaterialization(key, "Found finished in the collection.", metadata, batch, tags | inputs)
            )
            (stored,) = instance.fetch_materializations(dg.AssetRecordsFilter(key, [batch]), limit=1).records
            inputs = {
                get_input_data_version_tag(key): data_version,
                get_input_event_pointer_tag(key): str(stored.storage_id),
            }
        adopted += 1
        if time.monotonic() > deadline:
            break
    return adopted

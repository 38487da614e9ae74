"""The five stages as assets."""

from collections.abc import Callable, Iterator

import dagster as dg

from groundkit_dagster import stages
from groundkit_dagster.collection import STAGES, Collection, plain_failures

EMBEDDING_POOL, VISION_POOL = "groundkit_embedding", "groundkit_vision"
"""Shared by all collections, as an API's rate limit is."""

_POOLS = {"enriched_chunks": VISION_POOL, "embeddings": EMBEDDING_POOL}
_KINDS = {"discovered_files": "duckdb", "search_index": "lancedb"}


def build_assets(collection: Collection) -> list[dg.AssetsDefinition]:
    """Each stage's settings are its code version, so a changed setting shows as stale after a reload."""
    assets: list[dg.AssetsDefinition] = []
    for name, (code_version, data_version) in collection.versions().items():
        described = {
            "key": collection.key(name),
            "description": getattr(stages, name).__doc__,
            "partitions_def": collection.batches,
            "code_version": code_version,
            "group_name": collection.name("groundkit"),
            "kinds": {_KINDS.get(name, "parquet")},
        }
        if collection.is_spread and STAGES[name] == "parse":
            from groundkit_dagster.spreading import spread_parsing

            assets.append(spread_parsing(collection, dg.DataVersion(data_version), described))
        else:
            define = dg.asset(
                deps=assets[-1:], pool=_POOLS.get(name), output_required=False, **described, **collection.needs
            )
            assets.append(define(_materializing(collection, name, dg.DataVersion(data_version))))
    return assets


def _materializing(collection: Collection, name: str, version: dg.DataVersion) -> Callable[..., object]:
    def materialize(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        with plain_failures():
            collection.catalog().require(context.partition_key)
            metadata = getattr(stages, name)(context, collection)
        if metadata is not None:
            yield dg.MaterializeResult(metadata=metadata, data_version=version)

    return materialize

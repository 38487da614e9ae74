"""The jobs: one takes a batch through every stage, and one applies the changes that bring no new content."""

import dagster as dg

from groundkit_dagster.collection import BATCHES, CollectionResource, plain_failures

ingest_batch = dg.define_asset_job(
    "ingest_batch",
    selection=dg.AssetSelection.groups("groundkit"),
    description="Takes one batch of new content from its files to the search index.",
)


class ReconcileConfig(dg.Config):
    confirm_deletes: bool = False
    """Remove documents even if much of a source is gone."""


@dg.op
def reconcile_sources(context: dg.OpExecutionContext, config: ReconcileConfig, collection: CollectionResource) -> None:
    indexer = collection.indexer()
    with plain_failures():
        pending = indexer.discover(confirm_deletes=config.confirm_deletes)
        summary = indexer.publish()
    context.instance.add_dynamic_partitions(str(BATCHES.name), list(pending.batches))
    counts = {name: getattr(summary, name) for name in ("discovered", "indexed", "removed", "pending")}
    context.add_output_metadata(counts | {"batches_waiting": len(pending.batches)})


@dg.job
def reconcile() -> None:
    """Lists the sources, applies deletes, renames, copies and reverts, and adds a partition for each new batch."""
    reconcile_sources()

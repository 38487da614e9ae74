"""The gates as asset checks. The verdicts are the core's, so every interface holds back the same pages."""

import warnings

import dagster as dg

from groundkit_dagster.collection import BATCHES, CollectionResource
from groundkit_dagster.metadata import table

# Dagster is pinned, so a change to this preview feature cannot reach users unannounced.
warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec", dg.PreviewWarning)


@dg.asset_check(asset="parsed_documents", blocking=True, partitions_def=BATCHES)
def confidence(context: dg.AssetCheckExecutionContext, collection: CollectionResource) -> dg.AssetCheckResult:
    """Warns when any page is held. Blocks the batch only when more than `max_held_share` of its pages are."""
    return confidence_of(context.partition_key, collection)


def confidence_of(batch: str, collection: CollectionResource) -> dg.AssetCheckResult:
    settings = collection.indexer().settings
    verdicts = list(collection.catalog().verdicts(batch, settings))
    pages, held = sum(count for _, count, _ in verdicts), sum(len(verdict.held) for *_, verdict in verdicts)
    share = held / pages if pages else 0.0
    return dg.AssetCheckResult(
        passed=not held,
        severity=dg.AssetCheckSeverity.ERROR if share > settings.max_held_share else dg.AssetCheckSeverity.WARN,
        description=f"{held:,} of {pages:,} pages score under {settings.hold_below:g} and are held.",
        metadata={
            "pages": pages,
            "pages_held": held,
            "held_share": round(share, 4),
            "held": table([{"document": path, "reason": v.reason} for path, _, v in verdicts if v.held]),
        },
    )

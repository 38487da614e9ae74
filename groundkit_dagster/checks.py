"""The gates and invariants as asset checks. The verdicts are the core's, so every interface holds back the same."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from groundkit_core import Metrics
from groundkit_core.retrieval import checks
from groundkit_core.retrieval.batch_catalog import BatchCatalog
from groundkit_core.retrieval.checks import Check
from groundkit_dagster.collection import Collection, plain_failures
from groundkit_dagster.holds import Holds
from groundkit_dagster.metadata import table

# Dagster is pinned, so a change to this preview feature cannot reach users unannounced.
warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec", dg.PreviewWarning)

Checking = Callable[..., Check | None]

OF_THE_WHOLE: Sequence[Checking] = (checks.freshness, checks.evaluation_floor)
_BLOCKING = ("confidence", "confidence_after_vision", "text_coverage", "token_limit", "lockstep")


def build_checks(collection: Collection) -> list[dg.AssetChecksDefinition]:
    def drift(catalog: BatchCatalog, batch: str) -> Check:
        """Warns when the batch's documents have raised an alarm that nobody has accepted."""
        alarms = Metrics(collection.path).alarms(batch)
        rows = [{"source": a.source, "metric": a.metric, "alarm": a.message, "worst": a.examples} for a in alarms]
        return Check(not alarms, f"{len(alarms)} alarms are open.", {"alarms": len(alarms)}, rows, is_grave=False)

    holds = Holds(collection)
    of_chunks = (holds.confidence_after_vision, checks.text_coverage, checks.token_limit, checks.chunk_review)
    return [
        _step(collection, "parsed_documents", (holds.confidence, checks.quarantine_rate)),
        _step(collection, "enriched_chunks", of_chunks),
        _step(collection, "search_index", (checks.lockstep, drift)),
        _step(collection, "search_index", OF_THE_WHOLE),
    ]


def _step(collection: Collection, asset: str, functions: Sequence[Checking]) -> dg.AssetChecksDefinition:
    """An asset's checks share one step, because each step costs bookkeeping."""
    is_of_a_batch = functions is not OF_THE_WHOLE
    specs = {
        function: dg.AssetCheckSpec(
            function.__name__,
            asset=collection.key(asset),
            description=function.__doc__,
            blocking=function.__name__ in _BLOCKING,
            partitions_def=collection.batches if is_of_a_batch else None,
        )
        for function in functions
    }
    name = collection.name(f"check_{asset if is_of_a_batch else 'collection'}")

    @dg.multi_asset_check(name=name, specs=list(specs.values()), can_subset=True, **collection.needs)
    def check(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        if is_of_a_batch and not context.has_partition_key:
            context.log.warning(f"These checks need a batch. Materialize `{asset}` for it, which pays for nothing.")
            return
        with plain_failures():
            arguments = (collection.catalog(), context.partition_key) if is_of_a_batch else (collection.path,)
            for function, spec in specs.items():
                if spec.key in context.selected_asset_check_keys and (outcome := function(*arguments)):
                    yield dg.AssetCheckResult(asset_key=spec.asset_key, check_name=spec.name, **reported(outcome))

    return check


def reported(check: Check) -> dict[str, Any]:
    return {
        "passed": check.passed,
        "severity": dg.AssetCheckSeverity.ERROR if check.is_grave else dg.AssetCheckSeverity.WARN,
        "description": check.description,
        "metadata": {**check.figures, "objections": table(check.objections)},
    }

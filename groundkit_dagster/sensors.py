"""The folder sensor. It asks for whatever the manifest says is undone, so a failed or killed run loses no work."""

import itertools
import warnings

import dagster as dg

from groundkit_core.errors import GroundkitError, PassingError
from groundkit_dagster import runs
from groundkit_dagster.checks import confidence_of
from groundkit_dagster.collection import BATCHES, CollectionResource
from groundkit_dagster.jobs import ingest_batch, reconcile

_REQUESTS_A_TICK = 50

# Dagster itself passes this parameter when it resolves a sensor's jobs.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)


@dg.sensor(jobs=[ingest_batch, reconcile], minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def folder_sensor(context: dg.SensorEvaluationContext, collection: CollectionResource) -> dg.SensorResult:
    """Launches a run for each batch of new content, and the reconcile job for deletes, renames and copies."""
    try:
        indexer = collection.indexer()
        if not indexer.settings.sources:
            return dg.SensorResult(skip_reason="No source is set. Run `groundkit dev FOLDER`, or write groundkit.toml.")
        pending = indexer.discover(glance=True)
    except PassingError as fault:
        return dg.SensorResult(skip_reason=f"Waiting: {fault}.")
    except GroundkitError as error:
        raise dg.Failure(str(error)) from None

    instance = context.instance
    under_way = runs.under_way(instance, collection)
    running = {run.tags.get(runs.PARTITION_TAG) for run in under_way}
    idle = [key for key in pending.batches if key not in running]
    due = (key for key in idle if runs.is_batch_due(instance, key) and not _is_blocked(key, collection))
    keys = list(itertools.islice(due, _REQUESTS_A_TICK))
    # No run keys: Dagster spends one even when its run fails.
    requests = [dg.RunRequest(job_name=ingest_batch.name, partition_key=key) for key in keys]
    # A batch's run ends by publishing all that is due, but a delete must not wait behind a queue of batches.
    is_wanted = pending.urgent or (pending.reconciling and not under_way)
    if is_wanted and all(run.job_name != reconcile.name for run in under_way) and runs.is_reconcile_due(instance):
        requests.insert(0, dg.RunRequest(job_name=reconcile.name))
    if requests:
        return dg.SensorResult(requests, dynamic_partitions_requests=[BATCHES.build_add_request(keys)])
    if under_way:
        return dg.SensorResult(skip_reason="Runs are under way.")
    if idle or pending.reconciling:
        return dg.SensorResult(skip_reason="Work is waiting after runs that failed or were blocked; see those runs.")
    return dg.SensorResult(skip_reason="Nothing has changed.")


def _is_blocked(batch: str, collection: CollectionResource) -> bool:
    """Trying again cannot lift a block by the confidence check. Mending the files or the setting does."""
    can_block = collection.indexer().settings.max_held_share < 1
    return can_block and confidence_of(batch, collection).severity is dg.AssetCheckSeverity.ERROR

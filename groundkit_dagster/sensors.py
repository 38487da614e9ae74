"""The folder sensor. It asks for whatever the manifest says is undone, so a failed or killed run loses no work."""

import itertools
import time
import warnings

import dagster as dg

from groundkit_core.errors import GroundkitError, PassingError
from groundkit_core.indexer import Pending
from groundkit_core.indexer.discovery import TooMuchToReadError
from groundkit_dagster.checks import confidence_of
from groundkit_dagster.collection import BATCHES, CollectionResource
from groundkit_dagster.jobs import ingest_batch, reconcile

_PARTITION_TAG = "dagster/partition"
_FINISHED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)
_UNFINISHED = [status for status in dg.DagsterRunStatus if status not in _FINISHED]
_REQUESTS_A_TICK = 50
_FIRST_BACKOFF_S = 30
MAX_TRIES = 8
"""Failed runs in a row, an hour's worth, after which a batch waits for someone to launch it."""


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
    except TooMuchToReadError:
        pending = Pending(batches=(), publishing=True, withdrawals=True)
    except PassingError as fault:
        return dg.SensorResult(skip_reason=f"Waiting: {fault}.")
    except GroundkitError as error:
        raise dg.Failure(str(error)) from None

    unfinished = context.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    running = {run.tags.get(_PARTITION_TAG) for run in unfinished}
    due = (
        key
        for key in pending.batches
        if key not in running and _is_due(context, tags={_PARTITION_TAG: key}) and not _is_blocked(key, collection)
    )
    keys = list(itertools.islice(due, _REQUESTS_A_TICK))
    # No run keys: Dagster spends one even when its run fails.
    requests = [dg.RunRequest(job_name=ingest_batch.name, partition_key=key) for key in keys]
    is_reconciling = any(run.job_name == reconcile.name for run in unfinished)
    # A batch's run publishes its own work, but a delete must not wait behind a queue of batches.
    needs_reconciling = pending.withdrawals or (pending.publishing and not unfinished)
    if needs_reconciling and not is_reconciling and _is_due(context, job_name=reconcile.name):
        requests.insert(0, dg.RunRequest(job_name=reconcile.name))
    if requests:
        return dg.SensorResult(requests, dynamic_partitions_requests=[BATCHES.build_add_request(keys)])
    if waiting := set(pending.batches) - running:
        return dg.SensorResult(skip_reason=f"{len(waiting)} batches failed or were blocked; see their last runs.")
    return dg.SensorResult(skip_reason="Runs are under way." if unfinished else "Nothing has changed.")


def _is_blocked(batch: str, collection: CollectionResource) -> bool:
    """Trying again cannot lift a block by the confidence check. Mending the files or the setting does."""
    can_block = collection.indexer().settings.max_held_share < 1
    return can_block and confidence_of(batch, collection).severity is dg.AssetCheckSeverity.ERROR


def _is_due(
    context: dg.SensorEvaluationContext, job_name: str | None = None, tags: dict[str, str] | None = None
) -> bool:
    """Each failure in a row doubles the wait before the next try. A run that someone cancelled counts as one."""
    records = context.instance.get_run_records(dg.RunsFilter(job_name=job_name, tags=tags), limit=MAX_TRIES)
    failures = list(itertools.takewhile(lambda record: not record.dagster_run.is_success, records))
    if not failures:
        return True
    waited = time.time() - failures[0].update_timestamp.timestamp()
    return len(failures) < MAX_TRIES and waited > _FIRST_BACKOFF_S * 2 ** (len(failures) - 1)

"""The sensors. Each asks for whatever the manifest says is undone, so a failed or killed run loses no work."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg

from groundkit_core.errors import PassingError
from groundkit_core.fingerprint import fingerprint
from groundkit_dagster.adoption import adopt
from groundkit_dagster.collection import Collection, plain_failures
from groundkit_dagster.erasure import erase
from groundkit_dagster.holds import Holds
from groundkit_dagster.runs import Runs, batches_of

FIRST = {"dagster/priority": "1"}
"""The tags of a run that goes to the front of the queue."""

_MOST_UNDER_WAY = 50
_QUEUE_TAG = "groundkit/review_queue"
_NO_COLLECTION = "There is no collection yet."

# Dagster itself passes this parameter when it resolves a sensor's jobs.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)


def folder_sensor(runs: Runs) -> dg.SensorResult | str:
    """Launches a run for each batch of new content, and the reconcile job for deletes, renames and copies."""
    collection, indexer = runs.collection, runs.collection.indexer()
    if not indexer.settings.sources:
        return "No source is set. Run `groundkit dev FOLDER`, or write groundkit.toml."
    under_way = runs.under_way()  # Before the listing, or a run that ends meanwhile would be asked for again.
    pending, running = indexer.discover(glance=True), batches_of(under_way)
    idle = [key for key in pending.batches if key not in running]
    holds = Holds(collection)
    due = (key for key in idle if runs.is_batch_due(key, pending.over_budget) and not holds.is_blocked(key))
    keys = list(itertools.islice(due, max(_MOST_UNDER_WAY - len(under_way), 0)))
    # No run keys: Dagster spends one even when its run fails.
    requests = [dg.RunRequest(job_name=collection.name("ingest_batch"), partition_key=key) for key in keys]
    # A batch's run ends by publishing all that is due, but a delete must not wait behind a queue of batches.
    is_wanted = pending.urgent or (pending.reconciling and not running)
    if is_wanted and runs.is_job_due(collection.name("reconcile"), under_way, pending.urgent):
        requests.insert(0, dg.RunRequest(job_name=collection.name("reconcile"), tags=FIRST))
    if requests:
        return dg.SensorResult(requests, dynamic_partitions_requests=[collection.batches.build_add_request(keys)])
    if not pending.reconciling and (adopted := adopt(runs.instance, collection, busy={*running, *pending.batches})):
        return f"{adopted} batches were found finished, and need no run."
    if under_way:
        return "Runs are under way."
    if idle and pending.over_budget:
        return "`day_budget` is spent. The work goes on tomorrow, or when it is raised."
    if idle or pending.reconciling:
        return "Work is waiting after runs that failed, were blocked or met a budget; see those runs."
    return "Nothing has changed."


def review_sensor(runs: Runs) -> dg.SensorResult | str:
    """Brings decisions back from the review tools, for the folder sensor to apply, and sends them a changed queue."""
    from groundkit_core.review import tools

    collection = runs.collection
    if not (configured := tools.configured(collection.indexer().settings)):
        return "No review tool is configured. Decisions from `groundkit review` need only the folder sensor."
    if not collection.folder.exists():
        return _NO_COLLECTION
    from groundkit_core.review import exchange, queue

    decisions, faults = 0, []
    for tool in configured:
        try:
            decisions += exchange.pull(collection.path, tool).decisions
        except PassingError as fault:
            faults.append(f" Waiting: {fault}.")
    waiting = fingerprint(configured, sorted(item.id for item in queue.ReviewQueue(collection.path).items()))
    job = collection.name("send_for_review")
    last = runs.last_success(job)
    if (not last or last.tags.get(_QUEUE_TAG) != waiting) and runs.is_job_due(job, runs.under_way()):
        return dg.SensorResult([dg.RunRequest(job_name=job, tags={_QUEUE_TAG: waiting})])
    return f"{decisions} new decisions.{''.join(faults)}"


def erasure_sensor(runs: Runs) -> str:
    """Deletes the runs that show text of documents which `groundkit forget` has erased."""
    if not runs.collection.folder.exists():
        return _NO_COLLECTION
    deleted = erase(runs.instance, runs.collection)
    return "Waiting for a run to end." if deleted is None else f"{deleted} runs were deleted."


def build_sensors(collection: Collection, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    def define(tick: Callable[[Runs], dg.SensorResult | str], seconds: int, *launched: str) -> dg.SensorDefinition:
        def evaluate(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            with plain_failures():
                try:
                    result = tick(Runs(context.instance, collection))
                except PassingError as fault:
                    result = f"Waiting: {fault}."
            return dg.SensorResult(skip_reason=result) if isinstance(result, str) else result

        return dg.sensor(
            name=collection.name(tick.__name__),
            description=tick.__doc__,
            jobs=[jobs[name] for name in launched] or None,
            minimum_interval_seconds=seconds,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )(evaluate)

    return [
        define(folder_sensor, collection.indexer().settings.watch_seconds, "ingest_batch", "reconcile"),
        define(review_sensor, 60, "send_for_review"),
        define(erasure_sensor, 30),
    ]

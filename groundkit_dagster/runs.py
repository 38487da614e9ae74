"""What Dagster's instance knows of groundkit's runs: which are under way, and when to try again."""

import itertools
import time

import dagster as dg

from groundkit_dagster.collection import BATCHES, CollectionResource
from groundkit_dagster.jobs import reconcile

PARTITION_TAG = "dagster/partition"
MAX_TRIES = 8
"""Failed runs in a row, an hour's worth, after which a batch waits for someone to launch it."""

_FINISHED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)
_UNFINISHED = [status for status in dg.DagsterRunStatus if status not in _FINISHED]
_FIRST_BACKOFF_S = 30


def under_way(instance: dg.DagsterInstance, collection: CollectionResource) -> list[dg.DagsterRun]:
    """Our unfinished runs. One whose process has died is marked as failed, which frees its batch and its slot."""
    runs = []
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run, key = record.dagster_run, record.dagster_run.tags.get(PARTITION_TAG)
        if not (run.job_name == reconcile.name or (key and instance.has_dynamic_partition(str(BATCHES.name), key))):
            continue
        if collection.was_killed(run):
            instance.report_run_failed(run, "The run's process has died.")
        else:
            runs.append(run)
    return runs


def is_batch_due(instance: dg.DagsterInstance, key: str) -> bool:
    failures = _failures(instance, dg.RunsFilter(tags={PARTITION_TAG: key}))
    return len(failures) < MAX_TRIES and _has_waited(failures)


def is_reconcile_due(instance: dg.DagsterInstance) -> bool:
    """It costs nothing and carries deletes, so it is never given up."""
    return _has_waited(_failures(instance, dg.RunsFilter(job_name=reconcile.name)))


def _failures(instance: dg.DagsterInstance, runs: dg.RunsFilter) -> list[dg.RunRecord]:
    """Those since the last success, latest first. A run that someone cancelled counts as one."""
    records = instance.get_run_records(runs, limit=MAX_TRIES)
    return list(itertools.takewhile(lambda record: not record.dagster_run.is_success, records))


def _has_waited(failures: list[dg.RunRecord]) -> bool:
    return not failures or _age(failures[0]) > _FIRST_BACKOFF_S * 2 ** (len(failures) - 1)


def _age(record: dg.RunRecord) -> float:
    return time.time() - record.update_timestamp.timestamp()

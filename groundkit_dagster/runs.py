"""What Dagster's instance knows of a collection's runs: which are under way, and when to try again."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

from groundkit_dagster.collection import STAGES, Collection

PARTITION_TAG = "dagster/partition"
ALLOWANCE_TAG = "groundkit/paused_under"
"""Of a run that a budget or the Batch API has left unfinished: the budgets that applied."""
MAX_TRIES = 8
"""Failed runs in a row, an hour's worth, after which a batch waits for someone to launch it."""

_FINISHED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)
_UNFINISHED = [status for status in dg.DagsterRunStatus if status not in _FINISHED]
_JOBS = ("ingest_batch", "reconcile", "replay_quarantine", "send_for_review", "maintenance", "audit")
_FIRST_BACKOFF_S = 30
_DOUBLINGS_OF_A_JOB = 4
_PAUSE_S = 3600


@dataclass(frozen=True)
class Runs:
    instance: dg.DagsterInstance
    collection: Collection

    def under_way(self) -> list[dg.DagsterRun]:
        """One whose process has died is marked as failed, which frees its batch and its slots."""
        runs = []
        for run in filter(self._is_ours, self.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))):
            if self.collection.was_killed(run):
                self.instance.report_run_failed(run, "The run's process has died.")
                self.instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
            else:
                runs.append(run)
        return runs

    def is_batch_due(self, key: str, over_budget: bool) -> bool:
        """A run that a budget stopped is no failure. The next follows when the budgets change, or after an hour."""
        recent = self._recent(dg.RunsFilter(tags={PARTITION_TAG: key}))
        if failures := _failures(recent):
            return len(failures) < MAX_TRIES and _age(failures[0]) > _FIRST_BACKOFF_S * 2 ** (len(failures) - 1)
        if recent and (allowance := recent[0].dagster_run.tags.get(ALLOWANCE_TAG)):
            is_over = not over_budget and _age(recent[0]) > _PAUSE_S
            return is_over or allowance != self.collection.indexer().allowance()
        return True

    def is_job_due(self, job: str, under_way: Sequence[dg.DagsterRun], is_urgent: bool = False) -> bool:
        """For those that cost nothing, which are never given up."""
        if any(run.job_name == job for run in under_way):
            return False
        failures = _failures(self._recent(dg.RunsFilter(job_name=job)))
        doublings = 0 if is_urgent else min(len(failures) - 1, _DOUBLINGS_OF_A_JOB)
        return not failures or _age(failures[0]) > _FIRST_BACKOFF_S * 2**doublings

    def last_success(self, job: str) -> dg.DagsterRun | None:
        runs = self.instance.get_runs(dg.RunsFilter(job_name=job, statuses=[dg.DagsterRunStatus.SUCCESS]), limit=1)
        return runs[0] if runs else None

    def _recent(self, runs: dg.RunsFilter) -> list[dg.RunRecord]:
        records = self.instance.get_run_records(runs, limit=4 * MAX_TRIES)  # Collections can share a batch's key.
        return [record for record in records if self._is_ours(record.dagster_run)]

    def _is_ours(self, run: dg.DagsterRun) -> bool:
        """What is launched from the asset graph runs as a job of Dagster's own."""
        assets = set(map(self.collection.key, STAGES))
        return run.job_name in map(self.collection.name, _JOBS) or bool(assets & set(run.asset_selection or ()))


def batches_of(runs: Sequence[dg.DagsterRun]) -> set[str]:
    return {run.tags[PARTITION_TAG] for run in runs if PARTITION_TAG in run.tags}


def _failures(recent: list[dg.RunRecord]) -> list[dg.RunRecord]:
    """Those since the last success, latest first. A cancelled run is one, and a run that met a budget is not."""
    return list(
        itertools.takewhile(lambda r: not (r.dagster_run.is_success or ALLOWANCE_TAG in r.dagster_run.tags), recent)
    )


def _age(record: dg.RunRecord) -> float:
    return time.time() - record.update_timestamp.timestamp()

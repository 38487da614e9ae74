"""The schedules."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from groundkit_dagster.collection import Collection, plain_failures
from groundkit_dagster.runs import Runs


def build_schedules(collection: Collection, jobs: Mapping[str, Any]) -> list[dg.ScheduleDefinition]:
    def define(job: str, cron: str) -> dg.ScheduleDefinition:
        def evaluate(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            with plain_failures():
                if not (collection.folder.exists() or (job == "reconcile" and collection.indexer().settings.sources)):
                    return dg.SkipReason("There is no collection yet.")
            if any(run.job_name == collection.name(job) for run in Runs(context.instance, collection).under_way()):
                return dg.SkipReason("The last run has not ended.")
            return dg.RunRequest()

        return dg.ScheduleDefinition(
            collection.name(f"{job}_schedule"),
            job=jobs[job],
            cron_schedule=cron,
            execution_timezone="UTC",
            execution_fn=evaluate,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )

    settings = collection.indexer().settings
    return [
        define("reconcile", settings.reconcile_cron),
        define("audit", settings.reconcile_cron),
        define("maintenance", settings.maintenance_cron),
    ]

"""Playing the daemon's part: evaluating a sensor on a real instance, and executing what it asks for."""

from dataclasses import dataclass

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from groundkit_dagster.factory import build_location

STAGES = ["discovered_files", "parsed_documents", "enriched_chunks", "embeddings", "search_index"]
GARBLED = {"garbled.txt": "\ufffd\ue001\ufffd " * 90}


@dataclass
class Driver:
    instance: dg.DagsterInstance
    load: object = build_location

    def __call__(self, sensor="folder_sensor"):
        data = self.evaluate(sensor)
        for request in data.dynamic_partitions_requests:
            self.instance.add_dynamic_partitions(request.partitions_def_name, request.partition_keys)
        return [self.run(r.job_name, partition_key=r.partition_key, tags=r.tags) for r in data.run_requests]

    def evaluate(self, sensor="folder_sensor"):
        defs = self.load()
        with dg.build_sensor_context(instance_ref=self.instance.get_ref(), definitions=defs) as context:
            return defs.resolve_sensor_def(sensor).evaluate_tick(context)

    def run(self, job, **options):
        job = self.load().resolve_job_def(job)
        return job.execute_in_process(instance=self.instance, raise_on_error=False, **options)

    def only(self, batch, *assets):
        return self.run("ingest_batch", partition_key=batch, asset_selection=list(map(dg.AssetKey, assets)))

    def partitions(self):
        return self.instance.get_dynamic_partitions("groundkit_batches")

    def not_fresh(self, batch):
        """As the UI shows it."""
        graph = self.load().resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        statuses = {name: resolver.get_status(dg.AssetKey(name), batch).value for name in STAGES}
        return {name: status for name, status in statuses.items() if status != "FRESH"}


def jobs(results):
    return [(result.dagster_run.job_name, result.success) for result in results]


def metadata(result, asset):
    return {key: value.value for key, value in result.asset_materializations_for_node(asset)[0].metadata.items()}


def checks(result):
    """Each failed check's severity, and the first column of its objections."""
    return {
        check.check_name: (
            check.severity.value,
            [next(iter(record.data.values())) for record in getattr(check.metadata["objections"], "records", ())],
        )
        for check in result.get_asset_check_evaluations()
        if not check.passed
    }

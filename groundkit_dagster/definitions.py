"""The code location. It loads whole even where there is no collection and no settings file."""

import dagster as dg

from groundkit_dagster.assets import build_assets
from groundkit_dagster.checks import confidence
from groundkit_dagster.collection import CollectionResource
from groundkit_dagster.jobs import ingest_batch, reconcile
from groundkit_dagster.sensors import folder_sensor


def build_definitions(collection: str | None = None) -> dg.Definitions:
    resource = CollectionResource(path=collection)
    return dg.Definitions(
        assets=build_assets(resource.indexer().stage_versions()),
        asset_checks=[confidence],
        jobs=[ingest_batch, reconcile],
        sensors=[folder_sensor],
        resources={"collection": resource},
        # Parsing has child processes of its own. A process for each step would only import everything six times.
        executor=dg.in_process_executor,
        # The UI keeps every event. The terminal shows only what went wrong.
        loggers={"console": dg.colored_console_logger.configured({"log_level": "WARNING"})},
    )


defs = build_definitions()

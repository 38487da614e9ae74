"""Building a collection's definitions, for our code location or for one of the user's."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from groundkit_core.collection.folder import Folder
from groundkit_core.settings import declared_collections
from groundkit_dagster import jobs
from groundkit_dagster.assets import build_assets
from groundkit_dagster.checks import build_checks
from groundkit_dagster.collection import Collection, shared_settings
from groundkit_dagster.schedules import build_schedules
from groundkit_dagster.sensors import build_sensors


def build_definitions(collection: str | Path | None = None, prefix: str | None = None) -> dg.Definitions:
    """Everything for one collection, given as its folder or its name in the settings file.

    With a `prefix`, asset keys start with it and all other names with `PREFIX_`. The result sets no executor or logger
    of its own, so it merges with any other `Definitions`.
    """
    return definitions_of(Collection(collection, prefix, is_spread=bool(shared_settings().broker_url)))


def definitions_of(collection: Collection) -> dg.Definitions:
    assets, checks, executor = build_assets(collection), build_checks(collection), executor_for([collection])
    of_the_whole = dg.AssetSelection.checks(checks[-1])
    named: dict[str, Any] = {
        "ingest_batch": dg.define_asset_job(
            collection.name("ingest_batch"),
            dg.AssetSelection.assets(*assets) - of_the_whole,
            description="Takes one batch of new content from its files to the search index.",
            executor_def=executor,
        ),
        "audit": dg.define_asset_job(
            collection.name("audit"),
            of_the_whole,
            description="Checks the whole collection's freshness, and its last evaluation.",
            executor_def=executor,
        ),
    }
    for build in (jobs.reconcile, jobs.replay_quarantine, jobs.send_for_review, jobs.maintenance):
        graph = build(collection)
        named[build.__name__] = graph.to_job(description=graph.description, executor_def=executor)
    return dg.Definitions(
        assets=assets,
        asset_checks=checks,
        jobs=named.values(),
        sensors=build_sensors(collection, named),
        schedules=build_schedules(collection, named),
        resources=collection.resources(),
    )


def executor_for(collections: Sequence[Collection]) -> dg.ExecutorDefinition:
    """Parsing has child processes of its own. A process for each step would only import everything eight times."""
    if not collections[0].is_spread:
        return dg.in_process_executor
    from groundkit_dagster.spreading import celery_executor

    return celery_executor(collections)


def served_collections() -> list[Collection]:
    """The one that `GROUNDKIT_COLLECTION` names, or else all of the settings file.

    It depends on no collection's folder, so that a worker which has none finds the same definitions.
    """
    names = {folder: name for name, folder in declared_collections().items()}
    settings, usual = shared_settings(), Folder().path
    if os.environ.get("GROUNDKIT_COLLECTION") or not names:
        folders = [usual]
    else:
        folders = list(dict.fromkeys([usual, *names] if settings.sources else names))
    return [Collection(folder, names.get(folder), is_spread=bool(settings.broker_url)) for folder in folders]


def build_location() -> dg.Definitions:
    """The executor here is that of what is launched from the asset graph."""
    collections = served_collections()
    own = dg.Definitions(executor=executor_for(collections))
    return dg.Definitions.merge(own, *map(definitions_of, collections))

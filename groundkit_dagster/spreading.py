"""Running on Celery. Only parcels are parsed elsewhere; every step that opens the collection stays on one queue."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg
from dagster._core.execution.retries import RetryMode

from groundkit_core.errors import SettingsError, extra
from groundkit_core.workers.parcels import FileStore, answer
from groundkit_dagster import stages
from groundkit_dagster.collection import Collection, plain_failures, shared_settings

with extra("celery"):
    from dagster_celery.executor import CeleryExecutor
    from dagster_celery.tags import DAGSTER_CELERY_QUEUE_TAG

COLLECTION_QUEUE, PARSE_QUEUE = "groundkit-collection", "groundkit-parse"
_RESULTS_KEPT_S = 600


def celery_arguments() -> dict[str, Any]:
    """The broker's URL comes from the settings, so it is in no run's config."""
    settings = shared_settings()
    if not (settings.broker_url and settings.file_store):
        raise SettingsError("Celery needs both `broker_url` and `file_store`, on every machine.")
    url, timeout = settings.broker_url.get_secret_value(), settings.worker_timeout
    transport = {
        "visibility_timeout": timeout,
        "unacked_restore_throttle": 1,
        "unacked_mutex_expire": int(timeout),
        # Under the usual names, that timeout would apply to every other application in this database.
        **{f"unacked{part}_key": f"groundkit-unacked{part}" for part in ("", "_index", "_mutex")},
    }
    config = {
        "task_default_queue": COLLECTION_QUEUE,
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "broker_transport_options": transport,
        "result_expires": _RESULTS_KEPT_S,
    }
    return {"broker": url, "backend": url, "config_source": config}


class _Executor(CeleryExecutor):
    def __init__(self, collections: Sequence[Collection]) -> None:
        super().__init__(RetryMode.ENABLED, **celery_arguments())  # type: ignore[no-untyped-call]
        self._collections = collections

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with contextlib.ExitStack() as held:
            for collection in self._collections:
                held.enter_context(collection.presence(plan_context.dagster_run))
            yield from super().execute(plan_context, execution_plan)  # type: ignore[no-untyped-call]


def celery_executor(collections: Sequence[Collection]) -> dg.ExecutorDefinition:
    celery_arguments()  # A missing setting shows when the definitions load, not in the first run.
    return dg.ExecutorDefinition(
        "celery",
        requirements=dg.multiple_process_executor_requirements(),
        executor_creation_fn=lambda context: _Executor(collections),
    )


def spread_parsing(collection: Collection, version: dg.DataVersion, described: dict[str, Any]) -> dg.AssetsDefinition:
    """`parsed_documents` as three kinds of step. No value passes between them: a parcel's name is its step's key."""
    after, nothing = {"after": dg.In(dg.Nothing)}, dg.Out(dg.Nothing)

    @dg.op(name=collection.name("hand_out"), ins=after, out=dg.DynamicOut(dg.Nothing), **collection.needs)
    def hand_out(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[None]]:
        with plain_failures():
            collection.catalog().require(context.partition_key)
            parcels = collection.indexer().hand_out(context.partition_key, FileStore(shared_settings()))
        yield from (dg.DynamicOutput(None, parcel) for parcel in parcels)

    @dg.op(name=collection.name("parse_parcel"), ins=after, out=nothing, tags={DAGSTER_CELERY_QUEUE_TAG: PARSE_QUEUE})
    def parse_parcel(context: dg.OpExecutionContext) -> None:
        with plain_failures():
            reply = answer(FileStore(shared_settings()), str(context.get_mapping_key()))
        if reply is None:
            context.log.warning("The parcel is not in this worker's `file_store`. Do all machines name the same one?")
        else:
            context.add_output_metadata({"parsed": len(reply.parsed), "failed": len(reply.failed)})

    @dg.op(name=collection.name("take_back"), ins=after, out=nothing, **collection.needs)
    def take_back(context: dg.OpExecutionContext) -> dg.Output[None]:
        with plain_failures():
            summary = collection.indexer().take_back(context.partition_key, FileStore(shared_settings()))
            return dg.Output(None, metadata=stages.parsed_documents(context, collection, summary), data_version=version)

    @dg.graph_asset(ins={"files": dg.AssetIn(collection.key("discovered_files"), dagster_type=dg.Nothing)}, **described)
    def parsed_documents(files: Any) -> Any:
        return take_back(after=hand_out(after=files).map(lambda parcel: parse_parcel(after=parcel)).collect())

    return parsed_documents

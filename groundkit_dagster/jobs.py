"""The jobs' steps, other than the assets. Each takes typed config in the launchpad."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from pydantic import Field

from groundkit_core import Catalog
from groundkit_core.indexer import Summary
from groundkit_core.retrieval.checks import evaluation_floor
from groundkit_dagster.assets import EMBEDDING_POOL
from groundkit_dagster.checks import reported
from groundkit_dagster.collection import Collection, plain_failures, shared_settings
from groundkit_dagster.metadata import table
from groundkit_dagster.runs import Runs, batches_of

_NOTHING: dict[str, Any] = {"out": dg.Out(dg.Nothing)}
_AFTER: dict[str, Any] = {"ins": {"after": dg.In(dg.Nothing)}, **_NOTHING}


class ReconcileConfig(dg.Config):
    sources: list[str] = Field(default=[], description="The names of the sources to list. None: all.")
    confirm_deletes: bool = Field(default=False, description="Remove documents even if much of a source is gone.")


class ReplayConfig(dg.Config):
    sources: list[str] = Field(default=[], description="Only those of these sources.")
    paths: list[str] = Field(default=[], description="Only those that match these patterns, such as `*.pdf`.")
    reason: str = Field(default="", description="Only those whose reason has these words.")


class CleanConfig(dg.Config):
    keep_days: float | None = Field(default=None, ge=0, description="Overrules the setting of this name.")


def reconcile(collection: Collection) -> dg.GraphDefinition:
    @dg.op(name=collection.name("reconcile_sources"), **_NOTHING, **collection.needs)
    def reconcile_sources(context: dg.OpExecutionContext, config: ReconcileConfig) -> None:
        with plain_failures():
            indexer = collection.indexer()
            pending = indexer.discover(sources=config.sources, confirm_deletes=config.confirm_deletes)
            summary = indexer.publish()
        context.instance.add_dynamic_partitions(collection.partitions, list(pending.batches))
        _require_whole(summary)
        counts = {name: getattr(summary, name) for name in ("discovered", "indexed", "removed", "pending")}
        context.add_output_metadata(counts | {"batches_waiting": len(pending.batches)})

    @dg.graph(name=collection.name("reconcile"))
    def graph() -> None:
        """Lists the sources, applies deletes, renames, copies and reverts, and adds a partition for each new batch."""
        reconcile_sources()

    return graph


def replay_quarantine(collection: Collection) -> dg.GraphDefinition:
    @dg.op(name=collection.name("replay"), **_NOTHING, **collection.needs)
    def replay(context: dg.OpExecutionContext, config: ReplayConfig) -> None:
        from groundkit_core.review.queue import Selection

        def quarantined() -> set[tuple[str, str]]:
            entries = ((e["source_name"], e["source"], e["reason"], e["stage"]) for e in catalog.quarantine())
            return {entry[:2] for entry in entries if selection.admits(*entry)}

        with plain_failures():
            selection = Selection(sources=config.sources, paths=config.paths, reason=config.reason)
            catalog = Catalog(collection.path)
            if chosen := quarantined():
                collection.indexer().reparse(chosen)
            context.add_output_metadata({"tried": len(chosen), "released": len(chosen - quarantined())})

    @dg.graph(name=collection.name("replay_quarantine"))
    def graph() -> None:
        """Parses quarantined documents again. The folder sensor takes those that can be read now from there."""
        replay()

    return graph


def send_for_review(collection: Collection) -> dg.GraphDefinition:
    @dg.op(name=collection.name("push_queue"), **_NOTHING, **collection.needs)
    def push_queue(context: dg.OpExecutionContext) -> None:
        from groundkit_core.review import exchange, tools

        with plain_failures():
            pushes = [exchange.push(collection.path, tool) for tool in tools.configured(collection.indexer().settings)]
        rows = [{"tool": p.tool, "sent": p.sent, "waiting": p.waiting, "not_sent": len(p.problems)} for p in pushes]
        context.add_output_metadata({"tools": table(rows)})

    @dg.graph(name=collection.name("send_for_review"))
    def graph() -> None:
        """Sends the review queue to Label Studio and Argilla, where they are configured."""
        push_queue()

    return graph


def maintenance(collection: Collection) -> dg.GraphDefinition:
    @dg.op(name=collection.name("retire_batches"), **_NOTHING, **collection.needs)
    def retire_batches(context: dg.OpExecutionContext) -> None:
        instance, shared = context.instance, shared_settings()
        known = set(instance.get_dynamic_partitions(collection.partitions))
        running = batches_of(Runs(instance, collection).under_way())
        # A backfill launches its runs a few at a time, and needs its partitions until the last.
        is_backfilling = instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1)
        with plain_failures():
            living = collection.indexer().regroup(busy=known | running if is_backfilling else running)
            if shared.file_store:
                from groundkit_core.workers.parcels import FileStore

                collection.indexer().sweep(FileStore(shared), running)
        for batch in (retired := known - living - running):
            instance.delete_dynamic_partition(collection.partitions, batch)
        instance.add_dynamic_partitions(collection.partitions, sorted(living - known))
        context.add_output_metadata({"partitions": len(living), "retired": len(retired)})

    @dg.op(name=collection.name("clean_up"), **_AFTER, **collection.needs)
    def clean_up(context: dg.OpExecutionContext, config: CleanConfig) -> None:
        with plain_failures():
            indexer = collection.indexer()
            freed = indexer.collect_garbage(
                indexer.settings.keep_days if config.keep_days is None else config.keep_days
            )
        for fault in freed.faults:
            context.log.warning(f"Left for the next run: {fault}.")
        context.add_output_metadata({name: getattr(freed, name) for name in ("results", "bytes_before", "bytes_after")})

    @dg.op(name=collection.name("evaluate_questions"), pool=EMBEDDING_POOL, **_AFTER, **collection.needs)
    def evaluate_questions() -> Iterator[dg.AssetCheckEvaluation]:
        from groundkit_core.evaluation.evaluator import evaluate

        with plain_failures():
            if questions := collection.indexer().settings.eval_questions:
                evaluate(questions, collection.path)
            if questions and (check := evaluation_floor(collection.path)):
                key = collection.key("search_index")
                yield dg.AssetCheckEvaluation(key, evaluation_floor.__name__, **reported(check))

    @dg.graph(name=collection.name("maintenance"))
    def graph() -> None:
        """Retires dead batches and merges small ones, frees and compacts storage, and evaluates `eval_questions`."""
        evaluate_questions(after=clean_up(after=retire_batches()))

    return graph


def _require_whole(summary: Summary) -> None:
    """A success would have the sensor ask again at once."""
    if summary.faults:
        raise dg.Failure(f"Left for the next run: {'; '.join(summary.faults)}.")

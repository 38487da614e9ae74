"""Each stage's work on one batch, and what its materialization shows. `sync` overlaps the same `Indexer` methods."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from groundkit_core import Catalog
from groundkit_core.indexer import Summary
from groundkit_dagster.collection import Collection
from groundkit_dagster.metadata import document_table, table
from groundkit_dagster.runs import ALLOWANCE_TAG

Context = dg.AssetExecutionContext | dg.OpExecutionContext
Metadata = dict[str, Any]

_PREVIEWED = 5
_SPENT_TAG = "groundkit/vision_dollars"
_FAULT_TAG = "groundkit/vision_left"


def discovered_files(context: Context, collection: Collection) -> Metadata:
    """The files that hold this batch's content now. Members that were edited or deleted since are left out."""
    records = collection.indexer().members(context.partition_key)
    return {
        "documents": len(records),
        "bytes": sum(record.size for record in records),
        "files": document_table(records, "source_name", "format", "size"),
    }


def parsed_documents(context: Context, collection: Collection, summary: Summary | None = None) -> Metadata:
    """Elements with confidence for each page. A file that cannot be read is quarantined, and fails nothing."""
    summary = summary or collection.indexer().parse(context.partition_key)
    _warn(context, summary)
    records = Catalog(collection.path).documents(batch=context.partition_key)
    return {
        "parsed": summary.parsed,
        "quarantined": summary.quarantined,
        "pages": sum(record.pages or 0 for record in records),
        "seconds": summary.seconds,
        "documents": document_table(records, "title", "pages", "grade", "score", "status", "reason"),
    }


def enriched_chunks(context: Context, collection: Collection) -> Metadata:
    """Chunks of the pages that passed the gate, each with its context header and within the model's limit."""
    summary = collection.indexer().chunk(context.partition_key)
    tags = {_SPENT_TAG: str(summary.dollars)} if summary.dollars else {}
    if _warn(context, summary):
        tags[_FAULT_TAG] = "true"
    elif summary.faults:
        tags[ALLOWANCE_TAG] = collection.indexer().allowance()
    if tags:
        context.instance.add_run_tags(context.run.run_id, tags)
    count, tokens, first = collection.catalog().chunks_of(context.partition_key, _PREVIEWED)
    return {
        "documents_chunked": summary.chunked,
        "held": summary.held,
        "chunks": count,
        "tokens": tokens,
        "embedding.truncation_count": summary.forced_splits,
        "vision_calls": summary.vision_calls,
        "dollars": float(summary.dollars),
        "seconds": summary.seconds,
        "preview": table(first),
    }


def embeddings(context: Context, collection: Collection) -> Metadata | None:
    """A vector for each chunk. Only text that has never been embedded is paid for."""
    indexer = collection.indexer(spent=float(_tags(context).get(_SPENT_TAG, 0)))
    summary = indexer.embed(context.partition_key)
    if faults := _warn(context, summary):
        raise dg.Failure(f"Some chunks are left for the next run: {'; '.join(faults)}.")
    metadata: Metadata = {
        "model": indexer.settings.embedder,
        "chunks_embedded": summary.chunks_embedded,
        "tokens_embedded": summary.tokens_embedded,
        "tokens_saved": summary.tokens_saved,
        "dollars": float(summary.dollars),
        "seconds": summary.seconds,
    }
    if (summary.faults or summary.awaited) and (left := collection.catalog().unembedded(context.partition_key)):
        context.instance.add_run_tags(context.run.run_id, {ALLOWANCE_TAG: indexer.allowance()})
        metadata |= {"documents_waiting": left, "waiting_for": "; ".join(summary.faults) or "the Batch API"}
        context.log_event(dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=metadata))
        return None
    return metadata


def search_index(context: Context, collection: Collection) -> Metadata:
    """The LanceDB index and any other sinks, in which a document's new version replaces its old one at once."""
    summary = collection.indexer().publish(context.partition_key)
    _warn(context, summary)
    # Failing only now keeps one file that is being rewritten, or one image, from holding up its batch.
    if summary.pending:
        raise dg.Failure(
            f"{summary.pending} documents of this batch still wait for an earlier stage; the rest are served."
        )
    if _FAULT_TAG in _tags(context):
        raise dg.Failure("The batch is served, but `enriched_chunks` has left work for the next run.")
    records = Catalog(collection.path).documents(batch=context.partition_key)
    return {
        "searchable": summary.indexed + summary.unchanged,
        "chunks": sum(record.chunks for record in records),
        "seconds": summary.seconds,
        "documents": document_table(records, "status", "chunks", "reason"),
    }


def _warn(context: Context, summary: Summary) -> Sequence[str]:
    """Returns the faults that are failures. A spent budget is none."""
    for fault in summary.faults:
        context.log.warning(f"Left for the next run: {fault}.")
    return [fault for fault in summary.faults if fault not in summary.limits]


def _tags(context: Context) -> dict[str, str]:
    """As they are now, with those that earlier steps have added."""
    return dict((context.instance.get_run_by_id(context.run.run_id) or context.run).tags)

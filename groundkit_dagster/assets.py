"""The five stages as assets. Each calls the `Indexer` method that the command line's `sync` overlaps."""

from collections.abc import Callable, Mapping

import dagster as dg

from groundkit_core.indexer import Summary
from groundkit_dagster.collection import BATCHES, CollectionResource, plain_failures
from groundkit_dagster.metadata import document_table, table

_PREVIEWED = 5

Result = dg.MaterializeResult[None]


def discovered_files(context: dg.AssetExecutionContext, collection: CollectionResource) -> Result:
    """The files that hold this batch's content now. Members that were edited or deleted since are left out."""
    with plain_failures():
        records = collection.indexer().members(context.partition_key)
    return dg.MaterializeResult(
        metadata={
            "documents": len(records),
            "bytes": sum(record.size for record in records),
            "files": document_table(records, "source_name", "format", "size"),
        }
    )


def parsed_documents(context: dg.AssetExecutionContext, collection: CollectionResource) -> Result:
    """Elements with confidence for each page. A file that cannot be read is quarantined, and fails nothing."""
    summary = _complete(collection.indexer().parse, context)
    records = collection.catalog().documents(batch=context.partition_key)
    return dg.MaterializeResult(
        metadata={
            "parsed": summary.parsed,
            "quarantined": summary.quarantined,
            "pages": sum(record.pages or 0 for record in records),
            "seconds": summary.seconds,
            "documents": document_table(records, "title", "pages", "grade", "score", "status", "reason"),
        }
    )


def enriched_chunks(context: dg.AssetExecutionContext, collection: CollectionResource) -> Result:
    """Chunks of the pages that passed the gate, each with its context header and within the model's limit."""
    summary = _complete(collection.indexer().chunk, context)
    count, tokens, first = collection.catalog().chunks_of(context.partition_key, _PREVIEWED)
    return dg.MaterializeResult(
        metadata={
            "documents_chunked": summary.chunked,
            "held": summary.held,
            "chunks": count,
            "tokens": tokens,
            "embedding.truncation_count": summary.forced_splits,
            "seconds": summary.seconds,
            "preview": table(first),
        }
    )


def embeddings(context: dg.AssetExecutionContext, collection: CollectionResource) -> Result:
    """A vector for each chunk. Only text that has never been embedded is paid for."""
    indexer = collection.indexer()
    summary = _complete(indexer.embed, context)
    if summary.faults:
        raise dg.Failure(f"Some chunks are left for the next run: {'; '.join(summary.faults)}.")
    return dg.MaterializeResult(
        metadata={
            "model": indexer.settings.embedder,
            "chunks_embedded": summary.chunks_embedded,
            "tokens_embedded": summary.tokens_embedded,
            "seconds": summary.seconds,
        }
    )


def search_index(context: dg.AssetExecutionContext, collection: CollectionResource) -> Result:
    """The LanceDB index, in which a document's new version replaces its old one at once."""
    summary = _complete(collection.indexer().publish, context)
    if summary.pending:  # Failing only now keeps one file that is being rewritten from holding up its batch.
        raise dg.Failure(
            f"{summary.pending} documents of this batch still wait for an earlier stage; the rest are served."
        )
    records = collection.catalog().documents(batch=context.partition_key)
    return dg.MaterializeResult(
        metadata={
            "searchable": summary.indexed + summary.unchanged,
            "chunks": sum(record.chunks for record in records),
            "seconds": summary.seconds,
            "documents": document_table(records, "status", "chunks", "reason"),
        }
    )


def build_assets(versions: Mapping[str, str]) -> list[dg.AssetsDefinition]:
    """Each stage's settings are its code version, so a changed setting shows as stale after a reload."""
    stages = (
        (discovered_files, "discover", "duckdb"),
        (parsed_documents, "parse", "parquet"),
        (enriched_chunks, "chunk", "parquet"),
        (embeddings, "embed", "parquet"),
        (search_index, "publish", "lancedb"),
    )
    assets: list[dg.AssetsDefinition] = []
    for function, stage, kind in stages:
        define = dg.asset(
            deps=assets[-1:], partitions_def=BATCHES, code_version=versions[stage], group_name="groundkit", kinds={kind}
        )
        assets.append(define(function))
    return assets


def _complete(stage: Callable[[str], Summary], context: dg.AssetExecutionContext) -> Summary:
    with plain_failures():
        summary = stage(context.partition_key)
    for fault in summary.faults:
        context.log.warning(f"Left for the next run: {fault}.")
    return summary

"""The skip gate. Only content that it lets through reaches a parser, the vision model, the chunker or the embedder."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from groundkit_core.collection import amendments, batches, documents
from groundkit_core.collection.documents import Document, Work
from groundkit_core.collection.manifest import AMONG
from groundkit_core.collection.originals import prune_spool, spool_of
from groundkit_core.indexer.recording import rekey
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.stages import Stage

T = TypeVar("T")


def advance(run: Run, sources: list[str], stages: Stage, batch: str | None = None) -> None:
    """Take what lacks a result through `stages`.

    With vision on, a first pass finishes every new document that has nothing for the model, and only parses the others.
    Those are chunked after their readings are in, so no chunk is paid for only to be replaced.
    """
    if Stage.VISION in stages and run.settings.vision_model:
        if Stage.PARSE in stages:
            flow(run, [work for work in _waiting(run, sources, batch) if not work.parsed_file], stages)
        with run.manifest.transaction() as manifest:
            doubts = amendments.open_doubts(manifest, run.settings, sources, batch)
        if doubts:
            from groundkit_core.indexer.seeing import Seeing

            Seeing(run, doubts).complete()
            rekey(run, batch)
    flow(run, _waiting(run, sources, batch), stages & ~Stage.VISION)
    run.dismiss_workers()
    if spool_of(run.folder).path.exists():
        with run.manifest.transaction() as manifest:
            prune_spool(run.folder, manifest, run.settings)


def advance_reviewed(run: Run, sources: list[str]) -> None:
    """Only the content that has been decided on, whatever else is waiting."""
    with run.manifest.transaction() as manifest:
        reviewed = set(manifest.column("SELECT DISTINCT digest FROM decided"))
    flow(run, [work for work in _waiting(run, sources, None) if work.digest in reviewed], Stage.ALL & ~Stage.VISION)


def flow(run: Run, works: Sequence[Work], stages: Stage) -> None:
    if Stage.EMBED in stages:
        with run.manifest.transaction() as manifest:
            has_jobs = manifest.rows("FROM jobs WHERE model = ? LIMIT 1", run.keys.model.identity)
        if has_jobs:
            from groundkit_core.indexer import backfill

            backfill.collect(run)
    if works:
        from groundkit_core.indexer.flow import Flow

        parses = Stage.PARSE in stages
        for group in at_hand(run, works, lambda work: work.document if parses and not work.parsed_file else None):
            Flow(run, group, stages).complete()


def at_hand(run: Run, items: Sequence[T], needed: Callable[[T], Document | None]) -> Iterable[Sequence[T]]:
    """The items in groups, each of which comes when its `needed` documents can be read on this machine."""
    if not any(source.is_remote for source in run.settings.sources.values()):
        return [items]
    from groundkit_core.indexer.fetching import in_turns

    return in_turns(run, items, needed)


def count_skipped(run: Run, sources: list[str]) -> None:
    """What the skip gate saves this run, beside one that did everything again."""
    with run.manifest.transaction() as manifest:
        rows = manifest.rows(
            f"""SELECT source, format, count(*), sum(tokens) FROM documents JOIN chunkings ON key = chunk_key
                WHERE embedded AND source IN {AMONG} GROUP BY ALL""",
            sources,
        )
    for source, format, count, tokens in rows:
        run.counts[source, format, "documents_skipped"] += count
        run.counts[source, format, "tokens_skipped"] += tokens


def _waiting(run: Run, sources: list[str], batch: str | None) -> list[Work]:
    with run.manifest.transaction() as manifest:
        if works := documents.waiting(manifest, sources, batch):
            batches.assign(manifest)
    return works

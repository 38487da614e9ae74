"""`groundkit ingest` and `drop`, and the summary that closes a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.alarms import say_alarms
from groundkit_core.cli.output import json_lines, note, say, say_rest
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.phrasing import counted, dollars, duration

if TYPE_CHECKING:
    from groundkit_core.indexer import Indexer, Summary

_LISTED = 10
_MEANINGS = {
    "indexed": "now searchable",
    "unchanged": "searchable already",
    "held": "read too poorly to embed",
    "quarantined": "could not be read",
    "unsupported": "not a document that groundkit reads",
    "empty": "no text",
    "pending": "left for the next run",
    "removed": "no longer in the source",
}


@click.command()
@options.sync_arguments
def ingest(
    paths: tuple[str, ...],
    collection: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    name: str | None,
    confirm_deletes: bool,
    strict: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Bring the collection up to date with folders, files and URLs (s3://, gs://, az://, sftp://).

    Only what has changed is parsed, and only new text is embedded. The collection remembers its sources and settings,
    so without SOURCE it syncs them all.
    """
    from groundkit_core.collection.database import start_engine

    start_engine()
    from groundkit_core.indexer import Indexer

    patterns = options.source_patterns(paths, include, exclude, name)
    with ProgressDisplay() as display:
        indexer = Indexer(collection, watcher=display, **options.settings_from(flags))
        names = (
            [indexer.add_source(paths[0], name=name, **patterns)] if name else indexer.add_sources(paths, **patterns)
        )
        summary = indexer.sync(sources=names, confirm_deletes=confirm_deletes)
    _mention_missing_sources(indexer)
    code = report(indexer, summary, names, as_json)
    return code or (
        options.NEEDS_ATTENTION if strict and (summary.held or summary.partial or summary.quarantined) else 0
    )


@click.command()
@click.argument("name")
@options.collection
def drop(name: str, collection: Path | None) -> None:
    """Take a source out of the collection. NAME is as `status` shows it; its files are not touched."""
    from groundkit_core.indexer import Indexer

    indexer = Indexer(collection)
    say(f"Removed {counted(indexer.drop_source(name).removed, 'document')}.")
    if name in indexer.settings.sources:
        note(f"The settings file still lists `{name}`, so the next run would bring it back.")


def report(indexer: "Indexer", summary: "Summary", sources: list[str], as_json: bool) -> int:
    """Write the summary, and return the exit code: 1 if a passing fault kept the run from finishing."""
    if as_json:
        json_lines([summary])
    else:
        _describe(summary)
        if summary.held or summary.partial or summary.quarantined:
            _list_problems(indexer, sources)
        say_alarms(summary.alarms)
    if summary.awaited:
        note(f"{counted(summary.awaited, 'chunk')} are at the Batch API. A later `groundkit ingest` collects them.")
    return report_faults(summary.faults)


def report_faults(faults: Sequence[str]) -> int:
    for fault in faults[:_LISTED]:
        note(f"Not finished: {fault}.")
    if faults:
        note("Nothing was quarantined for this. The next run goes on from here.")
    return int(bool(faults))


def _describe(summary: "Summary") -> None:
    say(f"{counted(summary.discovered, 'document')} in {duration(summary.seconds)}", bold=True)
    for status, meaning in _MEANINGS.items():
        if count := getattr(summary, status):
            say(f"{count:>8,} {status:<12} {meaning}")
    if summary.moved:
        say(f"{counted(summary.moved, 'document')} moved. The old path counts as removed, and the new one as new.")
    if summary.parsed or summary.chunks_embedded or summary.vision_calls:
        embedded = f"{counted(summary.chunks_embedded, 'chunk')} ({counted(summary.tokens_embedded, 'token')})"
        calls = f", made {counted(summary.vision_calls, 'vision call')}" * bool(summary.vision_calls)
        cost = f" for {dollars(summary.dollars)}" * bool(summary.dollars)
        saved = f" {counted(summary.tokens_saved, 'token')} needed no embedding." * bool(summary.tokens_saved)
        say(f"Parsed {counted(summary.parsed, 'document')}{calls} and embedded {embedded}{cost}.{saved}")
    elif not (summary.pending or summary.quarantined):
        say("Nothing needed parsing or embedding.")


def _list_problems(indexer: "Indexer", sources: list[str]) -> None:
    from groundkit_core.retrieval.catalog import Catalog

    records = Catalog(indexer.collection).documents(["partial", "held", "quarantined"])
    problems = [record for record in records if not sources or record.source_name in sources]
    say()
    for record in problems[:_LISTED]:
        say(f"{record.status}: {record.source}: {record.reason}")
    say_rest(len(problems), _LISTED, "`groundkit documents` lists them all")
    if any(record.status != "quarantined" and "confidence under" in (record.reason or "") for record in problems):
        say("`groundkit review` shows the pages that are held.")


def _mention_missing_sources(indexer: "Indexer") -> None:
    for name, source in indexer.settings.sources.items():
        if source.is_missing:
            note(
                f"Source `{name}` is no longer at {source.path}, and its documents are still served. "
                f"`groundkit drop {name}` removes them."
            )

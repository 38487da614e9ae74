"""`groundkit ingest` and `drop`, and the summary that closes a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import counted, duration, json_lines, note, say
from groundkit_core.cli.progress_display import ProgressDisplay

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
@click.argument("paths", metavar="[SOURCE]...", nargs=-1, type=click.Path(path_type=Path))
@options.collection
@options.patterns
@click.option("--name", help="The source's name. A known name with a new place moves that source.")
@options.all_settings
@click.option("--confirm-deletes", is_flag=True, help="Remove documents even if much of a source is gone.")
@options.strict
@options.as_json
def ingest(
    paths: tuple[Path, ...],
    collection: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    name: str | None,
    confirm_deletes: bool,
    strict: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Bring the collection up to date with folders and files.

    Only what has changed is parsed, and only new text is embedded. The collection remembers its sources and settings,
    so without SOURCE it syncs them all.
    """
    from groundkit_core.indexer import Indexer

    if name and len(paths) != 1:
        raise click.UsageError("--name goes with exactly one SOURCE.")
    patterns = options.source_patterns(paths, include, exclude)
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
    for fault in summary.faults[:_LISTED]:
        note(f"Not finished: {fault}.")
    if summary.faults:
        note("Nothing was quarantined for this. Run the same command again to go on.")
    return 1 if summary.faults else 0


def _describe(summary: "Summary") -> None:
    say(f"{counted(summary.discovered, 'document')} in {duration(summary.seconds)}", bold=True)
    for status, meaning in _MEANINGS.items():
        if count := getattr(summary, status):
            say(f"{count:>8,} {status:<12} {meaning}")
    if summary.parsed or summary.chunks_embedded:
        embedded = f"{counted(summary.chunks_embedded, 'chunk')} ({counted(summary.tokens_embedded, 'token')})"
        say(f"Parsed {counted(summary.parsed, 'document')} and embedded {embedded}.")
    elif not (summary.pending or summary.quarantined):
        say("Nothing needed parsing or embedding.")


def _list_problems(indexer: "Indexer", sources: list[str]) -> None:
    from groundkit_core.retrieval.catalog import Catalog

    records = Catalog(indexer.collection).documents(["partial", "held", "quarantined"])
    problems = [record for record in records if not sources or record.source_name in sources]
    say()
    for record in problems[:_LISTED]:
        say(f"{record.status}: {record.source}: {record.reason}")
    if len(problems) > _LISTED:
        say(f"... and {len(problems) - _LISTED:,} more. `groundkit documents` lists them all.")


def _mention_missing_sources(indexer: "Indexer") -> None:
    for name, source in indexer.settings.sources.items():
        if not source.path.exists():
            note(
                f"Source `{name}` is no longer at {source.path}, and its documents are still served. "
                f"`groundkit drop {name}` removes them."
            )

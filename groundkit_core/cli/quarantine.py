"""`groundkit quarantine list|show|replay`."""

from pathlib import Path
from typing import Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.ingest import report
from groundkit_core.cli.output import json_lines, note, say, table
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.errors import SetupError
from groundkit_core.phrasing import moment

_patterns = click.argument("paths", metavar="[PATH]...", nargs=-1)


@click.group(invoke_without_command=True)
@options.collection
@click.pass_context
def quarantine(context: click.Context, collection: Path | None) -> None:
    """See the documents that could not be read, and try them again.

    Without a subcommand it lists them. One is also tried again by itself when its bytes, its parser or what it lacked
    change.
    """
    if not context.invoked_subcommand:
        context.invoke(list_entries, collection=collection, paths=(), sources=())


def _entries(collection: Path | None, **chosen: Any) -> list[dict[str, Any]]:
    from groundkit_core.retrieval.catalog import Catalog

    selection, entries = options.selection(chosen), Catalog(options.collection_of_group(collection)).quarantine()
    entries = [e for e in entries if selection.admits(e["source_name"], e["source"], e["reason"], e["stage"])]
    if any(chosen.values()) and not entries:
        raise SetupError("Nothing in quarantine matches. Give a PATH as `groundkit quarantine` lists it, or a pattern.")
    return entries


@quarantine.command("list")
@_patterns
@options.collection
@options.source_and_reason
@options.as_json
def list_entries(collection: Path | None, as_json: bool, **chosen: Any) -> None:
    """List the quarantined documents with their reasons. PATH may be a pattern."""
    entries = _entries(collection, **chosen)
    if as_json:
        json_lines(entries)
    elif entries:
        table(["document", "reason"], ([entry["source"], entry["reason"]] for entry in entries))
    else:
        note("The quarantine is empty.")


@quarantine.command()
@click.argument("path")
@options.collection
@options.as_json
def show(path: str, collection: Path | None, as_json: bool) -> None:
    """Show all that is known of a failure. PATH is as `list` gives it, or a pattern."""
    entries = _entries(collection, paths=(path,))
    if as_json:
        json_lines(entries)
        return
    for entry in entries:
        say(entry.pop("source"), bold=True)
        entry["since"] = entry["since"] and moment(entry["since"])
        for key, value in entry.items():
            if value is not None:
                say(f"  {key.replace('_', ' '):<12} {value}")


@quarantine.command()
@_patterns
@options.collection
@options.source_and_reason
@options.parse_settings
@options.as_json
def replay(
    paths: tuple[str, ...],
    collection: Path | None,
    sources: tuple[str, ...],
    reason: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Try the matching documents again, or all of them. Their sources are synced too."""
    from groundkit_core.indexer import Indexer

    entries = _entries(collection, paths=paths, sources=sources, reason=reason)
    if not entries:
        note("The quarantine is empty.")
        return 0
    with ProgressDisplay() as display:
        indexer = Indexer(options.collection_of_group(collection), watcher=display, **options.settings_from(flags))
        summary = indexer.replay((entry["source_name"], entry["source"]) for entry in entries)
    return report(indexer, summary, [entry["source_name"] for entry in entries], as_json)

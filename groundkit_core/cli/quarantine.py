"""`groundkit quarantine list|show|replay`."""

from pathlib import Path
from typing import Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.ingest import report
from groundkit_core.cli.output import json_lines, note, say, table
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.errors import SetupError


@click.group()
@options.collection
def quarantine(collection: Path | None) -> None:
    """See the documents that could not be read, and try them again.

    One is also tried again by itself when its bytes, its parser or what it lacked change.
    """


def _folder(collection: Path | None) -> Path | None:
    """`-c` may come before or after the second word of the command."""
    group = click.get_current_context().parent
    return collection or (group.params["collection"] if group else None)


def _entries(collection: Path | None, patterns: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    from groundkit_core.retrieval.catalog import Catalog
    from groundkit_core.sources.listing import matcher

    entries = Catalog(_folder(collection)).quarantine()
    if not patterns:
        return entries
    matches = matcher(patterns)
    if chosen := [entry for entry in entries if entry["source"] in patterns or matches(entry["source"])]:
        return chosen
    raise SetupError(f"Nothing in quarantine matches {' or '.join(patterns)}. `groundkit quarantine list` shows all.")


@quarantine.command("list")
@options.collection
@options.as_json
def list_entries(collection: Path | None, as_json: bool) -> None:
    """List the quarantined documents with their reasons."""
    entries = _entries(collection)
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
    entries = _entries(collection, (path,))
    if as_json:
        json_lines(entries)
        return
    for entry in entries:
        say(entry.pop("source"), bold=True)
        entry["since"] = entry["since"] and f"{entry['since']:%Y-%m-%d %H:%M} UTC"
        for key, value in entry.items():
            if value is not None:
                say(f"  {key.replace('_', ' '):<12} {value}")


@quarantine.command()
@click.argument("patterns", metavar="[PATH]...", nargs=-1)
@options.collection
@options.parse_settings
@options.as_json
def replay(patterns: tuple[str, ...], collection: Path | None, as_json: bool, **flags: Any) -> int:
    """Try the matching documents again, or all of them, and sync their sources."""
    from groundkit_core.indexer import Indexer

    entries = _entries(collection, patterns)
    if not entries:
        note("The quarantine is empty.")
        return 0
    with ProgressDisplay() as display:
        indexer = Indexer(_folder(collection), watcher=display, **options.settings_from(flags))
        summary = indexer.replay((entry["source_name"], entry["source"]) for entry in entries)
    return report(indexer, summary, [entry["source_name"] for entry in entries], as_json)

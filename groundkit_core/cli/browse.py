"""`groundkit documents`, `status` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say, table
from groundkit_core.phrasing import counted, duration

if TYPE_CHECKING:
    from groundkit_core.retrieval.catalog import Catalog, Status

_GROUPS_SHOWN, _MEMBERS_SHOWN = 5, 4


def _catalog(collection: Path | None) -> "Catalog":
    from groundkit_core.retrieval.catalog import Catalog

    return Catalog(collection)


@click.command()
@options.collection
@click.option("--status", "statuses", multiple=True, metavar="STATUS", help="Only these, such as held or quarantined.")
@options.as_json
def documents(collection: Path | None, statuses: tuple[str, ...], as_json: bool) -> None:
    """List every file that was found, and what became of it."""
    records = _catalog(collection).documents(statuses)
    if as_json:
        json_lines(records)
        return
    several = len({record.source_name for record in records}) > 1
    table(
        ["status", "chunks", "document", "reason and notes"],
        (
            [
                r.status,
                r.chunks,
                f"{r.source_name}:" * several + r.source,
                "; ".join(filter(None, [r.reason, *r.notes])),
            ]
            for r in records
        ),
    )


@click.command()
@options.collection
@options.as_json
def status(collection: Path | None, as_json: bool) -> None:
    """Show the collection's model, sources and health."""
    from groundkit_core.collection.folder import Folder

    state = _catalog(collection).status()
    if as_json:
        json_lines([state])
        return
    folder = Folder(collection)
    say(f"Collection {folder.path}", bold=True)
    model = f"{state.dimensions} dimensions by {state.model}" if state.model else "no model bound yet"
    say(f"{counted(state.chunks, 'chunk')}; {model}")
    if run := state.last_run:
        ended = "finished" if run["outcome"] == "finished" else f"stopped by {run['outcome']}"
        began = f"{run['operation']} at {run['started']:%Y-%m-%d %H:%M} UTC"
        say(f"Last run: {began}, {ended} after {duration(run['seconds'])}")
    if not state.index_is_current:
        say("The search index or another sink is behind the manifest. `groundkit ingest` brings it up to date.")
    say()
    table(
        ["source", "place", "documents"],
        (
            [name, source.path, ", ".join(f"{n:,} {kind}" for kind, n in state.sources.get(name, {}).items()) or "none"]
            for name, source in folder.settings({}).sources.items()
        ),
    )
    _show_near_duplicates(state)


def _show_near_duplicates(state: "Status") -> None:
    if not (groups := state.near_duplicates):
        return
    say()
    say(f"{counted(len(groups), 'group')} of duplicate or near-duplicate documents (--json lists all)", bold=True)
    for group in sorted(groups, key=len, reverse=True)[:_GROUPS_SHOWN]:
        more = f" and {len(group) - _MEMBERS_SHOWN:,} more" if len(group) > _MEMBERS_SHOWN else ""
        say(f"  {', '.join(group[:_MEMBERS_SHOWN])}{more}")


@click.command()
@options.collection
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A .parquet file, which adds the vectors.")
def export(collection: Path | None, out: Path | None) -> None:
    """Write every document's current chunks as JSON Lines."""
    catalog = _catalog(collection)
    if out is None:
        json_lines(catalog.export())
    elif not out.parent.is_dir():
        raise click.BadParameter(f"there is no folder {out.parent}", param_hint="--out")
    elif out.suffix.lower() == ".parquet":
        note(f"Wrote {counted(catalog.export_parquet(out), 'chunk')} to {out}.")
    else:
        raise click.BadParameter("name a .parquet file; for JSON Lines, redirect standard output", param_hint="--out")

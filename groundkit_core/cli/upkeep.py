"""`groundkit verify`, `gc` and `forget`."""

from pathlib import Path

import click

from groundkit_core.cli import options
from groundkit_core.cli.dev import erase_history
from groundkit_core.cli.ingest import report_faults
from groundkit_core.cli.output import json_lines, note, say, say_rest
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.phrasing import counted

_LISTED = 20


@click.command()
@options.collection
@click.option("--repair", is_flag=True, help="Rebuild what can be derived. No paid API is called.")
@options.as_json
def verify(collection: Path | None, repair: bool, as_json: bool) -> int:
    """Check that the manifest, the files and the sinks agree. Exit with 1 if they do not."""
    from groundkit_core.indexer import Indexer

    with ProgressDisplay() as display:
        result = Indexer(collection, watcher=display).verify(repair)
    if as_json:
        json_lines([result])
        return int(bool(result.problems))
    for lines in ([f"Repaired: {problem}" for problem in result.repaired], result.problems):
        for line in lines[:_LISTED]:
            say(line)
        say_rest(len(lines), _LISTED, "--json lists them")
    if result.pending:
        say(f"{counted(result.pending, 'document')} wait for `groundkit ingest`, which pays only for missing vectors.")
    if result.problems:
        note(
            f"Found {counted(len(result.problems), 'problem')}."
            + " `groundkit verify --repair` mends what it can." * (not repair)
        )
    else:
        say(f"The manifest, {counted(result.files, 'file')} and the sinks agree on {counted(result.chunks, 'chunk')}.")
    return int(bool(result.problems))


@click.command()
@options.collection
@click.option("--keep-days", type=click.FloatRange(0, 36500), default=0, help="Keep what was current this recently.")
@options.as_json
def gc(collection: Path | None, keep_days: float, as_json: bool) -> int:
    """Free the cached results that no document needs.

    It also merges small files, and is safe beside a running ingest. Content that comes back afterwards is parsed and
    paid for again.
    """
    from groundkit_core.indexer import Indexer

    result = Indexer(collection).collect_garbage(keep_days)
    if as_json:
        json_lines([result])
        return report_faults(result.faults)
    sizes = f"{result.bytes_before / 1e6:,.1f} MB to {result.bytes_after / 1e6:,.1f} MB"
    say(f"Dropped {counted(result.results, 'cached result')}. The collection went from {sizes}.")
    if result.files_waiting:
        say(f"A run under way may still read {counted(result.files_waiting, 'file')}, which the next `gc` deletes.")
    return report_faults(result.faults)


@click.command()
@click.argument("names", metavar="DOCUMENT...", nargs=-1, required=True)
@options.collection
@click.option("--undo", is_flag=True, help="Let the next ingest read these documents again.")
def forget(names: tuple[str, ...], collection: Path | None, undo: bool) -> int:
    """Erase documents, and keep them out. Every version goes from the collection's files, caches and sinks.

    DOCUMENT is a path as `groundkit documents` shows it, or the file itself. Its parts and exact copies go with it.
    Files in a source are never touched.
    """
    from groundkit_core.indexer import Indexer
    from groundkit_core.retrieval.catalog import Catalog
    from groundkit_core.review.tools import configured

    named = [Catalog(collection).identify(name) for name in names]
    if undo:
        Indexer(collection).readmit(named)
        say("The next `groundkit ingest` reads them again.")
        return 0
    with ProgressDisplay() as display:
        indexer = Indexer(collection, watcher=display)
        erasure = indexer.forget(named)
    say(f"Erased {counted(len(erasure.documents), 'document')}:", bold=True)
    for name in erasure.documents:
        say(f"  {name}")
    for tool in configured(indexer.settings):
        note(f"{tool} keeps its copy of any item that was pushed, until the next `groundkit review push`.")
    return report_faults(erasure.faults + erase_history(indexer))

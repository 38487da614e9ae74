"""`groundkit review accept`, `reject`, `correct` and `undo`."""

import getpass
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from groundkit_core.cli import options
from groundkit_core.cli.ingest import report_faults
from groundkit_core.cli.output import say
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.cli.review.looking import chosen_cases
from groundkit_core.phrasing import counted

if TYPE_CHECKING:
    from groundkit_core.gates.amendments import Decision

_question = click.option("--question", help="A question that this text answers, for later evaluations.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.collection
@options.review_selection
@click.option("--all", "everything", is_flag=True, help="Every item that is waiting.")
@_question
def accept(ids: tuple[str, ...], collection: Path | None, everything: bool, question: str | None, **chosen: Any) -> int:
    """Accept items, by id or in bulk. A held page is then embedded as it was read."""
    return _decide(collection, [case.accept(question) for case in chosen_cases(collection, ids, chosen, everything)])


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.collection
@options.review_selection
@click.option("--all", "everything", is_flag=True, help="Every item that is waiting.")
def reject(ids: tuple[str, ...], collection: Path | None, everything: bool, **chosen: Any) -> int:
    """Reject items, by id or in bulk. Their text is kept out of the index, and a question out of evaluations."""
    return _decide(collection, [case.reject() for case in chosen_cases(collection, ids, chosen, everything)])


@click.command()
@click.argument("id")
@click.argument("file", type=click.File("rb"))
@options.collection
@_question
def correct(id: str, file: BinaryIO, collection: Path | None, question: str | None) -> int:
    """Replace an item's text with that of FILE.

    For a page, a table or a figure it is Markdown. For a missed question it is the quote that answers it. `-` reads
    standard input.
    """
    from groundkit_core.parsing.decoding import decode

    (case,) = chosen_cases(collection, [id])
    return _decide(collection, [case.correct(decode(file.read()), question)])


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@options.collection
def undo(ids: tuple[str, ...], collection: Path | None) -> int:
    """Withdraw the decisions on items. They go back in the queue."""
    from groundkit_core.indexer import Indexer

    if not (count := Indexer(options.collection_of_group(collection)).undo(ids)):
        raise click.UsageError("No decision has such an id. `groundkit review decisions` lists them.")
    say(f"Withdrew {counted(count, 'decision')}.")
    return apply(collection)


def reviewer() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"user {os.getuid()}"


def apply(collection: Path | None) -> int:
    """Give the stored decisions effect, and say what that took."""
    from groundkit_core.indexer import Indexer

    with ProgressDisplay() as display:
        summary = Indexer(options.collection_of_group(collection), watcher=display).apply_decisions()
    say(f"Chunked {counted(summary.chunked, 'document')} and embedded {counted(summary.chunks_embedded, 'chunk')}.")
    return report_faults(summary.faults)


def _decide(collection: Path | None, decisions: list["Decision"]) -> int:
    from groundkit_core.indexer import Indexer

    count = Indexer(options.collection_of_group(collection)).decide(decisions, reviewer())
    say(f"Recorded {counted(count, 'decision')}.")
    return apply(collection)

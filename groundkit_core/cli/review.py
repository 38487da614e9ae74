"""`groundkit review`: the queue in a terminal, decisions in bulk, and what is learnt from them."""

import getpass
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from groundkit_core.cli import options, review_tools
from groundkit_core.cli.ingest import report_faults
from groundkit_core.cli.output import json_lines, note, say, table
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.phrasing import counted

if TYPE_CHECKING:
    from groundkit_core.gates.amendments import Decision
    from groundkit_core.review.case import Case, Item
    from groundkit_core.review.queue import ReviewQueue

_question = click.option("--question", help="A question that this text answers, for later evaluations.")


@click.group(invoke_without_command=True)
@options.collection
@options.review_selection
def review(collection: Path | None, **chosen: Any) -> int | None:
    """Decide on held pages, doubtful or generated chunks, and missed questions.

    Without a subcommand it shows the queue one item at a time, most valuable first.
    """
    if click.get_current_context().invoked_subcommand:
        if any(chosen.values()):
            raise click.UsageError("Put --gate, --source, --path and --reason after the subcommand.")
        return None
    from groundkit_core.cli.review_session import Session

    queue = _queue(collection)
    if not (items := queue.items(options.selection(chosen))):
        note("Nothing is waiting for review.")
        return 0
    return apply(collection) if Session(collection, reviewer()).run(queue.cases(items), len(items)) else 0


@review.command("list")
@options.collection
@options.review_selection
@options.as_json
def list_items(collection: Path | None, as_json: bool, **chosen: Any) -> None:
    """List the queue, most valuable first."""
    queue, selection = _queue(collection), options.selection(chosen)
    items = queue.items(selection)
    if as_json:
        import msgspec

        json_lines(msgspec.to_builtins(item) | {"gate": item.gate} for item in items)
    elif items:
        table(["id", "gate", "what", "where", "reason"], ([i.id, i.gate, i.kind, i.place, i.reason] for i in items))
    else:
        note("Nothing is waiting for review.")
    if more := len(queue.backlog(selection)) - len(items):
        note(
            f"{more:,} more are past `review_limit`. They move up as these are decided, and bulk decisions reach them."
        )


@review.command()
@click.argument("id")
@options.collection
@click.option("--image", type=click.Path(dir_okay=False, path_type=Path), help="Write its page's picture to this file.")
@click.option("--text", "only_text", is_flag=True, help="Write only the text that a correction starts from.")
def show(id: str, collection: Path | None, image: Path | None, only_text: bool) -> None:
    """Show one item."""
    from groundkit_core.cli.review_session import display, save_picture

    (case,) = _cases(collection, [id])
    say(case.editable) if only_text else display(case)
    if image:
        save_picture(case, options.collection_of_group(collection), image)


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.collection
@options.review_selection
@click.option("--all", "everything", is_flag=True, help="Every item that is waiting.")
@_question
def accept(ids: tuple[str, ...], collection: Path | None, everything: bool, question: str | None, **chosen: Any) -> int:
    """Accept items, by id or in bulk. A held page is then embedded as it was read."""
    return _decide(collection, [case.accept(question) for case in _cases(collection, ids, chosen, everything)])


@review.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.collection
@options.review_selection
@click.option("--all", "everything", is_flag=True, help="Every item that is waiting.")
def reject(ids: tuple[str, ...], collection: Path | None, everything: bool, **chosen: Any) -> int:
    """Reject items, by id or in bulk. Their text is kept out of the index, and a question out of evaluations."""
    return _decide(collection, [case.reject() for case in _cases(collection, ids, chosen, everything)])


@review.command()
@click.argument("id")
@click.argument("file", type=click.File("rb"))
@options.collection
@_question
def correct(id: str, file: BinaryIO, collection: Path | None, question: str | None) -> int:
    """Replace an item's text with that of FILE, or of standard input for `-`.

    For a page, a table or a figure it is Markdown. For a missed question it is the quote that answers it.
    """
    from groundkit_core.parsing.decoding import decode

    (case,) = _cases(collection, [id])
    return _decide(collection, [case.correct(decode(file.read()), question)])


@review.command()
@options.collection
@options.as_json
def decisions(collection: Path | None, as_json: bool) -> None:
    """List the decisions that stand."""
    decided = _queue(collection).decisions()
    if as_json:
        json_lines(decided)
        return
    rows = (
        [s.item, each.decision.action, s.kind, s.source, s.page, each.reviewer, f"{each.decided:%Y-%m-%d %H:%M}"]
        for each in decided
        for s in [each.decision.subject]
    )
    table(["id", "decision", "what", "document", "page", "by", "UTC"], rows)


@review.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@options.collection
def undo(ids: tuple[str, ...], collection: Path | None) -> int:
    """Withdraw the decisions on items, which puts them back in the queue."""
    from groundkit_core.indexer import Indexer

    if not (count := Indexer(options.collection_of_group(collection)).undo(ids)):
        raise click.UsageError("No decision has such an id. `groundkit review decisions` lists them.")
    say(f"Withdrew {counted(count, 'decision')}.")
    return apply(collection)


@review.command()
@options.collection
@click.option(
    "--miss-weight",
    type=click.FloatRange(0),
    default=3.0,
    show_default=True,
    help="What serving a wrong page costs, if holding a sound one costs 1.",
)
@options.as_json
def calibrate(collection: Path | None, miss_weight: float, as_json: bool) -> None:
    """Propose `hold_below` from the decisions, with the errors that each threshold would have made."""
    from groundkit_core.collection.folder import Folder
    from groundkit_core.review import calibration

    settings = Folder(options.collection_of_group(collection)).settings({})
    results = calibration.calibrate(_standing(collection), settings, miss_weight)
    if as_json:
        json_lines(results)
        return
    if not results:
        note("No page or chunk has been decided on yet.")
    for result in results:
        name = f"Source {result.source}" if result.source else "All sources"
        say(f"{name}: {result.sound:,} judged sound, {result.wrong:,} wrong", bold=True)
        marks = (("current", result.current), ("proposed", result.proposed))
        table(
            ["hold_below", "sound but held", "wrong but passed", ""],
            (
                [f"{t.hold_below:.2f}", t.sound_held, t.wrong_passed, ", ".join(word for word, m in marks if m == t)]
                for t in result.thresholds
            ),
        )
        if result.proposed is None:
            say(f"No proposal: that takes {calibration.FEWEST_DECISIONS} decisions, some of each kind.")
        elif result.proposed != result.current:
            place = f"under [sources.{result.source}]" if result.source else "at the top"
            say(f"To use it, write `hold_below = {result.proposed.hold_below:g}` {place} in groundkit.toml.")
        say()


@review.command()
@options.collection
def questions(collection: Path | None) -> None:
    """Write the evaluation questions that decisions give, as JSON Lines. `groundkit eval` without a file asks them."""
    from groundkit_core.review.feedback import questions_from

    json_lines(questions_from(_standing(collection)))


@review.command()
@options.collection
@options.as_json
def check(collection: Path | None, as_json: bool) -> int:
    """Use decided pages as regression cases: exit with 3 if the parser or the gate now does worse on any."""
    from groundkit_core.review.feedback import regressions

    cases = list(regressions(_standing(collection), options.collection_of_group(collection)))
    if as_json:
        json_lines(cases)
    else:
        table(
            ["outcome", "document", "page", "decision", "now"],
            ([c.outcome, c.source, c.page, c.action, c.detail] for c in cases),
        )
    return options.NEEDS_ATTENTION * any(case.outcome == "worse" for case in cases)


review.add_command(review_tools.push)
review.add_command(review_tools.pull)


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


def _queue(collection: Path | None) -> "ReviewQueue":
    from groundkit_core.review.queue import ReviewQueue

    return ReviewQueue(options.collection_of_group(collection))


def _standing(collection: Path | None) -> list["Decision"]:
    return [each.decision for each in _queue(collection).decisions()]


def _cases(
    collection: Path | None, ids: Sequence[str], chosen: dict[str, Any] | None = None, everything: bool = False
) -> list["Case"]:
    queue, is_bulk = _queue(collection), everything or any((chosen or {}).values())
    if bool(ids) == is_bulk:
        raise click.UsageError("Give either ids, or one of --gate, --source, --path, --reason and --all.")
    items: list[Item] = queue.backlog(options.selection(chosen or {})) if is_bulk else queue.find(ids)
    if not items:
        raise click.UsageError("No item that is waiting matches. `groundkit review list` shows the queue.")
    return list(queue.cases(sorted(items, key=lambda item: (item.source_name, item.source))))


def _decide(collection: Path | None, decisions: list["Decision"]) -> int:
    from groundkit_core.indexer import Indexer

    count = Indexer(options.collection_of_group(collection)).decide(decisions, reviewer())
    say(f"Recorded {counted(count, 'decision')}.")
    return apply(collection)

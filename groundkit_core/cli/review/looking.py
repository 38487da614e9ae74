"""`groundkit review list`, `show` and `decisions`, and choosing items from the queue."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say, table

if TYPE_CHECKING:
    from groundkit_core.review.case import Case, Item
    from groundkit_core.review.queue import ReviewQueue


@click.command("list")
@options.collection
@options.review_selection
@options.as_json
def list_items(collection: Path | None, as_json: bool, **chosen: Any) -> None:
    """List the queue, most valuable first."""
    queue, selection = queue_of(collection), options.selection(chosen)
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


@click.command()
@click.argument("id")
@options.collection
@click.option("--image", type=click.Path(dir_okay=False, path_type=Path), help="Write its page's picture to this file.")
@click.option("--text", "only_text", is_flag=True, help="Write only the text that a correction starts from.")
def show(id: str, collection: Path | None, image: Path | None, only_text: bool) -> None:
    """Show one item."""
    from groundkit_core.cli.review.session import display, save_picture

    (case,) = chosen_cases(collection, [id])
    say(case.editable) if only_text else display(case)
    if image:
        save_picture(case, options.collection_of_group(collection), image)


@click.command()
@options.collection
@options.as_json
def decisions(collection: Path | None, as_json: bool) -> None:
    """List the decisions that stand."""
    decided = queue_of(collection).decisions()
    if as_json:
        json_lines(decided)
        return
    rows = (
        [s.item, each.decision.action, s.kind, s.source, s.page, each.reviewer, f"{each.decided:%Y-%m-%d %H:%M}"]
        for each in decided
        for s in [each.decision.subject]
    )
    table(["id", "decision", "what", "document", "page", "by", "UTC"], rows)


def queue_of(collection: Path | None) -> "ReviewQueue":
    from groundkit_core.review.queue import ReviewQueue

    return ReviewQueue(options.collection_of_group(collection))


def chosen_cases(
    collection: Path | None, ids: Sequence[str], chosen: dict[str, Any] | None = None, everything: bool = False
) -> list["Case"]:
    queue, is_bulk = queue_of(collection), everything or any((chosen or {}).values())
    if bool(ids) == is_bulk:
        raise click.UsageError("Give either ids, or one of --gate, --source, --path, --reason and --all.")
    items: list[Item] = queue.backlog(options.selection(chosen or {})) if is_bulk else queue.find(ids)
    if not items:
        raise click.UsageError("No item that is waiting matches. `groundkit review list` shows the queue.")
    return list(queue.cases(sorted(items, key=lambda item: (item.source_name, item.source))))

"""`groundkit plan` and `migrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.ingest import report_faults
from groundkit_core.cli.output import json_lines, note, say, say_rest, table
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.phrasing import counted, dollars, duration

if TYPE_CHECKING:
    from groundkit_core.indexer.planning import Plan, Step

_LISTED = 20


@click.command()
@options.sync_arguments
@click.option("--all", "list_all", is_flag=True, help=f"List every document, not {_LISTED}.")
def plan(
    paths: tuple[str, ...],
    collection: Path | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    name: str | None,
    confirm_deletes: bool,
    strict: bool,
    as_json: bool,
    list_all: bool,
    **flags: Any,
) -> int:
    """Show what `ingest` would do and cost, with the same arguments.

    It calls no paid API, changes nothing that is served, and remembers no setting, so it also answers "what if?". What
    it parses is kept for the real run.
    """
    from groundkit_core.indexer import Indexer

    patterns = options.source_patterns(paths, include, exclude, name)
    with ProgressDisplay() as display:
        indexer = Indexer(collection, watcher=display, **options.settings_from(flags))
        result = indexer.plan(*paths, name=name, confirm_deletes=confirm_deletes, **patterns)
    json_lines([result]) if as_json else _describe(result, None if list_all else _LISTED)
    return options.NEEDS_ATTENTION if strict and (result.held or result.partial or result.quarantined) else 0


def _describe(plan: "Plan", most: int | None) -> None:
    steps = sorted(plan.steps, key=_interest)
    if steps:
        table(
            ["change", "document", "would be", ""], ([s.change, s.source, s.status, _remark(s)] for s in steps[:most])
        )
        say_rest(len(steps), most)
        say()
    changes = [step.change for step in steps]
    counts = [f"{changes.count(change):,} {change}" for change in sorted(set(changes))]
    say(f"{counted(plan.discovered, 'document')}: {', '.join(counts) or 'nothing has changed'}", bold=True)
    if {"added", "removed"} <= set(changes):
        say("A document that has moved counts as removed and added, and costs nothing.")
    if left_out := [
        f"{count:,} {kind}" for kind in ("partial", "held", "quarantined") if (count := getattr(plan, kind))
    ]:
        say(f"Afterwards there would be {', '.join(left_out)}.")
    if plan.escalated_pages:
        say(f"The first tier could not settle {counted(plan.escalated_pages, 'page')}.")
    work = f"embed {counted(plan.chunks_embedded, 'chunk')} ({counted(plan.tokens_embedded, 'token')})"
    work += f" and make {counted(plan.vision_calls, 'vision call')}" * bool(plan.vision_calls)
    cost = "a price that the settings do not give" if plan.dollars is None else dollars(plan.dollars)
    if steps or plan.vision_calls or plan.chunks_embedded:
        say(f"The run would {work}, for {cost}, in about {duration(plan.expected_seconds)}.")
    for limit in plan.limits:
        say(f"But {limit}.")


def _interest(step: "Step") -> tuple[bool, bool, bool]:
    """Trouble comes first, then edits, so that a moved folder does not fill the list."""
    return step.status in ("indexed", None), step.change != "changed", not step.escalated_pages


def _remark(step: "Step") -> str:
    return step.reason or (f"{counted(step.escalated_pages, 'page')} escalated" if step.escalated_pages else "")


@click.command()
@options.collection
@options.all_settings
@options.batch_api
@options.as_json
def migrate(collection: Path | None, as_json: bool, **flags: Any) -> int:
    """Move the collection to another embedding model. It is given by --embedder or by the settings file.

    The new vectors are built beside the old ones. Searches and ingests go on meanwhile, and all switch at once. If it
    is stopped, the same command goes on from there. `groundkit plan --embedder MODEL` tells the cost.
    """
    from groundkit_core.embedding.model import Model
    from groundkit_core.indexer import Indexer

    with ProgressDisplay() as display:
        result = Indexer(collection, watcher=display, **options.settings_from(flags)).migrate()
    if as_json:
        json_lines([result])
    else:
        paid = f"{counted(result.chunks_embedded, 'chunk')} ({counted(result.tokens_embedded, 'token')})"
        say(f"Embedded {paid} for {dollars(result.dollars)} in {duration(result.seconds)}.")
        if result.switched:
            say(f"The collection is on {result.model}. `groundkit gc` frees any other model's vectors.", bold=True)
        else:
            say(f"The old model is still served: {counted(result.waiting, 'document')} are not ready.", bold=True)
    if result.awaited:
        note(f"{counted(result.awaited, 'chunk')} are at the Batch API. Run the same command later to collect them.")
    if result.switched and Model.of(Indexer(collection).settings).identity != result.model:
        note("The settings file or a variable still names the old model; change it there too.")
    return report_faults(result.faults)

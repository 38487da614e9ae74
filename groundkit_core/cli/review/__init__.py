"""`groundkit review` and its subcommands."""

from pathlib import Path
from typing import Any

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note
from groundkit_core.cli.review import deciding, learning, looking, tools


@click.group(invoke_without_command=True)
@options.collection
@options.review_selection
def review(collection: Path | None, **chosen: Any) -> int | None:
    """Decide on held pages, doubtful chunks and missed questions.

    Without a subcommand it shows the queue one item at a time, most valuable first.
    """
    if click.get_current_context().invoked_subcommand:
        if any(chosen.values()):
            raise click.UsageError("Put --gate, --source, --path and --reason after the subcommand.")
        return None
    from groundkit_core.cli.review.session import Session

    queue = looking.queue_of(collection)
    if not (items := queue.items(options.selection(chosen))):
        note("Nothing is waiting for review.")
        return 0
    decided = Session(collection, deciding.reviewer()).run(queue.cases(items), len(items))
    return deciding.apply(collection) if decided else 0


for command in (
    looking.list_items,
    looking.show,
    deciding.accept,
    deciding.reject,
    deciding.correct,
    looking.decisions,
    deciding.undo,
    learning.calibrate,
    learning.questions,
    learning.check,
    tools.push,
    tools.pull,
):
    review.add_command(command)

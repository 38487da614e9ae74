"""`groundkit review calibrate`, `questions` and `check`: what is learnt from decisions."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say, table
from groundkit_core.cli.review.looking import queue_of

if TYPE_CHECKING:
    from groundkit_core.gates.amendments import Decision


@click.command()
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
    """Propose `hold_below` from the decisions.

    It shows the errors that each threshold would have made.
    """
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


@click.command()
@options.collection
def questions(collection: Path | None) -> None:
    """Write the questions that decisions give, as JSON Lines.

    `groundkit eval` without a file asks them.
    """
    from groundkit_core.review.feedback import questions_from

    json_lines(questions_from(_standing(collection)))


@click.command()
@options.collection
@options.as_json
def check(collection: Path | None, as_json: bool) -> int:
    """Use decided pages as regression cases. Exit with 3 if the parser or the gate now does worse on any."""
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


def _standing(collection: Path | None) -> list["Decision"]:
    return [each.decision for each in queue_of(collection).decisions()]

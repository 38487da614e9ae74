"""`groundkit eval`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say, say_rest
from groundkit_core.cli.progress_display import ProgressDisplay
from groundkit_core.cli.search import mode_option
from groundkit_core.phrasing import counted, moment

if TYPE_CHECKING:
    from groundkit_core.evaluation.evaluator import Evaluation
    from groundkit_core.evaluation.history import Previous
    from groundkit_core.evaluation.questions import Question
    from groundkit_core.retrieval.search import Mode

_LISTED = 10
_WIDTH = 100


@click.command("eval")
@click.argument("questions", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.collection
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="How many results count.")
@mode_option
@click.option("--min-recall", type=click.FloatRange(0, 1), default=0.0, help="Exit with 3 if recall is lower.")
@click.option("--min-mrr", type=click.FloatRange(0, 1), default=0.0, help="Exit with 3 if MRR is lower.")
@click.option("--all", "list_all", is_flag=True, help=f"List every miss and change, not {_LISTED} of each kind.")
@options.as_json
def evaluate(
    questions: Path | None,
    collection: Path | None,
    k: int,
    mode: "Mode",
    min_recall: float,
    min_mrr: float,
    list_all: bool,
    as_json: bool,
) -> int:
    """Measure how often search finds the evidence for QUESTIONS. It says where each miss was lost.

    \b
    QUESTIONS is JSON Lines, with a verbatim quote or pages as evidence:
    {"question": "How long is the warranty?", "source": "terms.md", "quote": "lasts two years"}
    {"question": "What was the revenue?", "source": "report.pdf", "pages": [12]}

    Without QUESTIONS it asks those that review decisions have given. Misses go to the review queue.
    """
    from groundkit_core.evaluation import evaluator
    from groundkit_core.review.feedback import questions_from
    from groundkit_core.review.queue import ReviewQueue

    asked = questions or questions_from([each.decision for each in ReviewQueue(collection).decisions()])
    if not asked:
        raise click.UsageError("Name a file of QUESTIONS. No review decision has given any yet.")
    with ProgressDisplay() as display:
        result = evaluator.evaluate(asked, collection, k=k, mode=mode, watcher=display)
    if as_json:
        json_lines([result])
    else:
        _describe(result, None if list_all else _LISTED)
    floors = (("Recall", result.recall, min_recall), ("MRR", result.mrr, min_mrr))
    failed = [f"{name} is {value:.4f}, under the floor of {floor:g}." for name, value, floor in floors if value < floor]
    for failure in failed:
        note(failure)
    return options.NEEDS_ATTENTION if failed else 0


def _describe(result: "Evaluation", most: int | None) -> None:
    say(f"Recall at {result.k}: {result.recall:.3f}   MRR: {result.mrr:.3f}", bold=True)
    say(f"Found {result.found:,} of {counted(result.questions, 'question')} by {result.mode} search.")
    if result.rejected:
        say(f"Left out {counted(result.rejected, 'question')} that review rejected.")
    if result.previous:
        _compare(result, result.previous, most)
    for stage in result.lost_at:
        misses = [f"{_named(miss)}\n      {miss.reason}" for miss in result.outcomes if miss.lost_at is stage]
        _list(f"Missed ({stage})", misses, most)


def _compare(result: "Evaluation", previous: "Previous", most: int | None) -> None:
    say(
        f"Since the {previous.mode} evaluation of {moment(previous.finished)}: "
        f"recall {result.recall - previous.recall:+.3f}, MRR {result.mrr - previous.mrr:+.3f}."
    )
    _list("Newly missed", [_named(question) for question in previous.newly_missed], most)
    _list("Newly found", [_named(question) for question in previous.newly_found], most)


def _list(heading: str, entries: Sequence[str], most: int | None) -> None:
    if not entries:
        return
    say()
    say(f"{heading}: {len(entries):,}", bold=True)
    for entry in entries[:most]:
        say(f"  {entry}")
    say_rest(len(entries), most)


def _named(question: "Question") -> str:
    text = textwrap.shorten(question.question, _WIDTH, placeholder="...")
    return f"{text} [{question.source}]" if question.source else text

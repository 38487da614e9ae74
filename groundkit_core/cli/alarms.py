"""`groundkit alarms`, and the alarms in a run's summary."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import json_lines, note, say, say_rest
from groundkit_core.phrasing import counted, moment

if TYPE_CHECKING:
    from groundkit_core.metrics.alarms import Alarm

_LISTED = 10
_NEXT_STEP = (
    "`groundkit explain PATH` tells why. Close alarms with `groundkit alarms --dismiss` when they are dealt with, "
    "or `--accept` if this is normal."
)


@click.command()
@options.collection
@click.option("--source", "sources", multiple=True, metavar="NAME", help="Only those of this source.")
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="Only those of this metric.")
@click.option("--dismiss", is_flag=True, help="Close them as dealt with.")
@click.option("--accept", is_flag=True, help="Close them, and take as much for normal from now on.")
@click.option("--strict", is_flag=True, help="Exit with 3 if any is open.")
@options.as_json
def alarms(
    collection: Path | None,
    sources: tuple[str, ...],
    metrics: tuple[str, ...],
    dismiss: bool,
    accept: bool,
    strict: bool,
    as_json: bool,
) -> int:
    """List or close the open alarms. Each says that a source's new documents were worse than usual."""
    from groundkit_core.metrics.views import Metrics

    if accept and dismiss:
        raise click.UsageError("Choose --accept or --dismiss.")
    reader = Metrics(collection)
    if accept or dismiss:
        how, close = ("accepted", reader.accept_alarms) if accept else ("dismissed", reader.dismiss_alarms)
        count = close(sources, metrics)
        json_lines([{how: count}]) if as_json else say(f"{how.capitalize()} {counted(count, 'alarm')}.")
        return 0
    found = reader.alarms(sources=sources, metrics=metrics)
    if as_json:
        json_lines(found)
    else:
        for alarm in found:
            say(f"{moment(alarm.raised)}  {alarm.metric}", bold=True)
            say(f"  {alarm.message}")
        note(_NEXT_STEP if found else "No alarm is open.")
    return options.NEEDS_ATTENTION if strict and found else 0


def say_alarms(raised: Sequence["Alarm"]) -> None:
    if not raised:
        return
    say()
    for alarm in raised[:_LISTED]:
        say(f"Alarm: {alarm.message}", bold=True)
    say_rest(len(raised), _LISTED, "`groundkit alarms` lists them all")
    say(_NEXT_STEP)

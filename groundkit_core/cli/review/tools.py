"""`groundkit review push` and `pull`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note, say
from groundkit_core.cli.review.deciding import apply
from groundkit_core.errors import GroundkitError, SettingsError
from groundkit_core.phrasing import counted

T = TypeVar("T")
_tool = click.argument("tool", required=False)


@click.command()
@_tool
@options.collection
@options.review_selection
def push(tool: str | None, collection: Path | None, **chosen: Any) -> int:
    """Send the queue to Label Studio or Argilla.

    TOOL is `label-studio` or `argilla`; without it, all that are configured. What has been decided elsewhere, or has
    left the collection, is withdrawn.
    """
    from groundkit_core.review import exchange

    collection, selection, code = options.collection_of_group(collection), options.selection(chosen), 0
    for pushed in _with_each(tool, collection, lambda name: exchange.push(collection, name, selection)):
        if pushed:
            say(
                f"{pushed.tool}: sent {counted(pushed.sent, 'item')} and withdrew {pushed.withdrawn:,}; "
                f"{pushed.waiting:,} waiting at {pushed.link}"
            )
            for problem in pushed.problems:
                note(f"Not sent: {problem}")
        code |= not pushed or bool(pushed.problems)
    return code


@click.command()
@_tool
@options.collection
def pull(tool: str | None, collection: Path | None) -> int:
    """Bring decisions back, and apply them. Without TOOL, from all that are configured."""
    from groundkit_core.review import exchange

    collection = options.collection_of_group(collection)
    results = list(_with_each(tool, collection, lambda name: exchange.pull(collection, name)))
    for pulled in filter(None, results):
        say(f"{pulled.tool}: recorded {counted(pulled.decisions, 'decision')}.")
        if pulled.outdated:
            note(f"{pulled.outdated:,} on documents that have changed since: they count where the text is as it was.")
        if pulled.overruled:
            note(f"Left out {counted(pulled.overruled, 'answer')} that a later decision overrules.")
        for problem in pulled.problems:
            note(f"Not recorded: {problem}")
    return max(apply(collection) if any(results) else 0, int(None in results))


def _with_each(tool: str | None, collection: Path | None, work: Callable[[str], T]) -> Iterator[T | None]:
    """None for a tool that fails, which does not stop the next."""
    from groundkit_core.collection.folder import Folder
    from groundkit_core.review.tools import TOOLS, Server, configured

    folder = Folder(collection)
    folder.require()
    if not (names := [tool] if tool else configured(folder.settings({}))):
        settings = " or ".join(f"`{Server(name).setting}`" for name in TOOLS)
        raise SettingsError(f"No review tool is configured. Set {settings} in groundkit.toml.")
    for name in names:
        try:
            yield work(name)
        except SettingsError:
            raise
        except GroundkitError as error:
            note(f"Error: {error}")
            yield None

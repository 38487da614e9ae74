"""Options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from groundkit_core.review.queue import Selection

F = TypeVar("F", bound=Callable[..., Any])

collection = click.option(
    "-c",
    "--collection",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The collection's folder, or its name in the settings file.  [default: .groundkit]",
)
NEEDS_ATTENTION = 3
strict = click.option("--strict", is_flag=True, help="Exit with 3 if anything is held or cannot be read.")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON for programs.")


def _combined(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


patterns = _combined(
    click.option("--include", multiple=True, metavar="PATTERN", help="Read only matching files, such as '*.pdf'."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out matching files and folders."),
)

_general = (
    click.option("--workers", type=int, help="Child processes.  [default: one for each core]"),
    click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any other setting."),
)
parse_settings = _combined(*_general)
all_settings = _combined(
    click.option("--embedder", metavar="MODEL", help="local (the default), local:REPO or openai:MODEL."),
    click.option("--dimensions", type=int, help="Ask the API for shorter vectors."),
    click.option("--chunk-tokens", type=int, help="The most tokens in a chunk.  [default: 256]"),
    *_general,
)
batch_api = click.option(
    "--batch-api", is_flag=True, default=None, help="Embed through OpenAI's Batch API: half the price, within a day."
)
sync_arguments = _combined(
    click.argument("paths", metavar="[SOURCE]...", nargs=-1),
    collection,
    patterns,
    click.option("--name", help="The source's name. A known name with a new place moves that source."),
    all_settings,
    batch_api,
    click.option("--confirm-deletes", is_flag=True, help="Remove documents even if much of a source is gone."),
    strict,
    as_json,
)
source_and_reason = _combined(
    click.option("--source", "sources", multiple=True, metavar="NAME", help="Only those of this source."),
    click.option("--reason", metavar="WORDS", help="Only those whose reason has these words."),
)
review_selection = _combined(
    click.option(
        "--gate", "gates", multiple=True, type=click.IntRange(1, 3), help="1: pages. 2: chunks. 3: questions."
    ),
    click.option("--path", "paths", multiple=True, metavar="PATTERN", help="Only those in matching documents."),
    source_and_reason,
)


def selection(chosen: dict[str, Any]) -> "Selection":
    from groundkit_core.review.queue import Selection

    return Selection(**chosen)


def collection_of_group(collection: Path | None) -> Path | None:
    """`-c` may come before or after the second word of a command."""
    group = click.get_current_context().parent
    return collection or (group.params.get("collection") if group else None)


def settings_from(flags: dict[str, Any]) -> dict[str, Any]:
    """The settings among a command's arguments, with those of `--set` spread out."""
    from groundkit_core.settings import validate

    settings = {key.strip().replace("-", "_"): value for key, value in pairs(flags.pop("assignments"), "--set").items()}
    validate(settings)
    return settings | {key: value for key, value in flags.items() if value is not None}


def source_patterns(
    paths: Sequence[str | Path], include: Sequence[str], exclude: Sequence[str], name: str | None = None
) -> dict[str, Any]:
    """Patterns belong to the sources that are named beside them. Those not given are None, and stay as they were."""
    if name and len(paths) != 1:
        raise click.UsageError("--name goes with exactly one SOURCE.")
    if (include or exclude) and not paths:
        raise click.UsageError("--include and --exclude go with a SOURCE.")
    return {"include": include or None, "exclude": exclude or None}


def pairs(assignments: tuple[str, ...], option: str) -> dict[str, str]:
    if not all("=" in assignment for assignment in assignments):
        raise click.BadParameter("write KEY=VALUE", param_hint=option)
    return dict(assignment.split("=", 1) for assignment in assignments)

"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

collection = click.option(
    "-c",
    "--collection",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The collection's folder.  [default: .groundkit]",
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


def settings_from(flags: dict[str, Any]) -> dict[str, Any]:
    """The settings among a command's arguments, with those of `--set` spread out."""
    from groundkit_core.settings import validate

    settings = {key.strip().replace("-", "_"): value for key, value in pairs(flags.pop("assignments"), "--set").items()}
    validate(settings)
    return settings | {key: value for key, value in flags.items() if value is not None}


def source_patterns(paths: tuple[Path, ...], include: tuple[str, ...], exclude: tuple[str, ...]) -> dict[str, Any]:
    """Patterns belong to the sources that are named beside them. Those not given are None, and stay as they were."""
    if (include or exclude) and not paths:
        raise click.UsageError("--include and --exclude go with a SOURCE.")
    return {"include": include or None, "exclude": exclude or None}


def pairs(assignments: tuple[str, ...], option: str) -> dict[str, str]:
    if not all("=" in assignment for assignment in assignments):
        raise click.BadParameter("write KEY=VALUE", param_hint=option)
    return dict(assignment.split("=", 1) for assignment in assignments)

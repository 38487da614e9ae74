"""Writes the references that come from the code: `uv run python docs/generate.py`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click
from pydantic.fields import FieldInfo

from groundkit_core.cli import groundkit
from groundkit_core.settings import Settings

DOCS = Path(__file__).parent
_HEAD = "| Setting | Default | Meaning |\n|---|---|---|\n"


def settings_page() -> str:
    """The page as it is, with its closing table made anew."""
    introduction = (DOCS / "settings.md").read_text(encoding="utf-8").partition(_HEAD)[0]
    rows = (
        f"| `{name}` | {_default(name, field)} | {field.description} |\n"
        for name, field in Settings.model_fields.items()
    )
    return introduction + _HEAD + "".join(rows)


def _default(name: str, field: FieldInfo) -> str:
    if name == "workers":
        return "one for each core"
    return "" if field.default in (None, (), {}) else f"`{json.dumps(field.default)}`"


def commands_page() -> str:
    return "# Commands\n\nAs `--help` gives them.\n" + "".join(_commands(groundkit, None, "groundkit"))


def _commands(command: click.Command, parent: click.Context | None, name: str) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=110, max_content_width=110, help_option_names=[])
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, context, child_name)


PAGES = {"settings.md": settings_page, "cli.md": commands_page}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), encoding="utf-8")

"""Results go to standard output and everything else to standard error. Documents' text stays text on a terminal."""

import re
import sys
import threading
from collections.abc import Iterable, Sequence
from datetime import datetime

import click

from groundkit_core.metrics import events

logging_json = threading.Event()
"""Set once `--log-json` has been given."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDEST_ALIGNED = 60


def harmless(text: str) -> str:
    """With the characters that would command a terminal written as escapes."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text).encode(errors="replace").decode()


def say(text: str = "", *, bold: bool = False, dim: bool = False) -> None:
    click.echo(click.style(harmless(text), bold=bold or None, dim=dim or None))


def note(text: str) -> None:
    if logging_json.is_set():
        events.tell("note", text)
    else:
        click.echo(harmless(text), err=True)


def json_lines(values: Iterable[object]) -> None:
    sys.stdout.buffer.writelines(map(json_line, values))
    sys.stdout.buffer.flush()


def json_line(value: object) -> bytes:
    """UTF-8 whatever the locale, and never a character within a line that some reader takes for a line's end."""
    import msgspec

    line = msgspec.json.encode(value)
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator.encode(), rb"\u%04x" % ord(separator))
    return line + b"\n"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut, so that a path can be copied."""
    from rich.cells import cell_len

    lines = [heading, *([" ".join(cell(value).splitlines()) for value in row] for row in rows)]
    widths = [min(max(map(cell_len, column)), _WIDEST_ALIGNED) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        padded = (text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        say("  ".join(padded).rstrip(), bold=number == 0)


def cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() or abs(value) > 1000 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def say_rest(total: int, shown: int | None, where: str = "--all lists them") -> None:
    """After the first `shown` of a list. None means that all were."""
    if shown is not None and total > shown:
        say(f"... and {total - shown:,} more. {where}.")

"""Results go to standard output and everything else to standard error. Documents' text stays text on a terminal."""

import re
import sys
import threading
from collections.abc import Iterable, Sequence

import click

from groundkit_core.metrics import events

logging_json = threading.Event()
"""Set once `--log-json` has been given."""
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
    lines = [heading, *(["" if cell is None else " ".join(str(cell).splitlines()) for cell in row] for row in rows)]
    widths = [min(max(map(len, column)), 60) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        say("  ".join(map(str.ljust, line, widths)).rstrip(), bold=number == 0)


def dollars(amount: float) -> str:
    return "$0" if not amount else "under $0.0001" if amount < 0.0001 else f"${amount:,.{2 if amount >= 0.1 else 4}f}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min {rest} s"
        if minutes
        else f"{rest} s"
    )

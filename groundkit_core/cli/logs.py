"""Writing log records to standard error: warnings as text, or with `--log-json` all events as JSON Lines."""

import logging
import sys
from datetime import UTC, datetime

import click

from groundkit_core.cli.output import harmless, json_line, logging_json
from groundkit_core.metrics.events import log


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return harmless(super().format(record))


class _Json(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": getattr(record, "event", record.name),
            "message": self.format(record).encode(errors="replace").decode(),
        }
        sys.stderr.buffer.write(json_line(line | getattr(record, "fields", {})))
        sys.stderr.buffer.flush()


def show_warnings(alarms: bool) -> None:
    """Without `alarms` they are left to the command's summary."""
    logging.getLogger("opentelemetry").setLevel(logging.ERROR)
    if not logging_json.is_set():
        handler = logging.StreamHandler()
        handler.setFormatter(_Text())
        handler.addFilter(lambda record: alarms or getattr(record, "event", None) != "alarm")
        log.handlers, log.propagate = [handler], False
        log.setLevel(logging.WARNING)


def _start_json(context: click.Context, option: click.Parameter, is_wanted: bool) -> None:
    if is_wanted:
        logging_json.set()
        logging.basicConfig(handlers=[_Json()], format="%(message)s", force=True)
        logging.captureWarnings(True)
        log.handlers, log.propagate = [], True
        log.setLevel(logging.INFO)


def offer_json(command: click.Command, hidden: bool = False) -> None:
    """Give a command, and every one under it, the option `--log-json`."""
    about = "Write progress, notes, alarms and errors as JSON Lines. It may also follow the command."
    click.option(
        "--log-json", is_flag=True, is_eager=True, expose_value=False, callback=_start_json, hidden=hidden, help=about
    )(command)
    for each in getattr(command, "commands", {}).values():
        offer_json(each, hidden=True)

"""The `groundkit` command. Each command imports what it needs when it runs, which keeps start-up short."""

import contextlib
import gc
import os
import signal
import sys

import click

from groundkit_core import postponing
from groundkit_core.cli import (
    alarms,
    browse,
    dev,
    evaluate,
    ingest,
    insight,
    logs,
    plan,
    quarantine,
    report,
    review,
    search,
    serve,
    stateless,
    upkeep,
)
from groundkit_core.cli.output import logging_json, note
from groundkit_core.errors import GroundkitError, SettingsError
from groundkit_core.metrics import events

STOPPED, WRONG_USAGE = 1, 2
_COLLECT_AFTER = 100_000
"""New objects. Imports and listings make many that stay, and the default of 700 keeps looking at them."""


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="groundkit-dagster", prog_name="groundkit")
@click.pass_context
def groundkit(context: click.Context) -> None:
    """Turn a folder of documents into a searchable collection, and keep it up to date.

    \b
    groundkit ingest docs
    groundkit search "how long is the warranty?"
    """
    logs.show_warnings(alarms=context.invoked_subcommand == "serve")


for command in (
    ingest.ingest,
    plan.plan,
    plan.migrate,
    ingest.drop,
    search.search,
    evaluate.evaluate,
    browse.documents,
    browse.status,
    browse.export,
    quarantine.quarantine,
    review.review,
    insight.metrics,
    alarms.alarms,
    insight.explain,
    report.report,
    upkeep.verify,
    upkeep.gc,
    upkeep.forget,
    stateless.parse,
    stateless.chunk,
    serve.serve,
    serve.mcp,
    dev.dev,
):
    groundkit.add_command(command)
logs.offer_json(groundkit)


def main() -> None:
    """Exit with 0 when finished, 1 when stopped and 2 for wrong usage."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(_COLLECT_AFTER)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # To find them it reads every installed package's metadata.
    postponing.install()
    try:
        code = groundkit.main(prog_name="groundkit", standalone_mode=False)
    except click.ClickException as error:
        events.fail(error.format_message()) if logging_json.is_set() else error.show()
        code = error.exit_code
    except click.Abort:
        note("Stopped. Finished work is kept, and the next run goes on from there.")
        code = STOPPED
    except (GroundkitError, OSError) as error:
        message = "\n".join([str(error), *getattr(error, "__notes__", ())])
        events.fail(message) if logging_json.is_set() else note(f"Error: {message}")
        code = WRONG_USAGE if isinstance(error, SettingsError) else STOPPED
    except Exception as error:
        if not logging_json.is_set():
            raise
        events.log.exception(error, extra={"event": "error"})
        code = STOPPED
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # All is on disk by now. A normal exit would wait for any stalled request, and spend time on unloading libraries.
    os._exit(code or 0)

"""`groundkit report`."""

from pathlib import Path

import click

from groundkit_core.cli import options
from groundkit_core.cli.output import note


@click.command()
@options.collection
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="groundkit-report.html",
    show_default=True,
    help="The file to write, or - for standard output.",
)
def report(collection: Path | None, out: str) -> None:
    """Write the inspector's overview as one HTML file.

    It has figures, trends and alarms for each source. It has no document's text, and names only those in alarms.
    """
    from groundkit_core.service.inspector import rendering

    page = rendering.report(collection).encode()
    with click.open_file(out, "wb", lazy=True) as file:
        file.write(page)
    if out != "-":
        note(f"Wrote {out}. Open it in a browser.")

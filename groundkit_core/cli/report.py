"""`groundkit report`."""

import click


@click.command()
def report() -> None:
    """Write the overview as one HTML file."""

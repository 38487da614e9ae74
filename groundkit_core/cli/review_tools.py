"""`groundkit review push` and `pull`."""

import click


@click.command()
def push() -> None:
    """Send the queue to a review tool."""


@click.command()
def pull() -> None:
    """Bring decisions back from a review tool."""

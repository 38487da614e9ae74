"""The three kinds of failure. The type of an error decides the response to it."""

import contextlib
from collections.abc import Iterator
from typing import Literal

Lack = Literal["password", "libreoffice"]


class GroundkitError(Exception):
    """An expected failure, whose message is written for the user."""


class DocumentError(GroundkitError):
    """This document cannot be read: it is quarantined and the others go on.

    `lacks` names what would make it readable, so that it is tried again when that changes.
    """

    def __init__(self, reason: str, lacks: Lack | None = None) -> None:
        super().__init__(reason)
        self.lacks = lacks


class PassingError(GroundkitError):
    """A fault that outlasted its retries but should pass: the work stays pending for the next run."""


class SetupError(GroundkitError):
    """Nothing can succeed until the user acts: the run stops, quarantines nothing and keeps what it paid for."""


class SettingsError(SetupError):
    """A setting is unknown or has a value that cannot be used."""


class MassDeleteError(SetupError):
    """So much of a source is gone that an accident is likelier than a deletion."""


@contextlib.contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the imports of an optional dependency: says what to install if it is missing."""
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"This needs the `{name}` extra ({error}). In a checkout, run `uv sync --extra {name}`; otherwise install "
            f"groundkit-dagster[{name}] from where you got groundkit."
        ) from None

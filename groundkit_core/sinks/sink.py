"""What the rest of groundkit knows of a sink."""

import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

import msgspec

from groundkit_core.errors import SetupError, extra
from groundkit_core.settings.sinks import KINDS, Place

if TYPE_CHECKING:
    import polars as pl

    from groundkit_core.sinks.records import Record

Slot = Literal["live", "staged"]
"""The table that readers see, and the one that is being built to take its place."""


@dataclass(frozen=True, slots=True)
class Cursor:
    """How far a table has got. It is kept with the table."""

    revision: int
    edition: str
    """A table of another edition cannot catch up, and is built anew."""
    model: str
    dimensions: int
    collection: str = ""
    folder: str = ""
    stamp: str = ""
    """These three tell who wrote last: the collection's id, its path, and a random mark that it has noted."""

    @property
    def json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def of_table(cls, table: str, json: object) -> "Cursor":
        """From what is stored with a table that exists."""
        try:
            return msgspec.json.decode(str(json), type=cls)
        except msgspec.DecodeError:
            raise SetupError(f"`{table}` was not made by groundkit and is left alone. Name another `table`.") from None


class OvertakenError(Exception):
    """Another run has published since a sink's target was set, so it has to be set again."""


class Sink(Protocol):
    """One writer uses it at a time. Each step may be repeated after a crash."""

    def cursor(self, slot: Slot) -> Cursor | None:
        """None if there is no such table. Raises `SetupError` if groundkit did not make it."""

    def stage(self, cursor: Cursor) -> None:
        """Start an empty staged table, in place of any other."""

    def replace(self, slot: Slot, documents: Sequence[str], rows: "pl.DataFrame | None", cursor: Cursor) -> None:
        """Make `rows` all that these documents have, and move the cursor, at once if the store can."""

    def switch(self) -> None:
        """Index the staged table, make it the live one at once, and drop the old."""

    def maintain(self, thorough: bool) -> None:
        """Keep searches quick, and drop what an unfinished switch left. `thorough` frees all the space that it can."""

    def scan(self) -> Iterator["Record"]:
        """The live table's rows, in any order and in bounded memory."""


def open_sink(place: Place) -> AbstractContextManager[Sink]:
    """Within the block, the client's errors become `PassingError` or `SetupError`."""
    if place.secret_variable and place.secret_variable not in os.environ:
        raise SetupError("The variable that `secret_variable` names is not set.")
    with extra(place.kind):
        module = importlib.import_module(f"groundkit_core.sinks.{place.kind}")
    opened: AbstractContextManager[Sink] = module.opened(place, os.environ.get(secret_variable(place)) or None)
    return opened


def secret_variable(place: Place) -> str:
    return place.secret_variable or KINDS[place.kind][2]

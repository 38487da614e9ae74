"""What a long job tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    """One stage's count so far. `share` weighs the work, so it is the better guide to the time left."""

    stage: str
    done: int
    total: int
    share: float


Watcher = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    """The watcher of a job that nobody is looking at."""

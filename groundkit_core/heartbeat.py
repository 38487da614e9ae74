"""How long work in a child process shows that it is moving, so that only stalled work is killed."""

from collections.abc import Callable

listeners: list[Callable[[], None]] = []


def beat() -> None:
    """Restart the time limit. Call it after each slow page, never from a loop that might not end."""
    for listener in listeners:
        listener()

"""Sending to an outside party that must neither fail a run nor hold it up."""

import queue
import threading
import time
from collections.abc import Callable, Sequence


def attempt(errands: Sequence[Callable[[], str | None]], seconds: float) -> str | None:
    """Run them side by side, and return the first problem that one reports or has.

    A socket's timeout covers neither the name lookup nor a reply that comes drop by drop, so late ones are abandoned.
    An error is named by its type alone, since its text may quote a secret.
    """
    problems: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def run(errand: Callable[[], str | None]) -> None:
        try:
            problems.put(errand())
        except Exception as error:
            problems.put(type(error.__context__ or error).__name__)

    for errand in errands:
        threading.Thread(target=run, args=(errand,), name="groundkit-errand", daemon=True).start()
    deadline = time.monotonic() + seconds
    try:
        outcomes = [problems.get(timeout=max(deadline - time.monotonic(), 0)) for _ in errands]
    except queue.Empty:
        return f"no answer within {seconds:g} s"
    return next(filter(None, outcomes), None)

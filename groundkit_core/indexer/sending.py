"""Requests to the embedder: how inputs are grouped, and how many may be in flight."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from groundkit_core.collection.claims import Cost
from groundkit_core.embedding.embedder import Embedder
from groundkit_core.errors import PassingError
from groundkit_core.grouping import bounded
from groundkit_core.hosted import InputRejectedError

_SMALLEST_REQUEST = 16
_WARY_INPUTS, _WARY_SHARE = 64, 0.1


@dataclass(frozen=True, slots=True)
class Input:
    cost: Cost
    text: str

    @property
    def key(self) -> str:
        return self.cost.key


@dataclass(frozen=True, slots=True)
class Stored:
    file: str
    seconds: float


Outcome = tuple[list[Input], Stored | BaseException]


class Sending:
    """Each reply starts the next request, so none waits for the run's own thread.

    A kill loses what is in flight, and one kill is often followed by more: a memory limit, a node that is taken away.
    So once `is_wary` is set, no more is in flight than a tenth of what has been stored, or 64 inputs.
    """

    def __init__(self, embedder: Embedder, request: Callable[[list[Input]], Stored]) -> None:
        self.is_wary = False
        self.unanswered = 0
        """Inputs that have been put, and whose outcome has not been taken."""
        self._embedder, self._request = embedder, request
        self._threads = ThreadPoolExecutor(embedder.concurrency, "groundkit-embed")
        self._changed = threading.Condition()
        self._waiting: deque[Input] = deque()
        self._halves: deque[list[Input]] = deque()
        self._outcomes: list[Outcome] = []
        self._requests = self._in_flight = self._stored = 0
        self._is_stopped = False

    def put(self, inputs: Iterable[Input]) -> None:
        with self._changed:
            self.unanswered += len(inputs := list(inputs))
            self._waiting += inputs
            self._dispatch()

    def take(self) -> list[Outcome]:
        """`InputRejectedError` comes for single inputs only."""
        with self._changed:
            taken, self._outcomes = self._outcomes, []
            self.unanswered -= sum(len(inputs) for inputs, _ in taken)
        return taken

    def wait(self, seconds: float | None) -> bool:
        """Whether nothing is in flight by then."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._requests, seconds)

    def stop(self) -> None:
        """What has not been sent gets a passing fault, and so does what is waiting to be tried again."""
        self._embedder.stop()
        with self._changed:
            self._is_stopped = True
            self._dispatch()
        self._threads.shutdown(wait=False)

    def _dispatch(self) -> None:
        if self._is_stopped and (unsent := [*self._waiting, *(item for half in self._halves for item in half)]):
            self._outcomes.append((unsent, PassingError("the run was stopped")))
            self._waiting, self._halves = deque(), deque()
        while self._requests < self._embedder.concurrency and (inputs := self._next_request()):
            self._requests, self._in_flight = self._requests + 1, self._in_flight + len(inputs)
            self._threads.submit(self._send, inputs)

    def _next_request(self) -> list[Input]:
        if self._halves:
            return self._halves.popleft()
        room = max(_WARY_INPUTS, self._stored * _WARY_SHARE) - self._in_flight if self.is_wary else math.inf
        if room < _SMALLEST_REQUEST:
            return []
        # A small job is shared among the idle threads.
        share = min(room, len(self._waiting)) / (self._embedder.concurrency - self._requests)
        most = min(self._embedder.batch_inputs, max(_SMALLEST_REQUEST, int(share)))
        first = next(bounded(self._waiting, lambda item: item.cost.tokens, self._embedder.batch_tokens, most), [])
        return [self._waiting.popleft() for _ in first]

    def _send(self, inputs: list[Input]) -> None:
        outcome: Stored | BaseException
        try:
            outcome = self._request(inputs)
        except (InputRejectedError, PassingError) as error:
            outcome = error
        except BaseException as error:
            outcome = error
            self.stop()  # The requests that wait would be paid for and lost in the same way.
        with self._changed:
            self._requests, self._in_flight = self._requests - 1, self._in_flight - len(inputs)
            if isinstance(outcome, InputRejectedError) and len(inputs) > 1:
                self._halves += inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
            else:
                self._stored += len(inputs) * isinstance(outcome, Stored)
                self._outcomes.append((inputs, outcome))
            self._dispatch()
            self._changed.notify_all()

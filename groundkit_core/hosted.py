"""Calling OpenAI's API, or one that is compatible with it, and sorting its errors into the three kinds of failure."""

import contextlib
import os
import random
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from groundkit_core.errors import DocumentError, GroundkitError, PassingError, SetupError

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

OPENAI_URL = "https://api.openai.com/v1"
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60.0
_PASSING_STATUSES = (408, 409, 429)
_REJECTING_STATUSES = (400, 413, 422)


class InputRejectedError(DocumentError):
    """The provider works, but refuses at least one of these inputs."""


class TryAgainError(PassingError):
    """One try failed. Its message goes on from the API's address."""

    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class HostedApi:
    """Retries are made here rather than by the client, which would accept a short reply and retry a spent quota."""

    def __init__(self, url: str | None, model: str, retries: int, timeout_s: float, key_variable: str) -> None:
        self.url = url or OPENAI_URL
        self._model, self._retries, self._timeout_s, self._key_variable = model, retries, timeout_s, key_variable
        self._key = os.environ.get(key_variable, "").strip()
        self._stopped = threading.Event()
        self._loading = threading.Lock()

    def call(self, request: Callable[["openai.OpenAI"], T]) -> T:
        """`request` may raise `TryAgainError` for a reply that is of no use."""
        tries = 0
        while not self._stopped.is_set():
            try:
                return self._try(request)
            except TryAgainError as fault:
                if tries == self._retries:
                    raise PassingError(f"{self.url} {fault}" + f", in {tries + 1} tries" * bool(tries)) from None
                backoff = _FIRST_WAIT_S * 2**tries * random.uniform(0.75, 1.25)
                self._stopped.wait(min(max(backoff, fault.wait_s), _LONGEST_WAIT_S))
                tries += 1
        raise PassingError("the run was stopped")

    def call_checking(
        self, request: Callable[["openai.OpenAI"], T], harmless: Callable[["openai.OpenAI"], object], settings: str
    ) -> T:
        """The same status answers a bad input and a bad request. A `harmless` input tells them apart."""
        try:
            return self.call(request)
        except InputRejectedError:
            try:
                self.call(harmless)
            except InputRejectedError as error:
                raise SetupError(f"Every input is refused, so check {settings}: {error}") from None
            raise

    def load(self) -> "openai.OpenAI":
        with self._loading:
            return self._client

    def stop(self) -> None:
        """Make the calls under way give up at their next chance."""
        self._stopped.set()

    def _try(self, request: Callable[["openai.OpenAI"], T]) -> T:
        client = self.load()
        import openai

        try:
            return request(client)
        except openai.APITimeoutError:
            raise TryAgainError(f"did not answer within {self._timeout_s:g} s") from None
        except openai.APIConnectionError:
            raise TryAgainError("could not be reached") from None
        except openai.APIStatusError as error:
            raise self._classify(error) from None

    def _classify(self, error: "openai.APIStatusError") -> GroundkitError:
        status = error.status_code
        if status in (401, 403):  # The reply may quote the key, so none of it is shown.
            return SetupError(
                f"{self.url} refused the API key (HTTP {status}). Set {self._key_variable} to a valid one."
            )
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return SetupError(f"The account at {self.url} has no quota left. Add credit, then run again.")
        if status in _PASSING_STATUSES or status >= 500:
            wait_s = 0.0
            with contextlib.suppress(ValueError):
                wait_s = float(error.response.headers.get("retry-after", 0))
            return TryAgainError(f"answered HTTP {status}", wait_s)
        said = str(error.body.get("message", "")) if isinstance(error.body, dict) else ""
        said = (said.replace(self._key, "***") if self._key else said)[:200]
        if status in _REJECTING_STATUSES:
            return InputRejectedError(f"the API refused it (HTTP {status}: {said})")
        return SetupError(f"{self.url} answered HTTP {status} for {self._model}; check both. {said}")

    @cached_property
    def _client(self) -> "openai.OpenAI":
        if not self._key and self.url == OPENAI_URL:
            raise SetupError(
                f"{self._key_variable} is not set, and {self._model} needs it. A local model needs no key."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError(f"{self._key_variable} holds characters that no key has; copy it again.")
        import openai

        return openai.OpenAI(api_key=self._key or "none", base_url=self.url, max_retries=0, timeout=self._timeout_s)

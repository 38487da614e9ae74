"""OpenAI's Batch API: half the price, for an answer within a day."""

import contextlib
import io
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import msgspec

from groundkit_core.embedding.openai_api import Provider
from groundkit_core.errors import GroundkitError, SetupError
from groundkit_core.hosted import InputRejectedError, TryAgainError
from groundkit_core.settings import Settings

if TYPE_CHECKING:
    import openai

    from groundkit_core.embedding.embedder import Vectors

T = TypeVar("T")

MOST_INPUTS, MOST_TOKENS = 10_000, 2_500_000
"""In one job. The API allows 50,000 inputs and 200 MB, but a job's whole answer is held in memory."""
_OVER = ("completed", "expired", "cancelled", "failed")
_RECENT_JOBS = 1000


class UnknownJobError(GroundkitError):
    """The API has no such job."""


@dataclass(frozen=True, slots=True)
class _Response:
    status_code: int
    body: msgspec.Raw


@dataclass(frozen=True, slots=True)
class _Line:
    custom_id: str
    response: _Response | None = None


class BatchApi:
    def __init__(self, settings: Settings) -> None:
        self._provider = Provider(settings)
        self._call = self._provider.api.call

    def submit(self, job: str, texts: Mapping[str, str]) -> str:
        """Start a job on texts by key, and return the API's id for it."""
        requests = [
            {"custom_id": key, "method": "POST", "url": "/v1/embeddings", "body": self._provider.body([text])}
            for key, text in texts.items()
        ]
        lines, tries = msgspec.json.Encoder().encode_lines(requests), itertools.count()

        def create(client: "openai.OpenAI") -> str:
            if next(tries) and (started := _find(client, job)):  # The answer to an earlier try was lost.
                return started
            return client.batches.create(
                input_file_id=file.id, endpoint="/v1/embeddings", completion_window="24h", metadata={"groundkit": job}
            ).id

        try:
            file = self._call(lambda client: client.files.create(file=(f"{job}.jsonl", lines), purpose="batch"))
            return self._call(create)
        except InputRejectedError as error:
            raise SetupError(f"The Batch API did not take the job: {error}. Run without --batch-api.") from None

    def find(self, job: str) -> str | None:
        """The API's id for a job, if it ever got it."""
        return self._call(lambda client: _find(client, job))

    def finished(self, remote: str) -> "openai.types.Batch | None":
        if (batch := self._if_found(lambda client: client.batches.retrieve(remote))) is None:
            raise UnknownJobError
        return batch if batch.status in _OVER else None

    def vectors(self, batch: "openai.types.Batch") -> Iterator[tuple[str, "Vectors"]]:
        """Those that a job got, by key. One that has expired or failed may have only some."""
        if not (file := batch.output_file_id):
            return
        for text in io.BytesIO(self._if_found(lambda client: client.files.content(file).content) or b""):
            line = msgspec.json.decode(text, type=_Line)
            try:
                if line.response and line.response.status_code == 200:
                    yield line.custom_id, self._provider.vectors_in(bytes(line.response.body), 1)
            except TryAgainError:
                continue

    def discard(self, batch: "openai.types.Batch") -> None:
        """Take the documents' text off the provider's storage."""
        for file in filter(None, (batch.input_file_id, batch.output_file_id, batch.error_file_id)):
            self._if_found(lambda client, file=file: client.files.delete(file))  # type: ignore[misc]

    def _if_found(self, request: Callable[["openai.OpenAI"], T]) -> T | None:
        import openai

        def attempt(client: "openai.OpenAI") -> T | None:
            with contextlib.suppress(openai.NotFoundError):
                return request(client)
            return None

        return self._call(attempt)


def _find(client: "openai.OpenAI", job: str) -> str | None:
    recent = itertools.islice(client.batches.list(limit=100), _RECENT_JOBS)
    return next((batch.id for batch in recent if (batch.metadata or {}).get("groundkit") == job), None)

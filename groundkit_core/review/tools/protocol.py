"""What `exchange` needs of a review tool, and the rules that all tools share."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from groundkit_core.errors import GroundkitError, PassingError, SettingsError, SetupError
from groundkit_core.gates.amendments import Action, Decision
from groundkit_core.parsing.document import Element
from groundkit_core.review.case import Case
from groundkit_core.review.tools import Server
from groundkit_core.workers.picturing import Picture

TIMEOUT_S = 30
_DETAIL_SHOWN = 300


@dataclass(frozen=True, slots=True)
class Answer:
    """One that was submitted: never a draft or a skip."""

    id: str
    reviewer: str
    edited: datetime
    """By the server's clock, in UTC without a zone."""
    values: Any
    """In the tool's own form."""

    @property
    def version(self) -> str:
        return f"{self.id} {self.edited.isoformat()}"


@dataclass(frozen=True, slots=True)
class Entry:
    """An item as a tool holds it."""

    item: str
    handle: str
    """The tool's own id for it."""
    answers: tuple[Answer, ...]


class Tool(Protocol):
    picture_side: int
    """The most pixels each way."""

    @property
    def link(self) -> str:
        """Where a reviewer starts."""

    def entries(self, answered: bool) -> list[Entry]:
        """All that it holds of this collection; if `answered`, the others may be left out. Makes nothing."""

    def send(self, case: Case, picture: Picture | None) -> None: ...

    def withdraw(self, entry: Entry) -> None: ...

    def decision(self, case: Case, answer: Answer) -> Decision:
        """Raises `SettingsError` if the answer makes no sense."""


class Refusal(SetupError):
    """The server will not take this request as it is, though it may take others."""


def decided(case: Case, verdict: str | None, edit: str | Sequence[Element] | None, question: str | None) -> Decision:
    """`edit` is None if nothing was changed. One that is accepted is a correction, so that no typing is lost."""
    if verdict == Action.REJECT:
        return case.reject()
    if verdict not in (Action.ACCEPT, Action.CORRECT):
        raise SettingsError("Choose accept, correct or reject.")
    if edit is not None:
        return case.correct(edit, question)
    if verdict == Action.CORRECT:
        raise SettingsError("It says `correct` but changes nothing. Edit the text, or accept it.")
    return case.accept(question)


def failure(name: str, url: str, status: int | None, detail: object) -> GroundkitError:
    """The error for a reply with this status, or for no reply."""
    server = Server(name)
    said = " ".join(str(detail).split())[:_DETAIL_SHOWN]
    where = f"{server.title} at {url}"
    if status is None or status in (408, 429) or status >= 500:
        cause = f"HTTP {status}" if status else said
        return PassingError(f"{where} is not answering ({cause}). Try again when it is up")
    if status in (401, 403):
        return SetupError(f"{where} refuses the key in {server.variable}, or its account may not do this: {said}")
    if status in (400, 413, 422):
        return Refusal(f"{where} refuses it (HTTP {status}): {said}")
    return SetupError(
        f"{where} gave an unexpected reply (HTTP {status}). Check that `{server.setting}` is the server's own address."
    )


def in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def data_url(picture: Picture) -> str:
    """A picture that travels within its item needs no file server, and is deleted with it."""
    return f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"

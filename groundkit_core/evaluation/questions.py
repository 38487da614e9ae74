"""A file of questions: JSON Lines, each with the evidence that answers it."""

import re
from dataclasses import astuple, dataclass
from pathlib import Path

import msgspec

from groundkit_core.errors import SettingsError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.parsing.decoding import decode


@dataclass(frozen=True, slots=True)
class Question:
    question: str
    source: str | None = None
    """The document's path within its source, or the end of that path."""
    quote: str | None = None
    pages: tuple[int, ...] = ()

    @property
    def key(self) -> str:
        return fingerprint(*astuple(self))

    def answered_by(self, quote: str) -> "Question":
        """With a reviewer's quote for its evidence, which may be in any document."""
        return Question(self.question, quote=quote)


def read_questions(file: Path) -> list[Question]:
    """Blank lines and other keys are ignored."""
    questions = []
    for number, line in enumerate(re.split(r"\r\n?|\n", decode(file.read_bytes())), 1):
        try:
            if line.strip():
                questions.append(msgspec.json.decode(line, type=Question, strict=False))
        except msgspec.DecodeError as error:
            raise SettingsError(
                f'{file}, line {number}: expected JSON such as {{"question": "..."}}. {error}'
            ) from None
    return questions

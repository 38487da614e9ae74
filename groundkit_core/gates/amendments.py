"""What can change a parsed document before it is chunked: a vision model's readings, and people's decisions."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from enum import StrEnum

from groundkit_core.fingerprint import fingerprint
from groundkit_core.parsing.document import FURNITURE, Element


class Kind(StrEnum):
    """What a reading or a decision is about."""

    PAGE = "page"
    TABLE = "table"
    FIGURE = "figure"
    CHUNK = "chunk"
    QUESTION = "question"


class Action(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    CORRECT = "correct"


@dataclass(frozen=True, slots=True)
class Reading:
    """The vision model's answer on a page, a table or a figure: elements that passed the checks, or why not."""

    kind: Kind
    place: int
    """A page's number, or an element's index."""
    elements: tuple[Element, ...] = ()
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Subject:
    """What a reviewer was shown. This is a stored format."""

    item: str
    kind: Kind
    mark: str
    """The fingerprint of its content, by which it is recognised in later versions of the document."""
    digest: str
    source_name: str
    source: str
    text: str
    """Markdown for a page, a table or a figure; the chunk's text; or the question as JSON."""
    cause: str
    score: float | None = None
    page: int | None = None
    section: tuple[str, ...] = ()
    repeated: int = 0
    """How many characters at the start of a chunk repeat a table's caption and header row."""


@dataclass(frozen=True, slots=True)
class Decision:
    """This is a stored format."""

    subject: Subject
    action: Action
    text: str = ""
    """The correction of a chunk, or the quote that answers a question."""
    elements: tuple[Element, ...] = ()
    """The correction of a page, a table or a figure."""
    question: str | None = None
    """A question that this text answers, for evaluations."""

    @property
    def id(self) -> str:
        content = [(e.label, e.level, e.marker, e.box, e.text, list(map(astuple, e.cells))) for e in self.elements]
        return fingerprint(self.subject.item, self.action, self.text, content, self.question)[:16]


@dataclass(frozen=True, slots=True)
class Amendments:
    readings: tuple[Reading, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """Earliest first."""


def words_of(element: Element) -> str:
    if not element.cells:
        return element.text
    return " ".join(filter(None, [element.text, *[cell.text for cell in element.cells]]))


def characters_in(elements: Iterable[Element]) -> int:
    return sum(len(words_of(element)) for element in elements if element.label not in FURNITURE)

"""An item of the queue, with all that a reviewer needs to decide on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundkit_core.errors import SettingsError
from groundkit_core.evaluation.questions import Question
from groundkit_core.gates.amendments import Action, Decision, Kind, Subject, words_of
from groundkit_core.gates.findings import Cause
from groundkit_core.gates.quotes import letters
from groundkit_core.parsing.document import Element, Page
from groundkit_core.parsing.metadata import storable
from groundkit_core.retrieval.passage import Passage
from groundkit_core.review.markdown import as_elements, as_markdown, sound
from groundkit_core.workers.picturing import View

GATES = {Kind.PAGE: 1, Kind.TABLE: 1, Kind.FIGURE: 1, Kind.CHUNK: 2, Kind.QUESTION: 3}
LONGEST_CORRECTION = 1_000_000
"""Characters."""


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: Kind
    cause: Cause
    source_name: str
    source: str
    """One of the documents that hold it. Empty for a question that names none."""
    page: int | None
    score: float | None
    reason: str
    value: float
    action: Action | None
    """None while it is waiting."""

    @property
    def gate(self) -> int:
        return GATES[self.kind]

    @property
    def place(self) -> str:
        return self.source + (f", p. {self.page}" if self.page else "")


@dataclass(frozen=True, slots=True)
class Case:
    item: Item
    subject: Subject
    elements: tuple[Element, ...] = ()
    """Of a page, a table or a figure, as parsed."""
    page: Page | None = None
    """Their page, with the size that boxes are measured in."""
    view: View | None = None
    """What `Viewer.picture` shows of it, if its format has pictures."""
    header: str = ""
    """Of a chunk."""
    question: Question | None = None
    hits: tuple[Passage, ...] = ()
    """What a search for the question found."""

    @property
    def editable(self) -> str:
        """The text that a correction starts from."""
        return (self.question.quote or "") if self.question else self.subject.text

    def accept(self, question: str | None = None) -> Decision:
        """The text is right. For a question: it and its evidence are right, and search does miss them."""
        return Decision(self.subject, Action.ACCEPT, question=_asked(question))

    def reject(self) -> Decision:
        """Keep the text out of the index, or the question out of evaluations."""
        return Decision(self.subject, Action.REJECT)

    def correct(self, correction: str | Sequence[Element], question: str | None = None) -> Decision:
        """Markdown or elements for a page, a table or a figure; a chunk's text; or a quote that answers a question."""
        text = correction if isinstance(correction, str) else as_markdown(correction)
        if len(text) > LONGEST_CORRECTION:
            raise SettingsError(f"A correction has at most {LONGEST_CORRECTION:,} characters.")
        text = storable(text).replace("\r\n", "\n").strip()
        if self.item.gate > 1:
            decision = Decision(self.subject, Action.CORRECT, text, question=_asked(question))
        else:
            elements = as_elements(text, self.elements) if isinstance(correction, str) else sound(correction)
            decision = Decision(self.subject, Action.CORRECT, elements=elements, question=_asked(question))
        if not letters(decision.text + "".join(map(words_of, decision.elements))):
            raise SettingsError(f"The correction of {self.item.id} holds no text. To leave it out, reject it.")
        return decision


def _asked(question: str | None) -> str | None:
    return " ".join(storable(question or "").split()) or None

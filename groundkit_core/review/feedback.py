"""Decisions as tests: questions for evaluations, and regression cases for the parsers and the gate."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal

import msgspec

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.evaluation.questions import Question
from groundkit_core.gates.amendments import Action, Decision, Kind, words_of
from groundkit_core.gates.findings import Cause
from groundkit_core.review.markdown import as_elements, as_markdown

_QUOTED = 200
_FEWEST_WORDS = 5
_NOTICEABLE = 0.02


def questions_from(decisions: Sequence[Decision]) -> list[Question]:
    """Confirmed and corrected misses, and a question on each text that was let in or mended.

    Where the reviewer gave no question, a sentence of the text stands in: it shows that the text can still be found.
    """
    questions = []
    for decision in decisions:
        subject = decision.subject
        if decision.action is Action.REJECT:
            continue
        if subject.kind is Kind.QUESTION:
            asked = msgspec.json.decode(subject.text, type=Question)
            questions.append(asked.answered_by(decision.text) if decision.text else asked)
        elif (decision.question or decision.action is Action.CORRECT or subject.cause == Cause.HELD) and (
            quote := _quote(decision)
        ):
            questions.append(Question(decision.question or quote, quote=quote))
    return list(dict.fromkeys(questions))


def _quote(decision: Decision) -> str | None:
    """The longest sentence or cell, and of a correction the longest that is new."""
    subject = decision.subject
    if subject.kind is Kind.CHUNK:
        texts = [decision.text or subject.text[subject.repeated :]]
    else:
        elements = decision.elements or as_elements(subject.text, ())
        texts = [text for element in elements for text in (element.text, *(cell.text for cell in element.cells))]
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+|\n", text)]
    fit = [s for s in sentences if len(s.split()) >= _FEWEST_WORDS or (decision.question and any(map(str.isalnum, s)))]
    best = max(fit, key=lambda sentence: (sentence not in subject.text, len(sentence)), default=None)
    return best and (best if len(best) <= _QUOTED else best[:_QUOTED].rpartition(" ")[0] or best[:_QUOTED])


@dataclass(frozen=True, slots=True)
class Regression:
    """A reviewed page, read by the parser and judged by the gate as they are now, without the decision."""

    item: str
    source_name: str
    source: str
    page: int | None
    action: Action
    outcome: Literal["same", "better", "worse"]
    detail: str


def regressions(decisions: Sequence[Decision], collection: str | Path | None = None) -> Iterator[Regression]:
    """A case for each decided page whose bytes are still in the collection."""
    from groundkit_core.collection.parquet import ParquetFiles

    folder = Folder(collection)
    settings, parsed = folder.settings({}), functools.lru_cache(1)(ParquetFiles(folder).read_parsed)
    with Manifest(folder).transaction() as manifest:
        rows = manifest.rows(
            "SELECT digest, parse_key, parsed_file FROM document_state SEMI JOIN decided USING (digest)"
        )
    stored = {digest: (key, file) for digest, key, file in rows if file}
    for decision in sorted(decisions, key=lambda decision: decision.subject.digest):
        subject = decision.subject
        if subject.kind is not Kind.PAGE or subject.digest not in stored:
            continue
        document = parsed(*stored[subject.digest])
        text = as_markdown([element for element in document.elements if element.page == subject.page])
        if decision.action is Action.REJECT:
            score = next((page.score for page in document.pages if page.number == subject.page), None)
            passes = score is not None and score >= settings.hold_below_in(subject.source_name)
            change = -1.0 if passes and subject.cause == Cause.HELD and text == subject.text else 0.0
            detail = "the gate alone would let it through" if passes else "the gate alone holds it"
        else:
            truth = truth_of(decision)
            then, now = similarity(subject.text, truth), similarity(text, truth)
            change, detail = now - then, f"it agrees with the reviewer's text to {now:.0%}; when reviewed, {then:.0%}"
        outcome: Literal["same", "better", "worse"] = (
            "same" if abs(change) < _NOTICEABLE else "better" if change > 0 else "worse"
        )
        yield Regression(
            subject.item, subject.source_name, subject.source, subject.page, decision.action, outcome, detail
        )


def truth_of(decision: Decision) -> str:
    """The text that the reviewer stands by."""
    return decision.text or " ".join(map(words_of, decision.elements)) or decision.subject.text


def similarity(text: str, other: str) -> float:
    """Of their words, in order, from 0 to 1."""
    first, second = (re.findall(r"\w+", re.sub(r"</?t\w+[^>]*>", " ", each)) for each in (text, other))
    return SequenceMatcher(None, first, second, autojunk=False).ratio()

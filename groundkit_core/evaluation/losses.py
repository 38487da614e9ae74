"""Telling at which stage evidence was lost, when no served chunk holds it."""

import functools
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from groundkit_core.evaluation.evidence import Evidence
from groundkit_core.evaluation.matching import ENOUGH_LETTERS
from groundkit_core.gates.quotes import letters
from groundkit_core.parsing.document import FURNITURE, Element
from groundkit_core.retrieval.catalog import Catalog, DocumentRecord

_DOCUMENTS_KEPT = 16


class LostAt(StrEnum):
    """In the order of the flow. `PENDING` is no loss yet: a later run may bring the evidence."""

    SOURCE = "source"
    PARSING = "parsing"
    GATE = "gate"
    CHUNKING = "chunking"
    PENDING = "pending"
    RANKING = "ranking"


class Loss(NamedTuple):
    stage: LostAt
    reason: str


_BY_STATUS = {
    "unsupported": LostAt.PARSING,
    "quarantined": LostAt.PARSING,
    "empty": LostAt.PARSING,
    "held": LostAt.GATE,
    "pending": LostAt.PENDING,
    "stale": LostAt.PENDING,
}


class Tracer:
    """Follows evidence through the manifest and the parsed documents."""

    def __init__(self, catalog: Catalog) -> None:
        self._parsed = functools.lru_cache(_DOCUMENTS_KEPT)(catalog.parsed)
        self._failed_at = {(row["source_name"], row["source"]): row["stage"] for row in catalog.quarantine()}

    def loss(self, evidence: Evidence) -> Loss:
        """Of several documents that fit the question, the one in which the evidence got furthest tells."""
        if not evidence.question.source:
            return self._anywhere(evidence)
        if not evidence.documents:
            return Loss(LostAt.SOURCE, f"the collection has no document named {evidence.question.source}")
        losses = (self._within(record, evidence) for record in evidence.documents)
        return max(losses, key=lambda loss: list(LostAt).index(loss.stage))

    def _anywhere(self, evidence: Evidence) -> Loss:
        for record in evidence.documents:
            if record.status in ("held", "partial") and _holds(self._elements(record), evidence):
                stage, reason = self._within(record, evidence)
                return Loss(stage, f"{record.source}: {reason}")
        if any(_BY_STATUS.get(record.status) is LostAt.PENDING for record in evidence.documents):
            return Loss(LostAt.PENDING, "no chunk holds the quote, and some documents are waiting for a run")
        return Loss(LostAt.SOURCE, "no chunk holds the quote; give the question a `source` to trace it further")

    def _within(self, record: DocumentRecord, evidence: Evidence) -> Loss:
        if stage := _BY_STATUS.get(record.status):
            if self._failed_at.get((record.source_name, record.source)) in ("chunk", "embed"):
                stage = LostAt.CHUNKING
            return Loss(stage, f"the document is {record.status}: {record.reason}")
        elements = self._elements(record)
        body = [element for element in elements if element.label not in FURNITURE]
        if _holds((element for element in body if element.page not in record.held_pages), evidence):
            return Loss(LostAt.CHUNKING, "the evidence was parsed and passed the gate, but no chunk holds it")
        if _holds(body, evidence) or set(evidence.question.pages) & set(record.held_pages):
            return Loss(LostAt.GATE, f"the evidence is on a held page: {record.reason}")
        if _holds(elements, evidence):
            return Loss(LostAt.PARSING, "the evidence was read as a page's header or footer")
        return Loss(LostAt.PARSING, _absence(record, body, evidence))

    def _elements(self, record: DocumentRecord) -> tuple[Element, ...]:
        document = self._parsed(record.source_name, record.source)
        return document.elements if document else ()


def _holds(elements: Iterable[Element], evidence: Evidence) -> bool:
    if evidence.quote:
        return evidence.quote in _letters_of(elements)
    return bool(_letters_of(element for element in elements if element.page in evidence.question.pages))


def _letters_of(elements: Iterable[Element]) -> str:
    texts = []
    for element in elements:
        cells = sorted(element.cells, key=lambda cell: (cell.row, cell.column))
        texts += [element.marker, element.text, *(cell.text for cell in cells)]
    return letters(" ".join(texts))


def _absence(record: DocumentRecord, body: list[Element], evidence: Evidence) -> str:
    if not evidence.quote:
        if all(element.page is None for element in body):
            return "the document's format has no pages; give the question a `quote`"
        return f"no text was read on those pages (the document has {record.pages})"
    text, quote = _letters_of(body), evidence.quote
    if quote[:ENOUGH_LETTERS] in text or quote[-ENOUGH_LETTERS:] in text:
        return "only part of the quote is in the parsed text"
    held = f"; it may be on a held page: {record.reason}" if record.held_pages else ""
    return f"the quote is not in the parsed text{held}"

"""What a document has for a person to look at, and how much a look is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from groundkit_core.chunking.chunk import Chunk
from groundkit_core.fingerprint import fingerprint
from groundkit_core.gates.admission import Admission
from groundkit_core.gates.amendments import Kind, characters_in
from groundkit_core.gates.marks import by_page, marks_of
from groundkit_core.gates.quality import explain
from groundkit_core.parsing.confidence import UNSURE
from groundkit_core.parsing.document import Label, ParsedDocument, Tier

DOUBTFUL = 0.7
"""The confidence under which a chunk that passed is worth a look."""
_FULL_PAGE = 2000
"""Characters."""
_SAMPLED = 3
"""Of each document. The queue draws its sample from these."""


class Cause(StrEnum):
    HELD = "held"
    VISION = "vision"
    GENERATED = "generated"
    DOUBTFUL = "doubtful"
    SAMPLE = "sample"
    MISSED = "missed"


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    kind: Kind
    cause: Cause
    mark: str
    place: int | None
    page: int | None
    score: float | None
    reason: str
    value: float
    """Text that searches lack comes first (0.6 to 1), then text that may be wrong (0.2 to 0.6), then the sample."""


def findings_of(parsed: ParsedDocument, digest: str, admission: Admission, chunks: Sequence[Chunk]) -> list[Finding]:
    rows = [*_at_the_gate(parsed, digest, admission), *_among_chunks(admission.admitted, chunks)]
    return [Finding(fingerprint(digest, row[0], row[2], row[4])[:10], *row) for row in rows]


_Row = tuple[Kind, Cause, str, int | None, int | None, float | None, str, float]


def _at_the_gate(parsed: ParsedDocument, digest: str, admission: Admission) -> Iterator[_Row]:
    if not (admission.verdict.held or admission.failed):
        return
    on_page, held = by_page(parsed.elements), {page.number: page for page in admission.verdict.held}
    marks = marks_of(parsed, digest)
    problems = {reading.place: reading.problem for reading in admission.failed if reading.kind is Kind.PAGE}
    for page in parsed.pages:
        if page.number in held or page.number in problems:
            elements = on_page.get(page.number, ())
            reason = explain(held.get(page.number, page))
            reason += f"; {problems[page.number]}" if page.number in problems else ""
            # A near miss with much text is the likeliest to be won back by one key.
            worth = 0.25 * min(1, characters_in(elements) / _FULL_PAGE) + 0.15 * (page.score or 0)
            cause, value = (Cause.HELD, 0.6 + worth) if page.number in held else (Cause.VISION, 0.3 + worth / 2)
            mark = marks[Kind.PAGE, page.number]
            yield Kind.PAGE, cause, mark, page.number, page.number, page.score, reason, value
    for reading in admission.failed:
        if reading.kind is not Kind.PAGE:
            element, value = parsed.elements[reading.place], 0.55 if reading.kind is Kind.TABLE else 0.25
            mark, reason = marks[reading.kind, reading.place], str(reading.problem)
            yield reading.kind, Cause.VISION, mark, reading.place, element.page, element.score, reason, value


def _among_chunks(document: ParsedDocument, chunks: Sequence[Chunk]) -> Iterator[_Row]:
    unsure = {
        e.page for e in document.elements if e.label is Label.TABLE and (e.score is not None and e.score < UNSURE)
    }
    doubted: set[int | None] = set()
    passed: list[_Row] = []
    for ordinal, chunk in enumerate(chunks):
        if chunk.tier == Tier.REVIEW:
            continue
        page, confidence = chunk.pages[0] if chunk.pages else None, chunk.confidence
        mark = fingerprint(chunk.text)
        about = mark, ordinal, page, confidence
        has_unsure_table = Label.TABLE in chunk.kinds and not unsure.isdisjoint(chunk.pages or [None])
        if chunk.generated:
            yield Kind.CHUNK, Cause.GENERATED, *about, "a vision model wrote this", 0.5
        elif has_unsure_table or (confidence is not None and confidence < DOUBTFUL):
            if page not in doubted:  # One chunk stands for its page.
                reason = (
                    "the table's structure is uncertain" if has_unsure_table else f"its page scores {confidence:.2f}"
                )
                yield (
                    Kind.CHUNK,
                    Cause.DOUBTFUL,
                    *about,
                    reason,
                    0.2 + 0.1 * has_unsure_table + 0.2 * (1 - (confidence or 0)),
                )
            doubted.add(page)
        else:
            passed.append((Kind.CHUNK, Cause.SAMPLE, *about, "drawn at random from those that passed", 0.1))
    yield from sorted(passed, key=lambda row: row[2])[:_SAMPLED]

"""What the indexer asks of a child process: parse, gate and chunk one content, as far as it is told to.

Results come back serialised, as the collection stores them, so the parent never builds their objects.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.chunking.sketch import sketch
from groundkit_core.embedding.tokens import Counting, load_budget
from groundkit_core.fingerprint import vector_key
from groundkit_core.gates.admission import admit
from groundkit_core.gates.amendments import Amendments, characters_in
from groundkit_core.gates.corrections import corrected
from groundkit_core.gates.doubts import doubts_of
from groundkit_core.gates.findings import findings_of
from groundkit_core.parsing.document import Grade, Page, ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.phrasing import counted
from groundkit_core.sources.origin import Origin, parse_origin

_Row = Mapping[str, object]
_SCORES = ("score", "parse_score", "layout_score", "table_score", "ocr_score")


@dataclass(frozen=True, slots=True)
class ChunkOrder:
    key: str
    digest: str
    hold_below: float
    counting: Counting
    model: str
    amendments: Amendments
    vision_below: float | None = None
    """When set, a document with something for the vision model is only parsed: its chunks are about to change."""


@dataclass(frozen=True, slots=True)
class Result:
    """A stage's row for the manifest, what goes into its Parquet file, and its rows for other tables."""

    row: _Row
    data: bytes
    counts: dict[str, float]
    details: Mapping[str, Sequence[_Row]]


def prepare(
    given: Origin | str, options: ParseOptions, order: ChunkOrder | None
) -> tuple[Result | None, Result | None]:
    """The results of parsing, unless `given` is a stored document, and of chunking, if there is an order for it."""
    if isinstance(given, Origin):
        started = time.perf_counter()
        document = parse_origin(given, options)
        parsed = _parsed(document, time.perf_counter() - started)
    else:
        document, parsed = msgspec.json.decode(given, type=ParsedDocument), None
    if order is None or (
        order.vision_below is not None
        and any(doubt.is_open(order.vision_below, order.hold_below) for doubt in doubts_of(document))
    ):
        return parsed, None
    return parsed, _chunked(document, order)


def _parsed(document: ParsedDocument, seconds: float) -> Result:
    pages, escalated = len(document.pages), sum(map(_is_unsettled, document.pages))
    row = {
        "seconds": seconds,
        "title": document.title,
        "date": document.date,
        "score": document.score,
        "grade": document.grade.value,
        "pages": pages,
        "escalated_pages": escalated,
        "notes": document.notes,
    }
    details = {
        "pages": [
            {"number": page.number, "tier": page.tier.value, "flags": page.flags}
            | {name: getattr(page, name) for name in _SCORES}
            for page in document.pages
        ],
        "doubts": msgspec.to_builtins(list(doubts_of(document))),
    }
    counts = {"parsed": 1, "pages": pages, "pages_escalated": escalated, "parse_seconds": seconds}
    return Result(row, msgspec.json.encode(document), counts, details)


def _is_unsettled(page: Page) -> bool:
    """For an image, OCR is the first tier."""
    return bool(page.flags) or Grade.of(page.ocr_score) in (Grade.POOR, Grade.FAIR)


def _chunked(document: ParsedDocument, order: ChunkOrder) -> Result:
    started, budget = time.perf_counter(), load_budget(order.counting)
    admission = admit(document, order.hold_below, order.digest, order.amendments)
    chunking, verdict = chunk_document(admission.admitted, budget), admission.verdict
    chunks, rejected = corrected(chunking.chunks, order.amendments.decisions, budget)
    lines = (
        {"key": order.key, "ordinal": ordinal, "vector_key": vector_key(order.model, chunk.enriched)}
        | msgspec.to_builtins(chunk)
        for ordinal, chunk in enumerate(chunks)
    )
    left_out = rejected + admission.left_out
    reasons = [verdict.reason, left_out and f"rejected in review: {counted(left_out, 'passage')}"]
    characters = characters_in(admission.whole.elements)
    row = {
        "model": order.model,
        "title": admission.admitted.title,
        "verdict": "held" if left_out and not chunks else verdict.outcome.value,
        "reason": "; ".join(str(reason) for reason in reasons if reason) or None,
        "held_pages": sorted(filter(None, verdict.kept_out)),
        "characters": characters,
        "admitted": characters_in(admission.admitted.elements) if verdict.kept_out else characters,
        "chunks": len(chunks),
        "tokens": sum(chunk.tokens for chunk in chunks),
        "sizes": [chunk.tokens for chunk in chunks],
        "forced_splits": chunking.forced_splits,
        "sketch": sketch(chunk.text for chunk in chunks),
        "embedded": not chunks,
        "seconds": (seconds := time.perf_counter() - started),
    }
    counts = {
        "chunked": 1,
        "chunks_made": len(chunks),
        "pages_held": len(verdict.held),
        "embedding.truncation_count": chunking.forced_splits,
        "chunk_seconds": seconds,
    }
    findings = msgspec.to_builtins(findings_of(document, order.digest, admission, chunks))
    return Result(row, msgspec.json.Encoder().encode_lines(lines), counts, {"findings": findings})

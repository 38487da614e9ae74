"""What the indexer asks of a child process: parse, gate and chunk one content, as far as it is told to.

Results come back serialised, as the collection stores them, so the parent never builds their objects.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from groundkit_core.chunking.chunker import chunk_document
from groundkit_core.chunking.sketch import sketch
from groundkit_core.embedding.tokens import Counting, load_budget
from groundkit_core.fingerprint import vector_key
from groundkit_core.gates.quality import admitted, judge
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.parsing.options import ParseOptions
from groundkit_core.sources.origin import Origin, parse_origin


@dataclass(frozen=True, slots=True)
class ChunkOrder:
    key: str
    hold_below: float
    counting: Counting
    model: str


@dataclass(frozen=True, slots=True)
class Result:
    """A stage's row for the manifest, and what goes into its Parquet file."""

    row: Mapping[str, object]
    data: bytes
    counts: dict[str, int]


def prepare(
    given: Origin | str, options: ParseOptions, order: ChunkOrder | None
) -> tuple[Result | None, Result | None]:
    """The results of parsing, unless `given` is a stored document, and of chunking, if there is an order for it."""
    if isinstance(given, Origin):
        document = parse_origin(given, options)
        parsed = _parsed(document)
    else:
        document, parsed = msgspec.json.decode(given, type=ParsedDocument), None
    return parsed, _chunked(document, order) if order else None


def _parsed(document: ParsedDocument) -> Result:
    pages, escalated = len(document.pages), sum(bool(page.flags) for page in document.pages)
    row = {
        "title": document.title,
        "date": document.date,
        "score": document.score,
        "grade": document.grade.value,
        "pages": pages,
        "escalated_pages": escalated,
        "notes": document.notes,
    }
    return Result(row, msgspec.json.encode(document), {"parsed": 1, "pages": pages, "pages_escalated": escalated})


def _chunked(document: ParsedDocument, order: ChunkOrder) -> Result:
    verdict = judge(document.pages, order.hold_below)
    chunking = chunk_document(admitted(document, verdict), load_budget(order.counting))
    chunks = chunking.chunks
    lines = [
        {"key": order.key, "ordinal": ordinal, "vector_key": vector_key(order.model, chunk.enriched)}
        | msgspec.to_builtins(chunk)
        for ordinal, chunk in enumerate(chunks)
    ]
    row = {
        "verdict": verdict.outcome.value,
        "reason": verdict.reason,
        "held_pages": [page.number for page in verdict.held if page.number],
        "chunks": len(chunks),
        "tokens": sum(chunk.tokens for chunk in chunks),
        "forced_splits": chunking.forced_splits,
        "sketch": sketch(chunk.text for chunk in chunks),
        "embedded": not chunks,
    }
    counts = {
        "chunked": 1,
        "chunks_made": len(chunks),
        "pages_held": len(verdict.held),
        "embedding.truncation_count": chunking.forced_splits,
    }
    return Result(row, msgspec.json.Encoder().encode_lines(lines), counts)

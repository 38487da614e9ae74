"""A document's story: what was seen, what each stage made of it, and why it was or was not processed again."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from groundkit_core.collection import publication
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest, Transaction
from groundkit_core.parsing.registry import PARSERS
from groundkit_core.retrieval.catalog import Catalog, DocumentRecord
from groundkit_core.retrieval.passage import Passage, passage_of

_WHY = {
    "added": "first seen",
    "changed": "its bytes changed",
    "parser": "its parser, or a setting of the parser, changed",
    "amended": "a vision reading or a review decision changed",
    "chunker": "a setting of the gate, the chunker or the model changed",
    "forgotten": "`groundkit forget` erased it",
    "removed": "it left the source",
}


@dataclass(frozen=True, slots=True)
class Version:
    seen: datetime
    run: str
    change: str
    digest: str | None
    explanation: str


@dataclass(frozen=True, slots=True)
class PageScores:
    number: int | None
    tier: str
    score: float | None
    parse_score: float | None
    layout_score: float | None
    table_score: float | None
    ocr_score: float | None
    flags: tuple[str, ...]
    held: bool


@dataclass(frozen=True, slots=True)
class VisionCall:
    kind: str
    page: int | None
    model: str
    outcome: str
    tokens: int | None


@dataclass(frozen=True, slots=True)
class Review:
    item: str
    kind: str
    page: int | None
    cause: str
    action: str | None
    """None while it is waiting."""
    reviewer: str | None
    decided: datetime | None


@dataclass(frozen=True, slots=True)
class Story:
    source_name: str
    source: str
    record: DocumentRecord | None
    """None once it has left its source."""
    parser: str | None
    parse_seconds: float | None
    hold_below: float
    versions: tuple[Version, ...]
    """Oldest first."""
    since_then: str
    copies: tuple[str, ...]
    pages: tuple[PageScores, ...]
    vision: tuple[VisionCall, ...]
    reviews: tuple[Review, ...]
    chunks: tuple[Passage, ...]
    """Those being served."""


class Stories:
    def __init__(self, collection: str | Path | None = None) -> None:
        self._catalog, self._folder = Catalog(collection), Folder(collection)
        self._manifest = Manifest(self._folder)

    def tell(self, source: str, path: str, chunks: bool = True) -> Story:
        """Without `chunks` it reads only the manifest, which is far quicker for a long document."""
        from groundkit_core.collection.parquet import ParquetFiles
        from groundkit_core.collection.served import served_chunks

        record = self._catalog.document(source, path)
        with self._folder.running(self._folder.new_run_id()):
            with self._manifest.transaction() as manifest:
                rows = manifest.rows(
                    """SELECT d.digest, parse_key, chunk_key, seconds FROM documents d
                       LEFT JOIN parses ON key = parse_key WHERE source = ? AND path = ?""",
                    source,
                    path,
                )
                digest, parse_key, chunk_key, seconds = rows[0] if rows else (None,) * 4
                versions = _versions(manifest, source, path)
                parts = (
                    _since_then(manifest, source, record),
                    _copies(manifest, source, path, digest),
                    _pages(manifest, parse_key, record),
                    _vision(manifest, parse_key),
                    _reviews(manifest, digest, chunk_key),
                )
                served = publication.versions(manifest, document=(source, path)) if chunks else []
            frame = served_chunks(ParquetFiles(self._folder), served)
        passages = () if frame is None else tuple(map(passage_of, frame.iter_rows(named=True)))
        parser = PARSERS[record.format].module if record and record.format else None
        hold_below = self._folder.settings({}).hold_below_in(source)
        return Story(source, path, record, parser, seconds, hold_below, versions, *parts, passages)


def _versions(manifest: Transaction, source: str, path: str) -> tuple[Version, ...]:
    rows = manifest.rows(
        """SELECT seen, c.run, change, c.digest,
               parse_key IS DISTINCT FROM lag(parse_key) OVER (ORDER BY seen),
               (SELECT arg_min((o.source, o.path), o.seen) FROM changes o
                WHERE o.parse_key = c.parse_key AND o.seen < c.seen),
               EXISTS (FROM parses p JOIN runs r ON r.id = p.run WHERE p.key = c.parse_key AND operation = 'plan')
           FROM changes c WHERE source = ? AND path = ? ORDER BY seen""",
        source,
        path,
    )
    versions = []
    for seen, run, change, digest, is_new_parse, earlier, was_planned in rows:
        work = ""
        if digest and not is_new_parse:
            work = "; chunked again from the stored parse"
        elif digest and earlier:
            where = "an earlier version" if tuple(earlier) == (source, path) else ":".join(earlier)
            work = f"; not parsed again, since {where} had the same bytes"
        elif digest:
            work = "; parsed by `groundkit plan`" if was_planned else "; sent to the parser"
        versions.append(Version(seen, run, change, digest, _WHY[change] + work))
    return tuple(versions)


def _since_then(manifest: Transaction, source: str, record: DocumentRecord | None) -> str:
    listed = next(iter(manifest.column("SELECT listed FROM listings WHERE source = ?", source)), None)
    if record is None:
        return "It is no longer in the collection."
    if record.status in ("pending", "stale"):
        return "The next run takes it further."
    checked = f"At the last listing, {listed:%Y-%m-%d %H:%M} UTC, " if listed else "Since then "
    if record.status == "quarantined":
        return f"{checked}it had not changed. It is tried again when it or its parser does, or on `quarantine replay`."
    return f"{checked}neither its bytes nor the settings had changed again, so nothing more ran."


def _copies(manifest: Transaction, source: str, path: str, digest: str | None) -> tuple[str, ...]:
    return tuple(
        manifest.column(
            """SELECT source || ':' || path FROM documents WHERE digest = ? AND (source != ? OR path != ?)
               ORDER BY ALL LIMIT 100""",
            digest,
            source,
            path,
        )
    )


def _pages(manifest: Transaction, parse_key: str | None, record: DocumentRecord | None) -> tuple[PageScores, ...]:
    rows = manifest.records("FROM pages WHERE key = ? ORDER BY number", parse_key)
    held = set(record.held_pages if record else ())
    for row in rows:
        row["held"] = row["number"] in held or bool(record and record.status == "held")
    return msgspec.convert(rows, tuple[PageScores, ...])


def _vision(manifest: Transaction, parse_key: str | None) -> tuple[VisionCall, ...]:
    rows = manifest.rows(
        """SELECT kind, page, model,
               coalesce(readings.problem, CASE WHEN elements IS NOT NULL THEN 'passed its checks'
                   WHEN reply IS NULL THEN 'blank or decoration; not sent' ELSE 'decoration, by the model' END),
               input_tokens + output_tokens
           FROM readings JOIN doubts USING (key, kind, place) LEFT JOIN replies ON replies.key = reply
           WHERE readings.key = ? ORDER BY page, place""",
        parse_key,
    )
    return tuple(VisionCall(*row) for row in rows)


def _reviews(manifest: Transaction, digest: str | None, chunk_key: str | None) -> tuple[Review, ...]:
    decided = manifest.rows(
        """SELECT item, kind, details, action, reviewer, decided FROM standing_decisions
           WHERE digest = ? ORDER BY decided""",
        digest,
    )
    waiting = manifest.rows(
        """SELECT id, kind, page, cause, NULL, NULL, NULL
           FROM findings ANTI JOIN (FROM standing_decisions WHERE digest = ?) USING (kind, mark)
           WHERE key = ? AND cause != 'sample' ORDER BY page, id""",
        digest,
        chunk_key,
    )
    reviews = [
        Review(item, kind, (subject := json.loads(details)["subject"])["page"], subject["cause"], *rest)
        for item, kind, details, *rest in decided
    ]
    return (*reviews, *(Review(*row) for row in waiting))

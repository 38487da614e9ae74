"""The manifest's readings and decisions. Each is immutable, and a document names those that its chunks depend on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from groundkit_core.collection.documents import Document, in_batch
from groundkit_core.collection.manifest import AMONG, Transaction
from groundkit_core.gates.amendments import Amendments, Decision, Kind, Reading
from groundkit_core.gates.doubts import Doubt
from groundkit_core.parsing.document import Element
from groundkit_core.settings import Settings
from groundkit_core.vision.reader import reader_of

_DOUBT = "kind, place, page, page_score, ocr_score"


@dataclass(frozen=True, slots=True)
class Standing:
    """The ids of all that can change any document's chunks."""

    readings: dict[str, list[tuple[str, Doubt]]] = field(default_factory=lambda: defaultdict(list))
    """By parse key."""
    decisions: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By digest, earliest first."""


def standing(manifest: Transaction, settings: Settings) -> Standing:
    found = Standing()
    for digest, id in manifest.rows(
        """SELECT digest, id FROM standing_decisions
           WHERE kind != 'question' AND (kind, action) != ('chunk', 'accept')
           ORDER BY decided, id"""
    ):
        found.decisions[digest].append(id)
    if settings.vision_model:
        for key, id, kind, *rest in manifest.rows(
            f"""SELECT key, id, {_DOUBT} FROM readings JOIN doubts USING (key, kind, place)
                WHERE reader = ? AND (elements IS NOT NULL OR problem IS NOT NULL) ORDER BY id""",
            reader_of(settings),
        ):
            found.readings[key].append((id, Doubt(Kind(kind), *rest)))
    return found


def load(manifest: Transaction, documents: Iterable[Document]) -> dict[str | None, Amendments]:
    """What each of these documents names in its `amendments`, by that text."""
    named = {document.amendments: (document.amendments or "").split() for document in documents}
    ids = {id for each in named.values() for id in each}
    readings = {
        id: Reading(Kind(kind), place, msgspec.json.decode(elements or "[]", type=tuple[Element, ...]), problem)
        for id, kind, place, elements, problem in manifest.rows(
            f"SELECT id, kind, place, elements, problem FROM readings WHERE id IN {AMONG}", ids
        )
    }
    rows = manifest.rows(f"SELECT id, details FROM decisions WHERE id IN {AMONG}", ids)
    decisions = {id: msgspec.json.decode(details, type=Decision) for id, details in rows}
    return {
        text: Amendments(
            tuple(readings[id] for id in each if id in readings), tuple(decisions[id] for id in each if id in decisions)
        )
        for text, each in named.items()
    }


def open_doubts(
    manifest: Transaction, settings: Settings, sources: Collection[str], batch: str | None = None
) -> dict[Document, list[Doubt]]:
    """What the vision model has yet to be asked, with one document for each content. Pages come first."""
    limits = {name: limit for name in sources if (limit := settings.vision_below_in(name)) is not None}
    if not limits:
        return {}
    member, parameters = in_batch(batch)
    rows = manifest.rows(
        f"""SELECT {_DOUBT}, {", ".join(Document._fields)}
            FROM (FROM doubts ANTI JOIN (FROM readings WHERE reader = ?) USING (key, kind, place)) doubt
            JOIN documents d ON key = parse_key
            WHERE source IN {AMONG} AND {member} AND (kind != 'page' OR ocr_score < ?) AND NOT EXISTS (
                FROM standing_decisions s WHERE s.digest = d.digest AND s.kind = 'page'
                AND (details::JSON ->> '$.subject.digest') = d.digest
                AND (details::JSON ->> '$.subject.page')::INTEGER = doubt.page)
            ORDER BY kind != 'page', source, path, place""",
        reader_of(settings),
        list(limits),
        *parameters,
        max(limits.values()),
    )
    holders: dict[str | None, Document] = {}
    doubts: dict[Document, dict[Doubt, None]] = defaultdict(dict)
    for row in rows:
        doubt, document = Doubt(Kind(row[0]), *row[1:5]), Document._make(row[5:])
        if doubt.is_open(limits[document.source], settings.hold_below_in(document.source)):
            doubts[holders.setdefault(document.parse_key, document)][doubt] = None
    return {document: list(each) for document, each in doubts.items()}


def decide(manifest: Transaction, decisions: Sequence[Decision], reviewer: str, when: datetime) -> int:
    """Store decisions, each for the content that was reviewed and for what its path holds now.

    One that stands already is left as it is. Returns how many did not.
    """
    known = set(manifest.column("SELECT id FROM standing_decisions"))
    new = {id: decision for decision in decisions if (id := decision.id) not in known}
    if not new:
        return 0
    manifest.rows(f"DELETE FROM decisions WHERE id IN {AMONG}", list(new))
    rows = [
        {"id": id, "item": d.subject.item, "kind": d.subject.kind, "mark": d.subject.mark, "action": d.action}
        | {"details": msgspec.json.encode(d).decode()}
        for id, d in new.items()
    ]
    manifest.insert("decisions", rows, reviewer=reviewer, decided=when.isoformat(), undone=False)
    manifest.rows(
        f"""WITH new AS (
                SELECT id, details::JSON -> '$.subject' AS subject FROM decisions
                WHERE id IN {AMONG} AND kind != 'question'
            )
            INSERT INTO decided
            (SELECT subject ->> 'digest', id FROM new
             UNION SELECT digest, id FROM new JOIN documents
                ON source = (subject ->> 'source_name') AND path = (subject ->> 'source') WHERE digest IS NOT NULL)
            EXCEPT FROM decided""",
        list(new),
    )
    return len(new)


def undo(manifest: Transaction, items: Collection[str]) -> int:
    """Withdraw every decision on these items. Returns how many of them had one."""
    rows = manifest.column(
        f"UPDATE decisions SET undone = true WHERE NOT undone AND item IN {AMONG} RETURNING item", list(items)
    )
    return len(set(rows))


def inherit(manifest: Transaction, documents: Sequence[Document]) -> None:
    """Let new content take over the decisions on the last content that its path had."""
    if not (documents and manifest.rows("FROM decided LIMIT 1")):
        return
    manifest.rows(
        """INSERT INTO decided
           SELECT new.digest, decision
           FROM (
               SELECT unnest(from_json(?, '[{"source": "TEXT", "path": "TEXT", "digest": "TEXT"}]'), recursive := true)
           ) new
           JOIN (SELECT source, path, arg_max(digest, seen) AS digest FROM changes GROUP BY ALL) old
               USING (source, path)
           JOIN decided ON decided.digest = old.digest
           EXCEPT FROM decided""",
        [{"source": d.source, "path": d.path, "digest": d.digest} for d in documents],
    )

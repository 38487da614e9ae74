"""The review queue. It is a view of the manifest, so it is never out of date, and decisions go through `Indexer`."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from groundkit_core.collection.manifest import AMONG
from groundkit_core.errors import SettingsError
from groundkit_core.evaluation.questions import Question
from groundkit_core.gates.amendments import Decision, Kind, Subject
from groundkit_core.gates.doubts import DRAWN_FORMATS
from groundkit_core.gates.findings import Cause
from groundkit_core.parsing.document import ParsedDocument
from groundkit_core.retrieval.reading import CollectionReader, Row
from groundkit_core.retrieval.search import Searcher
from groundkit_core.review.case import Case, Item
from groundkit_core.review.markdown import as_markdown
from groundkit_core.sources.listing import matcher
from groundkit_core.workers.picturing import View

_ITEM = "id, kind, cause, source AS source_name, path AS source, page, score, reason, value, action"
_WAITING = """(
    WITH items AS MATERIALIZED (FROM review_items)
    FROM items WHERE cause != 'sample' UNION ALL (FROM items WHERE cause = 'sample' ORDER BY mark, id LIMIT ?)
) WHERE action IS NULL"""
_ORDER = "value DESC, source_name, source, page, id"
_DOCUMENTS_KEPT = 8


@dataclass(frozen=True, slots=True)
class Selection:
    """An item has to meet every part that is set."""

    gates: Sequence[int] = ()
    sources: Sequence[str] = ()
    paths: Sequence[str] = ()
    """Patterns, as for `include`."""
    reason: str | None = None
    """A cause, such as `held`, or words of the reason."""

    def among(self, items: Sequence[Item]) -> list[Item]:
        return [
            item for item in items if self.admits(item.source_name, item.source, item.reason, item.cause, item.gate)
        ]

    def admits(self, source: str, path: str, reason: str, cause: str = "", gate: int | None = None) -> bool:
        words = (self.reason or "").casefold()
        return (
            (not self.gates or gate in self.gates)
            and (not self.sources or source in self.sources)
            and (not self.paths or path in self.paths or _matcher(tuple(self.paths))(path))
            and (words == cause if gate and words in list(Cause) else words == cause or words in reason.casefold())
        )


_matcher = functools.lru_cache(maxsize=1)(matcher)
EVERYTHING = Selection()


@dataclass(frozen=True, slots=True)
class Decided:
    decision: Decision
    reviewer: str
    decided: datetime


@dataclass(frozen=True, slots=True)
class Portion:
    """Some of the items that match, and an account of all of them."""

    items: list[Item]
    causes: dict[str, int]
    """How many would match for each cause."""
    total: int
    state: str
    """Changes when another set of items matches."""


class ReviewQueue(CollectionReader):
    def items(self, selection: Selection = EVERYTHING) -> list[Item]:
        """The most valuable that are waiting, up to `review_limit`."""
        return self.backlog(selection)[: self._folder.settings({}).review_limit]

    def backlog(self, selection: Selection = EVERYTHING) -> list[Item]:
        """All that are waiting, most valuable first.

        The sample is the chunks with the lowest fingerprints, decided or not, so it stays small and does not refill.
        """
        with self._manifest.transaction() as manifest:
            rows = manifest.records(
                f"FROM (SELECT {_ITEM} FROM {_WAITING}) ORDER BY {_ORDER}",
                self._folder.settings({}).review_sample,
            )
        return selection.among(msgspec.convert(rows, list[Item]))

    def portion(
        self, source: str = "", cause: str = "", containing: str = "", limit: int | None = None, offset: int = 0
    ) -> Portion:
        """Of the backlog, in its order. `containing` is text in an item's path or reason, in any case."""
        with self._manifest.transaction() as manifest:
            manifest.rows(
                f"""CREATE OR REPLACE TEMP TABLE matching AS SELECT {_ITEM} FROM {_WAITING}
                    AND ? IN ('', source_name) AND contains(lower(path || ' ' || reason), lower(?))""",
                self._folder.settings({}).review_sample,
                source,
                containing,
            )
            causes = dict(manifest.rows("SELECT cause, count(*) FROM matching GROUP BY ALL"))
            chosen = "FROM matching WHERE ? IN ('', cause)"
            ((total, state),) = manifest.rows(f"SELECT count(*), bit_xor(hash(id)) {chosen}", cause)
            rows = manifest.records(f"{chosen} ORDER BY {_ORDER} LIMIT ? OFFSET ?", cause, limit, offset)
        return Portion(msgspec.convert(rows, list[Item]), causes, total, str(state))

    def find(self, ids: Sequence[str]) -> list[Item]:
        """Items by id, decided or not, as long as their content is in the collection."""
        with self._manifest.transaction() as manifest:
            rows = manifest.records(f"SELECT {_ITEM} FROM review_items WHERE id IN {AMONG}", list(ids))
        found = {item.id: item for item in msgspec.convert(rows, list[Item])}
        if missing := [id for id in ids if id not in found]:
            raise SettingsError(
                f"The queue has no item `{missing[0]}`; see `groundkit review list`. "
                "To change a decision, undo it first."
            )
        return [found[id] for id in ids]

    def cases(self, items: Sequence[Item]) -> Iterator[Case]:
        """In order. An item whose content has left the collection meanwhile is passed over."""
        with self._manifest.transaction() as manifest:
            rows = manifest.records(
                f"""SELECT i.id, mark, place, i.digest, i.parse_key, i.chunk_key, format, parsed_file, chunks_file,
                        question, hits
                    FROM review_items i LEFT JOIN document_state USING (source, path) LEFT JOIN misses USING (id)
                    WHERE i.id IN {AMONG}""",
                [item.id for item in items],
            )
        by_id = {row["id"]: row for row in rows}
        parsed = functools.lru_cache(_DOCUMENTS_KEPT)(lambda key, file: self._files.read_parsed(key, file))
        chunks = functools.lru_cache(_DOCUMENTS_KEPT)(lambda key, file: self._files.read([(key, file)]))
        for item in items:
            if not (row := by_id.get(item.id)):
                continue
            if item.kind is Kind.QUESTION:
                yield self._question_case(item, row)
            elif item.kind is Kind.CHUNK:
                chunk = chunks(row["chunk_key"], row["chunks_file"]).row(row["place"], named=True)
                yield _chunk_case(item, row, chunk)
            else:
                yield _parsed_case(item, row, parsed(row["parse_key"], row["parsed_file"]))

    def decisions(self) -> list[Decided]:
        """Those that stand, earliest first."""
        with self._manifest.transaction() as manifest:
            rows = manifest.rows(
                "SELECT DISTINCT details, reviewer, decided FROM standing_decisions ORDER BY decided, details"
            )
        return [_decided(*row) for row in rows]

    def latest_decisions(self, limit: int, offset: int = 0) -> tuple[list[Decided], int]:
        """Some of those that stand, latest first, and the number of all."""
        standing = "FROM decisions WHERE id IN (SELECT id FROM standing_decisions)"
        with self._manifest.transaction() as manifest:
            (total,) = manifest.column(f"SELECT count(*) {standing}")
            rows = manifest.rows(
                f"SELECT details, reviewer, decided {standing} ORDER BY decided DESC, id LIMIT ? OFFSET ?",
                limit,
                offset,
            )
        return [_decided(*row) for row in rows], total

    def _question_case(self, item: Item, row: Row) -> Case:
        hits = tuple(hit for id in row["hits"] if (hit := self._searcher.chunk(id)))
        question = msgspec.json.decode(row["question"], type=Question)
        return Case(item, _subject(item, row, row["question"]), question=question, hits=hits)

    @functools.cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self._folder.path)


def _decided(details: str, reviewer: str, when: datetime) -> Decided:
    return Decided(msgspec.json.decode(details, type=Decision), reviewer, when)


def _chunk_case(item: Item, row: Row, chunk: Row) -> Case:
    subject = _subject(item, row, chunk["text"], section=tuple(chunk["section"]), repeated=chunk["repeated"])
    view = View(item.page) if item.page and row["format"] in DRAWN_FORMATS else None
    return Case(item, subject, view=view, header=chunk["header"])


def _parsed_case(item: Item, row: Row, document: ParsedDocument) -> Case:
    """Of a page, a table or a figure."""
    if item.kind is Kind.PAGE:
        elements, image = [element for element in document.elements if element.page == item.page], None
    else:
        elements = [document.elements[row["place"]]]
        image = elements[0].image
    view = View(item.page) if row["format"] in DRAWN_FORMATS else View(image=image) if image else None
    page = next((page for page in document.pages if page.number == item.page), None)
    return Case(item, _subject(item, row, as_markdown(elements)), tuple(elements), page, view)


def _subject(item: Item, row: Row, text: str, **more: Any) -> Subject:
    where = row["digest"], item.source_name, item.source
    return Subject(item.id, item.kind, row["mark"], *where, text, item.cause, item.score, item.page, **more)

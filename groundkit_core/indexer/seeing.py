"""The vision stage: draw each doubt, pay for each image once, and store what the checks make of the reply."""

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass

import msgspec

from groundkit_core.collection import claims
from groundkit_core.collection.claims import Cost
from groundkit_core.collection.documents import Document
from groundkit_core.collection.manifest import AMONG, utc_now
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.fingerprint import fingerprint
from groundkit_core.gates.amendments import Kind, Reading
from groundkit_core.gates.doubts import Doubt
from groundkit_core.indexer.leftovers import adopt_leftovers
from groundkit_core.indexer.run import Run
from groundkit_core.indexer.spending import claim_within_budget, vision_price
from groundkit_core.parsing.document import Element, ParsedDocument
from groundkit_core.progress import Progress
from groundkit_core.vision.model import MOST_OUTPUT_TOKENS, Reply, VisionModel
from groundkit_core.vision.reader import reader_of
from groundkit_core.vision.vetting import vet
from groundkit_core.workers.picturing import Picture, View, draw

USUAL_TOKENS = (2000, 1000)
"""Sent and written in one call."""
_MOST_TOKENS = (3000, MOST_OUTPUT_TOKENS)
"""A call is claimed at this cost, and booked at its real one."""
_CALLS_A_THREAD = 4
"""In one wave, whose images are in memory together."""
_SMALLEST_FIGURE = 100
"""Pixels."""
_POLL_S = 0.3


@dataclass(frozen=True, slots=True)
class _Question:
    document: Document
    doubt: Doubt
    parsed: Sequence[Element]
    picture: Picture | str
    """Or why there is none."""
    key: str | None
    """Of its reply. None if there is nothing to ask."""


class Seeing:
    """What a limit, a budget or an outage leaves unasked stays open for the next run, and is gated as parsed."""

    def __init__(self, run: Run, doubts: Mapping[Document, Sequence[Doubt]]) -> None:
        self._run, self._model = run, VisionModel(run.settings)
        self._doubts = [(document, doubt) for document, each in doubts.items() for doubt in each]
        self._calls_left, self._is_over = run.settings.vision_calls, False
        self._loaded: dict[Document, ParsedDocument] = {}

    def complete(self) -> None:
        threads, done = ThreadPoolExecutor(self._run.settings.vision_concurrency, "groundkit-vision"), 0
        try:
            for wave in self._waves():
                self._store(wave, self._answers(wave, threads))
                done += len(wave)
                self._run.watcher(Progress("vision", done, len(self._doubts), done / len(self._doubts)))
                if self._is_over:
                    break
        finally:
            self._model.stop()
            threads.shutdown(wait=False, cancel_futures=True)

    def calls_needed(self) -> int:
        """Draws the images, and calls nothing."""
        keys = {question.key for wave in self._waves() for question in wave if question.key}
        return len(keys - self._stored(keys).keys())

    def _waves(self) -> Iterator[list[_Question]]:
        size = _CALLS_A_THREAD * self._run.settings.vision_concurrency
        for start in range(0, len(self._doubts), size):
            groups = itertools.groupby(self._doubts[start : start + size], key=lambda pair: pair[0])
            wanted = {document: [doubt for _, doubt in group] for document, group in groups}
            self._loaded = {document: self._loaded.get(document) or self._parsed(document) for document in wanted}
            drawings = {document: self._draw(document, doubts) for document, doubts in wanted.items()}
            yield [
                q for document, doubts in wanted.items() for q in self._questions(document, doubts, drawings[document])
            ]

    def _parsed(self, document: Document) -> ParsedDocument:
        with self._run.manifest.transaction() as manifest:
            located = manifest.rows("SELECT key, file FROM parses WHERE key = ?", document.parse_key)
        return self._run.files.read_parsed(*located[0])

    def _draw(self, document: Document, doubts: list[Doubt]) -> Future[list[Picture | str]] | None:
        elements = self._loaded[document].elements
        views = [
            View(doubt.page) if doubt.kind is Kind.PAGE else View(doubt.page, (e := elements[doubt.place]).box, e.image)
            for doubt in doubts
        ]
        try:
            return self._run.pool.submit(draw, self._run.origin(document), self._run.settings.parse_options, views)
        except PassingError as fault:
            self._run.faults.append(str(fault))
            return None

    def _questions(
        self, document: Document, doubts: list[Doubt], drawing: Future[list[Picture | str]] | None
    ) -> Iterator[_Question]:
        try:
            pictures = drawing.result() if drawing else []
        except PassingError as fault:
            self._run.faults.append(str(fault))
            return
        except DocumentError as error:
            if error.lacks:  # A run that has the password will ask.
                return
            pictures = [f"it cannot be drawn: {error}"] * len(doubts)
        elements = self._loaded[document].elements
        for doubt, picture in zip(doubts, pictures, strict=False):
            parsed = (
                [e for e in elements if e.page == doubt.page] if doubt.kind is Kind.PAGE else [elements[doubt.place]]
            )
            key = (
                self._model.key(doubt.kind, picture.digest)
                if isinstance(picture, Picture) and _shows_something(picture, doubt)
                else None
            )
            yield _Question(document, doubt, parsed, picture, key)

    def _answers(self, wave: list[_Question], threads: ThreadPoolExecutor) -> dict[str, Reply]:
        wanted = {question.key: question for question in reversed(wave) if question.key}
        paid: set[str] = set()
        while len(replies := self._stored(wanted)) < len(wanted):
            missing = [key for key in reversed(wanted) if key not in replies]
            if not self._calls_left and not self._is_over:
                self._run.reach(f"`vision_calls` of {self._run.settings.vision_calls} allows no more in this run")
                self._is_over = True
            if self._is_over:
                break
            granted = self._claim([wanted[key] for key in missing[: self._calls_left]])
            self._calls_left -= len(granted)
            paid |= granted
            self._wait_for([threads.submit(self._ask, wanted[key]) for key in missing if key in granted], granted)
        for question in wave:
            if question.key in replies and not (question.key in paid and question is wanted[question.key]):
                self._run.count(question.document, "vision_reused")
        return replies

    def _stored(self, keys: Mapping[str, object] | set[str]) -> dict[str, Reply]:
        with self._run.manifest.transaction() as manifest:
            return {
                key: Reply(*rest)
                for key, *rest in manifest.rows(f"SELECT * EXCLUDE paid FROM replies WHERE key IN {AMONG}", list(keys))
            }

    def _claim(self, questions: list[_Question]) -> set[str]:
        dollars = vision_price(self._run.settings, *_MOST_TOKENS) or 0
        costs = [Cost(str(q.key), q.document.source, str(q.document.format), 0, dollars) for q in questions]
        with self._run.manifest.transaction() as manifest:
            adopt_leftovers(self._run, manifest)
            claim = claim_within_budget(self._run, manifest, "vision", costs)
        self._is_over |= bool(claim.unaffordable) and not claim.granted
        if claim.taken and not claim.granted:
            time.sleep(_POLL_S)
        return claim.granted

    def _wait_for(self, calls: list[Future[None]], keys: set[str]) -> None:
        wait(calls)
        with self._run.manifest.transaction() as manifest:
            claims.release(manifest, keys)
        errors = [error for call in calls if (error := call.exception())]
        for error in errors:
            if not isinstance(error, PassingError):
                raise error
        if errors:
            self._run.faults.append(f"the vision model was not asked about everything: {errors[0]}")
            self._is_over = True

    def _ask(self, question: _Question) -> None:
        assert isinstance(question.picture, Picture)
        run, started = self._run, time.monotonic()
        try:
            reply = self._model.ask(question.doubt.kind, question.picture.data, question.picture.media_type)
        except Exception:
            self._model.stop()  # The calls that wait would fail in the same way.
            raise
        tokens = reply.input_tokens + reply.output_tokens
        dollars = (
            vision_price(run.settings, *((reply.input_tokens, reply.output_tokens) if tokens else USUAL_TOKENS)) or 0
        )
        with run.manifest.transaction() as manifest:
            manifest.insert("replies", [asdict(reply)], key=question.key, paid=utc_now())
            claims.settle(manifest, [str(question.key)], tokens, dollars)
            counts = {"vision_calls": 1, "vision_dollars": dollars, "vision_seconds": time.monotonic() - started}
            for name, amount in counts.items():
                run.count(question.document, name, amount)

    def _store(self, wave: list[_Question], replies: Mapping[str, Reply]) -> None:
        reader, rows = reader_of(self._run.settings), {}
        for question in wave:
            doubt, key = question.doubt, question.document.parse_key
            if question.key and question.key in replies:
                reading = vet(doubt, replies[question.key], question.parsed)
            elif question.key is None:
                # A figure in a format that cannot be drawn, such as a Windows metafile, is no use to a reviewer either.
                is_problem = isinstance(question.picture, str) and doubt.kind is not Kind.FIGURE
                reading = Reading(doubt.kind, doubt.place, problem=str(question.picture) if is_problem else None)
            else:
                continue
            elements = msgspec.json.encode(reading.elements).decode() if reading.elements else None
            row = {"key": key, "kind": doubt.kind, "place": doubt.place, "reply": question.key}
            rows[fingerprint(key, doubt.kind, doubt.place, reader)[:16]] = row | {
                "elements": elements,
                "problem": reading.problem,
            }
        with self._run.manifest.transaction() as manifest:
            known = set(manifest.column(f"SELECT id FROM readings WHERE id IN {AMONG}", list(rows)))
            new = [row | {"id": id} for id, row in rows.items() if id not in known]
            manifest.insert("readings", new, reader=reader, model=self._model.name, run=self._run.id)


def _shows_something(picture: Picture, doubt: Doubt) -> bool:
    is_tiny = doubt.kind is Kind.FIGURE and min(picture.width, picture.height) < _SMALLEST_FIGURE
    return not (picture.is_plain or is_tiny)

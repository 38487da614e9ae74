"""Sending the queue to a review tool, and bringing its answers back. Either can be cut off and repeated.

The tool's own listing says what it holds. The manifest keeps each case as it was shown, so an answer is on the text
that the reviewer saw even if the document has been edited since.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import msgspec

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import AMONG, Manifest, utc_now
from groundkit_core.errors import DocumentError, PassingError, SettingsError
from groundkit_core.gates.amendments import Decision, Kind
from groundkit_core.indexer import Indexer
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.review.case import Case, Item
from groundkit_core.review.queue import EVERYTHING, ReviewQueue, Selection
from groundkit_core.review.tools import Server, route
from groundkit_core.review.tools.protocol import Answer, Entry, Refusal, Tool


@dataclass(frozen=True, slots=True)
class Pushed:
    tool: str
    sent: int
    withdrawn: int
    waiting: int
    """How many items the tool now holds that have no decision."""
    link: str
    problems: tuple[str, ...]
    """Items that could not be sent."""


@dataclass(frozen=True, slots=True)
class Pulled:
    tool: str
    decisions: int
    """How many are new."""
    overruled: int
    """New answers that are older than a decision on their item."""
    outdated: int
    """Of the decisions, those whose document has changed since. They count only where its text is as it was."""
    problems: tuple[str, ...]
    """Answers that make no sense. Each is reported until it is mended or its item is decided."""


def push(collection: str | Path | None, tool: str, selection: Selection = EVERYTHING) -> Pushed:
    """Send what the tool lacks of the queue, and withdraw what needs no answer, whatever the selection."""
    with _exchange(collection, tool, answered=False) as exchange:
        return exchange.push(selection)


def pull(collection: str | Path | None, tool: str) -> Pulled:
    """Store new answers as decisions. `Indexer.apply_decisions` or any sync gives them effect."""
    with _exchange(collection, tool, answered=True) as exchange:
        return exchange.pull()


@contextlib.contextmanager
def _exchange(collection: str | Path | None, name: str, answered: bool) -> Iterator["_Exchange"]:
    folder = Folder(collection)
    folder.require()
    with Server(name).connect(folder.settings({}), folder.id) as tool, folder.lock(f"review-{name}"):
        yield _Exchange(folder, name, tool, tool.entries(answered))


class _Exchange:
    def __init__(self, folder: Folder, name: str, tool: Tool, entries: Sequence[Entry]) -> None:
        self._folder, self._name, self._tool, self._entries = folder, name, tool, entries
        self._manifest, self._settings = Manifest(folder), folder.settings({})
        with self._manifest.transaction() as manifest:
            rows = manifest.rows("SELECT item, details FROM pushed WHERE tool = ?", name)
            self._shown = {item: msgspec.json.decode(details, type=Case) for item, details in rows}
            self._taken = set(manifest.rows("SELECT item, answer FROM pulled WHERE tool = ?", name))
            self._contents = {"", *manifest.column("SELECT DISTINCT digest FROM documents")}
            self._last_decided: dict[str, datetime] = defaultdict(
                lambda: datetime.min,  # noqa: DTZ901
                manifest.rows("SELECT item, max(decided) FROM decisions GROUP BY item"),  # Undone ones too.
            )
            self._settled_here = set(
                manifest.column(
                    "SELECT item FROM pulled WHERE tool = ? AND decision IN (SELECT id FROM standing_decisions)", name
                )
            )

    def pull(self) -> Pulled:
        problems: list[str] = []
        answers = [pair for entry in self._entries for pair in self._new_answers(entry, problems)]
        indexer, taken = Indexer(self._folder.path), []
        decisions = overruled = outdated = 0
        for answer, decision in sorted(answers, key=lambda pair: pair[0].edited, reverse=True):
            subject = decision.subject
            stands = answer.edited > self._last_decided[subject.item]
            if stands:
                self._last_decided[subject.item] = answer.edited
                # A server whose clock is fast may not outrank the decisions that are yet to be made.
                is_new = indexer.decide([decision], f"{answer.reviewer} ({self._name})", min(answer.edited, utc_now()))
                decisions += is_new
                outdated += is_new and subject.digest not in self._contents
            overruled += not stands
            taken.append({"item": subject.item, "answer": answer.version, "decision": decision.id if stands else None})
        if taken:
            with self._manifest.transaction() as manifest:
                manifest.insert("pulled", taken, tool=self._name)
        return Pulled(self._name, decisions, overruled, outdated, tuple(problems))

    def push(self, selection: Selection) -> Pushed:
        queue = ReviewQueue(self._folder.path)
        backlog = queue.backlog()
        held = {entry.item for entry in self._entries}
        chosen = {item.id for item in selection.among(backlog)[: self._settings.review_limit]}
        wanted = self._routed_here(queue, [item for item in backlog if item.id in chosen or item.id in held])
        # An item's id stands for its content, so a manifest restored from a backup can take up what the tool holds.
        self._record([c for id, c in wanted.items() if id in held and id not in self._shown and not c.question])

        kept, withdrawn = set[str](), 0
        for entry in sorted(self._entries, key=lambda entry: not entry.answers):
            if self._stays(entry, wanted.get(entry.item), is_copy=entry.item in kept):
                kept.add(entry.item)
            else:
                self._tool.withdraw(entry)
                withdrawn += 1
        with self._manifest.transaction() as manifest:
            for table in ("pushed", "pulled"):
                manifest.rows(f"DELETE FROM {table} WHERE tool = ? AND item NOT IN {AMONG}", self._name, kept)

        self._record(new := [case for id, case in wanted.items() if id not in kept])
        problems = tuple(self._send(new)) if new else ()
        sent, waiting = len(new) - len(problems), len(wanted) - len(problems)
        return Pushed(self._name, sent, withdrawn, waiting, self._tool.link, problems)

    def _routed_here(self, queue: ReviewQueue, items: Sequence[Item]) -> dict[str, Case]:
        """In the items' order. A document is read once, and not at all for what has been shown."""
        unread = [item for item in items if item.id not in self._shown or item.kind is Kind.QUESTION]
        read = queue.cases(sorted(unread, key=lambda item: (item.source_name, item.source)))
        cases = self._shown | {case.item.id: case for case in read}
        # The file that it is drawn from may have been renamed.
        current = (replace(cases[item.id], item=item) for item in items if item.id in cases)
        return {case.item.id: case for case in current if route(case, self._settings) == self._name}

    def _stays(self, entry: Entry, wanted: Case | None, is_copy: bool) -> bool:
        if not (shown := self._shown.get(entry.item)):  # Its document has been forgotten.
            return False
        if any(self._new_answers(entry, [])):
            return True
        is_answered = any((entry.item, answer.version) in self._taken for answer in entry.answers)
        if not wanted:  # An answer can be edited for as long as it stands.
            return is_answered and entry.item in self._settled_here and shown.subject.digest in self._contents
        # If it is waiting although it has been answered, that decision was undone, and it is asked afresh.
        return not (is_copy or is_answered) and [hit.id for hit in shown.hits] == [hit.id for hit in wanted.hits]

    def _new_answers(self, entry: Entry, problems: list[str]) -> Iterator[tuple[Answer, Decision]]:
        case = self._shown.get(entry.item)
        for answer in entry.answers:
            if case and (entry.item, answer.version) not in self._taken:
                try:
                    yield answer, self._tool.decision(case, answer)
                except SettingsError as error:
                    if answer.edited > self._last_decided[entry.item]:
                        problems.append(f"{_named(case)}, answered by {answer.reviewer}: {error}")

    def _record(self, cases: Sequence[Case]) -> None:
        self._shown |= {case.item.id: case for case in cases}
        rows = [
            {"item": c.item.id, "digest": c.subject.digest, "details": msgspec.json.encode(c).decode()} for c in cases
        ]
        if rows:
            with self._manifest.transaction() as manifest:
                manifest.insert("pushed", rows, tool=self._name)

    def _send(self, cases: Sequence[Case]) -> Iterator[str]:
        """Yields why each that is not sent is not."""
        with Viewer(self._folder.path) as viewer:
            for case in cases:
                item, side = case.item, self._tool.picture_side
                try:
                    picture = viewer.picture(item.source_name, item.source, case.view, side) if case.view else None
                except (DocumentError, PassingError) as error:
                    if item.gate == 1:
                        yield f"{_named(case)}: {error}. `groundkit review` shows its text."
                        continue
                    picture = None
                try:
                    self._tool.send(case, picture)
                except Refusal as error:
                    yield f"{_named(case)}: {error}"


def _named(case: Case) -> str:
    return f"{case.item.id} ({case.item.place or case.item.kind})"

"""The quarantine and the review queue, with their actions, which all go through `Indexer`."""

import functools
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Form
from fastapi.responses import Response

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import SettingsError
from groundkit_core.gates.amendments import Action
from groundkit_core.indexer import Indexer, Summary
from groundkit_core.progress import Progress, Watcher, unwatched
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.review.case import Case, Item
from groundkit_core.review.queue import ReviewQueue
from groundkit_core.service.inspector.browsing import picture_of
from groundkit_core.service.inspector.listing import list_documents, source_names
from groundkit_core.service.inspector.spreads import Spreads
from groundkit_core.service.inspector.visits import LARGEST_FORM, ROWS, Acting, Known, Overseeing, Start, Words
from groundkit_core.service.refusals import RefusalError
from groundkit_core.service.syncs import Syncs

REVIEWER = "inspector"
_DECIDED_AT_ONCE = 1000

Ticked = Annotated[list[str], Form(default_factory=list, max_length=ROWS)]
Text = Annotated[str, Form()]


def syncing(folder: Folder, syncs: Syncs) -> APIRouter:
    router, manifest = APIRouter(), Manifest(folder)

    @router.post("/")
    def sync(visit: Acting) -> Response:
        return visit.go(job=syncs.start().id)

    @router.get("/job")
    def job(visit: Acting) -> Response:
        return visit.show("job.html")

    @router.get("/quarantine")
    def quarantine(visit: Overseeing, source: Words = "", containing: Words = "", start: Start = 0) -> Response:
        listing = list_documents(manifest, visit.access, "quarantined", source, containing, "name", ROWS, start)
        return visit.show("quarantine.html", listing=listing, sources=source_names(manifest, visit.access), start=start)

    @router.post("/quarantine", max_body_size=LARGEST_FORM)
    def replay(
        visit: Acting, ticked: Ticked, everything: Text = "", source: Words = "", containing: Words = ""
    ) -> Response:
        records = list_documents(manifest, visit.access, "quarantined", source, containing).records
        named = [(record.source_name, record.source) for record in records]
        if not everything:
            named = sorted(_documents_in(ticked).intersection(named))
        if not named:
            raise RefusalError(HTTPStatus.BAD_REQUEST, "Tick at least one document that is still in quarantine.")
        return visit.go(job=syncs.perform("replay", lambda indexer, _: indexer.replay(named)).id, start=None)

    return router


def reviewing(folder: Folder, syncs: Syncs) -> APIRouter:
    router, manifest, queue = APIRouter(), Manifest(folder), ReviewQueue(folder.path)

    @router.get("/review")
    def review(
        visit: Overseeing, source: Words = "", cause: Words = "", containing: Words = "", start: Start = 0
    ) -> Response:
        portion, sources = queue.portion(source, cause, containing, ROWS, start), source_names(manifest, visit.access)
        return visit.show("review.html", portion=portion, sources=sources, start=start)

    @router.post("/review", max_body_size=LARGEST_FORM)
    def decide_many(
        visit: Acting,
        action: Annotated[Literal["accept", "reject"], Form()],
        ticked: Ticked,
        everything: Text = "",
        source: Words = "",
        cause: Words = "",
        containing: Words = "",
    ) -> Response:
        """`everything` is the state of the queue that was shown: what has joined it since, nobody has agreed to."""
        if everything:
            if (portion := queue.portion(source, cause, containing)).state != everything:
                raise RefusalError(HTTPStatus.CONFLICT, "The queue has changed. Go back, reload it and look again.")
            work = functools.partial(_decide_and_apply, queue, portion.items, action)
            return visit.go(job=syncs.perform("review", work).id, start=None)
        _decide(queue, _waiting(queue, ticked), action, Indexer(folder.path), unwatched)
        return _applied(visit, start=None)

    @router.get("/decisions")
    def decisions(visit: Overseeing, start: Start = 0) -> Response:
        decided, total = queue.latest_decisions(ROWS, start)
        return visit.show("decisions.html", decided=decided, total=total, start=start)

    @router.post("/decisions", max_body_size=LARGEST_FORM)
    def undo(visit: Acting, ticked: Ticked) -> Response:
        if not Indexer(folder.path).undo(ticked):
            raise RefusalError(HTTPStatus.BAD_REQUEST, "Tick at least one decision that still stands.")
        return _applied(visit, start=None)

    return router


def judging(folder: Folder, spreads: Spreads, viewer: Viewer) -> APIRouter:
    router, queue = APIRouter(), ReviewQueue(folder.path)

    def case_of(items: Sequence[Item]) -> Case:
        if case := next(queue.cases(items), None):
            return case
        raise RefusalError(HTTPStatus.NOT_FOUND, "That item has left the queue, because its document has changed.")

    def shown(visit: Known, case: Case, status: int, text: str, question: str = "", problem: str = "") -> Response:
        item = case.item
        is_pictured = case.view is not None and case.view.page is not None
        spread = spreads.open(visit.access, item.source_name, item.source, item.page) if is_pictured else None
        return visit.show("case.html", status, case=case, spread=spread, text=text, question=question, problem=problem)

    @router.get("/case")
    def show_case(
        visit: Overseeing, id: Words = "", source: Words = "", cause: Words = "", containing: Words = "", at: Start = 0
    ) -> Response:
        """By its id or, for the next one, by its place in the queue."""
        if not (items := _waiting(queue, [id]) if id else queue.portion(source, cause, containing, 1, at).items):
            return visit.go("review", at=None, job=visit.given("job"), decided=visit.given("decided"))
        case = case_of(items)
        return shown(visit, case, HTTPStatus.OK, case.editable)

    @router.post("/case", max_body_size=LARGEST_FORM)
    def decide_one(
        visit: Acting, id: Words, action: Annotated[Action, Form()], text: Text = "", question: Text = ""
    ) -> Response:
        case = case_of(_waiting(queue, [id]))
        try:
            if action is Action.ACCEPT and text and text.split() != case.editable.split():
                raise SettingsError("You have edited the text. Save it as a correction, or reload to accept the old.")
            if action is Action.CORRECT:
                decision = case.correct(text, question)
            else:
                decision = case.accept(question) if action is Action.ACCEPT else case.reject()
        except SettingsError as error:
            return shown(visit, case, HTTPStatus.UNPROCESSABLE_ENTITY, text, question, str(error))
        Indexer(folder.path).decide([decision], REVIEWER)
        return _applied(visit, id=None, decided=id)

    @router.get("/figure")
    def figure(visit: Overseeing, id: Words) -> Response:
        if not (case := case_of(_waiting(queue, [id]))).view:
            raise RefusalError(HTTPStatus.NOT_FOUND, "That item has no picture.")
        return picture_of(viewer, case.item.source_name, case.item.source, case.view)

    return router


def _documents_in(ticked: Sequence[str]) -> set[tuple[str, str]]:
    try:
        return {msgspec.json.decode(each, type=tuple[str, str]) for each in ticked}
    except msgspec.DecodeError:
        raise RefusalError(HTTPStatus.BAD_REQUEST, "A document is named by its source and its path.") from None


def _waiting(queue: ReviewQueue, ids: Sequence[str]) -> list[Item]:
    """Refuses a page that is out of date, so that it overrules nobody."""
    if not ids:
        raise RefusalError(HTTPStatus.BAD_REQUEST, "Tick at least one item.")
    try:
        items = queue.find(ids)
    except SettingsError:
        items = []
    if not items or any(item.action for item in items):
        raise RefusalError(HTTPStatus.CONFLICT, "An item has been decided on, or has changed. Reload the queue.")
    return items


def _decide(queue: ReviewQueue, items: Sequence[Item], action: str, indexer: Indexer, watch: Watcher) -> None:
    ordered = sorted(items, key=lambda item: (item.source_name, item.source))
    for at in range(0, len(ordered), _DECIDED_AT_ONCE):
        watch(Progress("decide", at, len(ordered), at / len(ordered)))
        cases = queue.cases(ordered[at : at + _DECIDED_AT_ONCE])
        indexer.decide([case.accept() if action == Action.ACCEPT else case.reject() for case in cases], REVIEWER)


def _decide_and_apply(
    queue: ReviewQueue, items: Sequence[Item], action: str, indexer: Indexer, watch: Watcher
) -> Summary:
    waiting = {item.id for item in queue.backlog()}  # Someone may have decided while this work waited for its turn.
    _decide(queue, [item for item in items if item.id in waiting], action, indexer, watch)
    return indexer.apply_decisions()


def _applied(visit: Known, **changes: object) -> Response:
    job = visit.site.syncs.perform("review", lambda indexer, _: indexer.apply_decisions(), shared_as="apply")
    return visit.go(job=job.id, **changes)

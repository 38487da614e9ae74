"""The pages for looking around: the overview, the documents, one document, and search."""

import threading
import time
from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query
from fastapi.responses import Response

from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import DocumentError, PassingError
from groundkit_core.metrics.views import Metrics
from groundkit_core.retrieval.search import MAX_QUERY_CHARACTERS, Mode
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.service.inspector.listing import Order, list_documents, source_names
from groundkit_core.service.inspector.overview import Overview, survey
from groundkit_core.service.inspector.spreads import Spreads
from groundkit_core.service.inspector.visits import LARGEST_FORM, ROWS, Acting, Reading, Start, Words
from groundkit_core.service.messages import MAX_RESULTS, DocumentStatus, Search, SearchFilters
from groundkit_core.service.reader import Reader
from groundkit_core.service.refusals import RefusalError
from groundkit_core.service.syncs import Syncs
from groundkit_core.workers.picturing import View

_PICTURE_SIDE = 1600
_REST = 10
"""The overview is kept for this many times the processor time that it took."""

PageNumber = Annotated[int, Query(ge=1, lt=1 << 31)]


class _KeptOverview:
    """However many people watch a run, they leave it the manifest for most of the time."""

    def __init__(self, folder: Folder, syncs: Syncs) -> None:
        self._folder, self._syncs = folder, syncs
        self._lock = threading.Lock()
        self._kept: tuple[Overview, float, str | None] | None = None

    def get(self) -> Overview:
        with self._lock:
            ended = self._syncs.last_ended
            if not (self._kept and time.monotonic() < self._kept[1] and self._kept[2] == ended):
                began, overview = time.thread_time(), survey(self._folder)
                self._kept = overview, time.monotonic() + _REST * (time.thread_time() - began), ended
            return self._kept[0]

    def drop(self) -> None:
        with self._lock:
            self._kept = None


def picture_of(viewer: Viewer, source: str, path: str, view: View) -> Response:
    try:
        picture = viewer.picture(source, path, view, _PICTURE_SIDE)
    except (DocumentError, PassingError):
        raise RefusalError(HTTPStatus.NOT_FOUND, "There is no such picture, or its file has changed.") from None
    return Response(picture.data, media_type=picture.media_type)


def browsing(folder: Folder, reader: Reader, syncs: Syncs, spreads: Spreads, viewer: Viewer) -> APIRouter:
    router, manifest, kept = APIRouter(), Manifest(folder), _KeptOverview(folder, syncs)

    @router.get("/")
    def overview(visit: Reading, start: Start = 0) -> Response:
        return visit.show("home.html", overview=kept.get(), start=start) if visit.sees_all else visit.go("documents")

    @router.post("/alarms", max_body_size=LARGEST_FORM)
    def close_alarms(visit: Acting, source: Words, metric: Words, normal: Annotated[bool, Form()] = False) -> Response:
        metrics = Metrics(folder.path)
        (metrics.accept_alarms if normal else metrics.dismiss_alarms)([source], [metric])
        kept.drop()
        return visit.go("", source=None, metric=None)

    @router.get("/documents")
    def documents(
        visit: Reading,
        status: DocumentStatus | Literal[""] = "",
        source: Words = "",
        containing: Words = "",
        order: Order = "name",
        start: Start = 0,
    ) -> Response:
        listing = list_documents(manifest, visit.access, status, source, containing, order, ROWS, start)
        return visit.show("documents.html", listing=listing, sources=source_names(manifest, visit.access), start=start)

    @router.get("/document")
    def document(
        visit: Reading, source: str, path: str, page: PageNumber = 1, chunk: Words = "", start: Start = 0
    ) -> Response:
        return visit.show("document.html", spread=spreads.open(visit.access, source, path, page, chunk, start))

    @router.get("/picture")
    def picture(visit: Reading, source: str, path: str, page: PageNumber) -> Response:
        spreads.require(visit.access, source, path)
        return picture_of(viewer, source, path, View(page))

    @router.get("/search")
    def search(
        visit: Reading,
        q: Annotated[str, Query(max_length=MAX_QUERY_CHARACTERS)] = "",
        mode: Mode = "hybrid",
        source: Annotated[str, Query(max_length=500)] = "",
        k: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
    ) -> Response:
        asked = Search(query=q, k=k, mode=mode, filters=SearchFilters(sources=[source] if source else []))
        hits, sources = reader.search(visit.access, asked), source_names(manifest, visit.access)
        return visit.show("search.html", hits=hits, sources=sources, k=k, most=MAX_RESULTS)

    return router

"""The HTTP routes. Each takes the caller's access, so none can be reached without a token where there are any."""

from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from groundkit_core.service import messages
from groundkit_core.service.access import Access
from groundkit_core.service.messages import Chunk, DocumentPage, DocumentStatus, Search, Status
from groundkit_core.service.reader import Reader
from groundkit_core.service.refusals import RefusalError
from groundkit_core.service.syncs import Sync, Syncs
from groundkit_core.service.uploads import Upload, Uploads

MAX_SEARCH_BYTES = 1 << 20
_POLL_S = 0.05
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_bearer = HTTPBearer(auto_error=False, description="Needed if the server has any tokens.")


async def _caller(request: Request, token: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> Access:
    access: Access = request.app.state.keyring.access(token and token.credentials)
    request.state.access = access
    return access


Caller = Annotated[Access, Depends(_caller)]


async def _writer(access: Caller) -> Access:
    if not access.write:
        raise RefusalError(HTTPStatus.FORBIDDEN, "This token may only read.")
    return access


Writer = Annotated[Access, Depends(_writer)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the sync to end before answering.")]


@dataclass(frozen=True, slots=True)
class Receipt(Upload):
    """The upload is stored. It can be searched once `sync` has finished."""

    sync: Sync


def reading(reader: Reader) -> APIRouter:
    router = APIRouter(tags=["Read"])

    @router.post("/search", max_body_size=MAX_SEARCH_BYTES)
    def search(access: Caller, search: Search) -> list[Chunk]:
        """The passages that best answer a query, best first, with exact copies collapsed."""
        return reader.search(access, search)

    @router.get("/chunks/{id}")
    def fetch_chunk(access: Caller, id: str, neighbours: messages.Neighbours = 0) -> Chunk:
        """One chunk. Its id lasts as long as its document and its text do."""
        return reader.chunk(access, id, neighbours)

    @router.get("/documents")
    def list_documents(
        access: Caller,
        status: Annotated[list[DocumentStatus], Query(default_factory=list)],
        limit: messages.Limit = 100,
        offset: messages.Offset = 0,
    ) -> DocumentPage:
        """Every file that was found and what became of it, in the order of source and path."""
        return reader.documents(access, status, limit, offset)

    @router.get("/status")
    def status(access: Caller) -> Status:
        """The collection's model, its documents counted by source and status, and its near-duplicates."""
        return reader.status(access)

    return router


def syncing(syncs: Syncs) -> APIRouter:
    router = APIRouter(tags=["Sync"])

    @router.post("/syncs", status_code=HTTPStatus.ACCEPTED)
    async def start_sync(access: Writer, wait: Wait = 0) -> Sync:
        """Bring the collection up to date with all its sources, in the background."""
        if access.is_limited:
            raise RefusalError(HTTPStatus.FORBIDDEN, "A sync covers all labels, and this token is limited to some.")
        return await _awaited(syncs.start(), wait, access)

    @router.get("/syncs/{id}")
    async def fetch_sync(access: Writer, id: str, wait: Wait = 0) -> Sync:
        """How a sync is going, or how it went."""
        return await _awaited(syncs.get(id), wait, access)

    return router


def uploading(uploads: Uploads, syncs: Syncs, max_mb: int) -> APIRouter:
    router = APIRouter(tags=["Uploads"])

    def require_room(size: int) -> None:
        if size > max_mb << 20:
            raise RefusalError(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"An upload may have up to {max_mb} MB (`max_upload_mb`)."
            )

    @router.put(
        "/uploads/{path:path}",
        status_code=HTTPStatus.ACCEPTED,
        openapi_extra={"requestBody": {"required": True, "content": _BINARY}},
    )
    async def add_upload(access: Writer, path: str, request: Request, wait: Wait = 0) -> Receipt:
        """Add or replace a document, and start a sync of the uploads. The body is the file itself, not a form."""
        upload = await run_in_threadpool(uploads.admit, access, path)
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise RefusalError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send the file itself as the body, as curl -T does.")
        require_room(int(request.headers.get("content-length", 0)))
        async with contextmanager_in_threadpool(uploads.receiving(upload)) as file:
            async for piece in request.stream():
                require_room(file.tell() + len(piece))
                await run_in_threadpool(file.write, piece)
        return Receipt(**asdict(upload), sync=await _awaited(syncs.start([upload.source_name]), wait, access))

    @router.delete("/uploads/{path:path}", status_code=HTTPStatus.NO_CONTENT)
    def delete_upload(access: Writer, path: str) -> None:
        """Delete an upload. No search finds it after the answer."""
        uploads.delete(uploads.admit(access, path))

    return router


async def _awaited(sync: Sync, seconds: float, access: Access) -> Sync:
    with anyio.move_on_after(seconds):
        while not sync.is_over:
            await anyio.sleep(_POLL_S)
    return sync.seen_by(access)

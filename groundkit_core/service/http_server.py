"""The HTTP service: its application, and running it."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi_offline import FastAPIOffline
from starlette.requests import ClientDisconnect

from groundkit_core.collection.folder import Folder
from groundkit_core.errors import GroundkitError
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.service import routes
from groundkit_core.service.access import FULL_ACCESS, Keyring
from groundkit_core.service.hosts import HostGuard, Hosts
from groundkit_core.service.inspector.app import create_inspector
from groundkit_core.service.messages import Search
from groundkit_core.service.reader import Reader
from groundkit_core.service.refusals import RefusalError, log
from groundkit_core.service.syncs import Syncs
from groundkit_core.service.uploads import Uploads

_PATIENCE_ON_STOP_S = 3
_OWN_ASSETS_ONLY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


def serve(
    collection: Path | None, address: str, port: int, names: Sequence[str], announce: Callable[[int, bool], None]
) -> None:
    """Run until interrupted. `announce` is told the port, and whether the service is open to callers without tokens."""
    folder = Folder(collection)
    folder.require()
    keyring = Keyring.of(folder.settings({}).tokens)
    hosts = Hosts(address, names, keyring)
    with hosts.listen(port) as listener:
        config = uvicorn.Config(
            create_app(folder, keyring, hosts),
            log_level="warning",
            access_log=False,  # A URL can hold a document's name, or a token put there by mistake.
            ws="none",
            server_header=False,
            headers=[("X-Content-Type-Options", "nosniff"), ("Content-Security-Policy", _OWN_ASSETS_ONLY)],
            timeout_graceful_shutdown=_PATIENCE_ON_STOP_S,
        )
        announce(listener.getsockname()[1], keyring.is_open)
        uvicorn.Server(config).run([listener])


def create_app(folder: Folder, keyring: Keyring, hosts: Hosts) -> FastAPI:
    reader, syncs, viewer = Reader(folder.path), Syncs(folder.path), Viewer(folder.path)
    reader.search(FULL_ACCESS, Search(query="groundkit", mode="keyword"))  # Loads the index, and costs nothing.

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(viewer.close)
        await run_in_threadpool(syncs.stop)

    app = FastAPIOffline(
        title="groundkit",
        summary="Search a collection of documents, and keep it up to date.",
        version=version("groundkit-dagster"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        exception_handlers={
            RefusalError: _refused,
            RequestValidationError: _malformed,
            GroundkitError: _unavailable,
            OSError: _unavailable,
            ClientDisconnect: lambda request, error: Response(status_code=HTTPStatus.BAD_REQUEST),
        },
    )
    app.state.keyring = keyring
    app.add_middleware(HostGuard, hosts=hosts)
    app.include_router(routes.reading(reader))
    app.include_router(routes.syncing(syncs))
    app.include_router(routes.uploading(Uploads(folder), syncs, folder.settings({}).max_upload_mb))
    app.mount("/inspector", create_inspector(folder, keyring, reader, syncs, viewer))
    app.add_route("/", lambda request: RedirectResponse("inspector/"), include_in_schema=False)
    return app


def _refused(request: Request, refusal: RefusalError) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == HTTPStatus.UNAUTHORIZED else None
    return JSONResponse({"detail": str(refusal)}, refusal.status, challenge)


def _malformed(request: Request, error: RequestValidationError) -> Response:
    """As FastAPI's own, but without echoing the input, which can be long or impossible to write as JSON."""
    if isinstance(error.body, bytes):
        advice = "Send the body as JSON, with `Content-Type: application/json`."
        return JSONResponse({"detail": advice}, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
    problems = [{key: problem[key] for key in ("type", "loc", "msg")} for problem in error.errors()]
    return JSONResponse({"detail": problems}, HTTPStatus.UNPROCESSABLE_ENTITY)


def _unavailable(request: Request, error: Exception) -> Response:
    log.error("%s", error)
    return JSONResponse({"detail": request.state.access.explain(error)}, HTTPStatus.SERVICE_UNAVAILABLE)

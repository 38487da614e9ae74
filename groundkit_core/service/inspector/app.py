"""The inspector as an application of its own, whose refusals are pages and whose policy is stricter than the API's."""

import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from groundkit_core.collection.folder import Folder
from groundkit_core.errors import GroundkitError
from groundkit_core.retrieval.viewer import Viewer
from groundkit_core.service.access import Access, Keyring
from groundkit_core.service.inspector import queues
from groundkit_core.service.inspector.browsing import browsing
from groundkit_core.service.inspector.rendering import STATIC, name_of
from groundkit_core.service.inspector.sessions import LIFETIME_S, Sessions
from groundkit_core.service.inspector.spreads import Spreads
from groundkit_core.service.inspector.visits import LARGEST_FORM, Site, Visit
from groundkit_core.service.reader import Reader
from groundkit_core.service.refusals import UNAVAILABLE, RefusalError, log
from groundkit_core.service.syncs import Syncs

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}
_OWN_PAGE = re.compile(r"\./[a-z]*(\?[\w%+=&.~-]*)?")


def create_inspector(folder: Folder, keyring: Keyring, reader: Reader, syncs: Syncs, viewer: Viewer) -> FastAPI:
    app = FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for kind in (HTTPException, RequestValidationError, GroundkitError, OSError):
        app.add_exception_handler(kind, _trouble)
    app.state.site = site = Site(name_of(folder), f"groundkit-{folder.id[:8]}", Sessions(keyring), syncs)
    spreads = Spreads(folder)
    app.middleware("http")(_guard)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.include_router(_signing(site))
    app.include_router(browsing(folder, reader, syncs, spreads, viewer))
    app.include_router(queues.syncing(folder, syncs))
    app.include_router(queues.reviewing(folder, syncs))
    app.include_router(queues.judging(folder, spreads, viewer))
    return app


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Other sites may link here, and nothing more. `HostGuard` has refused every `Origin` but our own."""
    headers = request.headers
    is_embedded = headers.get("sec-fetch-site", "").endswith("-site") and headers.get("sec-fetch-dest") != "document"
    if is_embedded or (request.method not in ("GET", "HEAD") and "origin" not in headers):
        response: Response = PlainTextResponse("Only the inspector's own pages may do that.", HTTPStatus.FORBIDDEN)
    else:
        response = await answer(request)
    response.headers.update(_HEADERS | {"Cache-Control": "no-cache" if "etag" in response.headers else "no-store"})
    return response


def _signing(site: Site) -> APIRouter:
    router = APIRouter()

    @router.post("/sign-in", max_body_size=LARGEST_FORM)
    def sign_in(request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "") -> Response:
        then = then if _OWN_PAGE.fullmatch(then) else "./"
        try:
            session = site.sessions.begin(token.strip())
        except RefusalError as refusal:
            return Visit(request, None).show("sign-in.html", refusal.status, then=then, is_wrong=True)
        response = RedirectResponse(then, HTTPStatus.SEE_OTHER)
        # Without a path, the cookie is for the inspector's folder, wherever a proxy has put it.
        is_secure = request.headers["origin"].startswith("https:")
        response.set_cookie(site.cookie, session, LIFETIME_S, path=None, secure=is_secure, httponly=True)
        return response

    @router.post("/sign-out")
    def sign_out(request: Request) -> Response:
        site.sessions.end(request.cookies.get(site.cookie, ""))
        return RedirectResponse("./", HTTPStatus.SEE_OTHER)

    return router


def _trouble(request: Request, error: Exception) -> Response:
    access: Access | None = getattr(request.state, "access", None)
    visit, status = Visit(request, access), HTTPStatus.SERVICE_UNAVAILABLE
    if isinstance(error, RefusalError):
        status, message = error.status, str(error)
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        status, message = HTTPStatus.UNPROCESSABLE_ENTITY, f"`{problem['loc'][-1]}`: {problem['msg']}."
    elif isinstance(error, HTTPException):
        status, message = HTTPStatus(error.status_code), error.detail
    else:
        log.error("%s", error)
        message = access.explain(error) if access else UNAVAILABLE
    if status is HTTPStatus.UNAUTHORIZED:
        return visit.show("sign-in.html", status, then=visit.link(), is_wrong=False)
    return visit.show("trouble.html", status, heading=status.phrase, message=message)

"""One request to the inspector: who makes it, what they may do, and the page that answers."""

import contextlib
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from fastapi.security.utils import get_authorization_scheme_param

from groundkit_core.service.access import Access
from groundkit_core.service.inspector.rendering import render, url
from groundkit_core.service.inspector.sessions import Sessions
from groundkit_core.service.refusals import RefusalError
from groundkit_core.service.syncs import Sync, Syncs

ROWS = 50
"""In one page of a list."""
LARGEST_FORM = 1 << 20
Start = Annotated[int, Query(ge=0, lt=1 << 31)]
Words = Annotated[str, Query(max_length=4000)]
_NOTICES = ("job", "decided")
"""Parameters that tell one page what has just been done, and are not passed on."""


@dataclass(frozen=True, slots=True)
class Site:
    collection: str
    cookie: str
    """Its name. Browsers do not keep the cookies of two ports apart."""
    sessions: Sessions
    syncs: Syncs


@dataclass(frozen=True, slots=True)
class Visit:
    request: Request
    access: Access | None
    """None until the caller is known."""

    @property
    def site(self) -> Site:
        site: Site = self.request.app.state.site
        return site

    @property
    def page(self) -> str:
        return self.request.url.path.rpartition("/")[2]

    @property
    def sees_all(self) -> bool:
        return self.access is not None and not self.access.is_limited

    @property
    def may_act(self) -> bool:
        return self.sees_all and bool(self.access and self.access.write)

    @property
    def job(self) -> Sync | None:
        """The work that the last action started, unless the server has forgotten it."""
        with contextlib.suppress(RefusalError):
            return self.site.syncs.get(self.given("job")) if self.may_act else None
        return None

    def given(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def link(self, page: str | None = None, /, **changes: object) -> str:
        """This page or another, with this one's filters."""
        kept = {name: value for name, value in self.request.query_params.items() if name not in _NOTICES}
        return url(self.page if page is None else page, **kept | changes)

    def show(self, template: str, status: int = HTTPStatus.OK, /, **values: object) -> Response:
        return HTMLResponse(render(template, visit=self, collection=self.site.collection, rows=ROWS, **values), status)

    def go(self, page: str | None = None, /, **changes: object) -> Response:
        return RedirectResponse(self.link(page, **changes), HTTPStatus.SEE_OTHER)


@dataclass(frozen=True, slots=True)
class Known(Visit):
    access: Access


async def _reader(request: Request) -> Known:
    site = Visit(request, None).site
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    access = site.sessions.access(request.cookies.get(site.cookie, ""), token if scheme.lower() == "bearer" else None)
    request.state.access = access
    return Known(request, access)


Reading = Annotated[Known, Depends(_reader)]


async def _overseer(visit: Reading) -> Known:
    if not visit.sees_all:
        raise RefusalError(HTTPStatus.FORBIDDEN, "This page covers all documents, and your token is limited to some.")
    return visit


Overseeing = Annotated[Known, Depends(_overseer)]


async def _actor(visit: Overseeing) -> Known:
    if not visit.may_act:
        raise RefusalError(HTTPStatus.FORBIDDEN, "Your token may only read.")
    return visit


Acting = Annotated[Known, Depends(_actor)]

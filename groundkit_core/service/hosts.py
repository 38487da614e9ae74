"""Where the service listens, and by which names it may be reached.

A web page can make a browser send requests to loopback, from its own origin or through a name that it has pointed
there. The first shows in `Origin` and the second in `Host`.
"""

import ipaddress
import socket
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from groundkit_core.errors import SettingsError, SetupError
from groundkit_core.service.access import TOKEN_VARIABLE, Keyring


class Hosts:
    """The address to listen on, and further names that clients or a proxy use. Nothing here is looked up."""

    def __init__(self, address: str, names: Sequence[str], keyring: Keyring) -> None:
        self._address = address
        self._names = {address.lower(), *map(_name_in, names)}
        if "" in self._names:
            raise SettingsError("A host is a name or an address, such as search.example.com.")
        self._is_exposed = not all(map(_is_loopback, self._names))
        if self._is_exposed and keyring.is_open:
            raise SettingsError(
                f"Serving beyond loopback needs a token. Set {TOKEN_VARIABLE}, or `tokens` in groundkit.toml."
            )

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._address else socket.AF_INET
        try:
            return socket.create_server((self._address, port), family=family)
        except OSError as error:
            raise SetupError(f"Cannot listen there: {error.strerror}. Choose another --host or --port.") from None

    def objection(self, host: str, origin: str | None) -> str | None:
        """Why a request with these headers is refused, if it is. No page can point an address anywhere else."""
        name = _name_in(host)
        if not (name in self._names or _is_loopback(name) or (self._is_exposed and _address_of(name))):
            return "This server does not go by that Host. `groundkit serve --allow-host NAME` adds a name."
        if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
            return "Pages of other origins may not use this server."
        return None


class HostGuard:
    """Middleware that puts every request to `Hosts`."""

    def __init__(self, app: ASGIApp, hosts: Hosts) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if objection := self._hosts.objection(headers.get("host", ""), headers.get("origin")):
                app = JSONResponse({"detail": objection}, HTTPStatus.FORBIDDEN)
        await app(scope, receive, send)


def _name_in(host: str) -> str:
    """Without its port. Empty unless `host` is a name or an address and nothing more."""
    try:
        url = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return url.hostname or "" if url.netloc == host and "@" not in host else ""


def _address_of(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address_of(name)
    return address.is_loopback if address else name == "localhost"

"""How a browser presents a token: once, in a form, for a random cookie that only the inspector accepts."""

import secrets
import threading
import time
from http import HTTPStatus

from groundkit_core.service.access import Access, Keyring
from groundkit_core.service.refusals import RefusalError

LIFETIME_S = 12 * 3600
_MOST_FOR_A_GRANT = 1000


class Sessions:
    """They end with the server. Each grant has its own room, so one token's holders cannot sign others out."""

    def __init__(self, keyring: Keyring) -> None:
        self.keyring = keyring
        self._ends: dict[Access, dict[str, float]] = {}
        self._lock = threading.Lock()

    def begin(self, token: str) -> str:
        access, session = self.keyring.access(token), secrets.token_urlsafe(32)
        with self._lock:
            ends = self._ends.setdefault(access, {})
            ends[session] = time.time() + LIFETIME_S
            if len(ends) > _MOST_FOR_A_GRANT:
                del ends[next(iter(ends))]
        return session

    def end(self, session: str) -> None:
        with self._lock:
            for ends in self._ends.values():
                ends.pop(session, None)

    def access(self, session: str, token: str | None = None) -> Access:
        """A bearer token, which a proxy may add, outranks a session."""
        if token or self.keyring.is_open:
            return self.keyring.access(token)
        with self._lock:
            for access, ends in self._ends.items():
                if ends.get(session, 0) > time.time():
                    return access
        raise RefusalError(HTTPStatus.UNAUTHORIZED, "Sign in first.")

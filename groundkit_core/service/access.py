"""Who may do what."""

import hashlib
import hmac
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Self

from groundkit_core.errors import SettingsError
from groundkit_core.service.refusals import UNAVAILABLE, RefusalError
from groundkit_core.settings import Token

TOKEN_VARIABLE = "GROUNDKIT_TOKEN"
_SHORTEST_SECRET = 16


@dataclass(frozen=True, slots=True)
class Access:
    write: bool = False
    labels: tuple[str, ...] | None = None
    """When set, only the documents that carry one of these exist for the caller."""

    @property
    def is_limited(self) -> bool:
        return self.labels is not None

    def among(self, labels: Iterable[str]) -> tuple[str, ...]:
        """Those of `labels` that the caller has."""
        return tuple(label for label in labels if self.labels is None or label in self.labels)

    def may_change(self, labels: Sequence[str]) -> bool:
        """A limited caller needs all of a document's labels, or it could change what holders of the others read."""
        return self.write and (not self.is_limited or 0 < len(labels) == len(self.among(labels)))

    def explain(self, problem: object) -> str:
        """What the caller may know of a failure of the collection, whose message can name any document."""
        return UNAVAILABLE if self.is_limited else str(problem)


FULL_ACCESS = Access(write=True)


class Keyring:
    """The service's bearer tokens, of which it keeps only digests. While it has none, anyone has full access."""

    def __init__(self, grants: Sequence[tuple[str, Access]]) -> None:
        secrets = [secret for secret, _ in grants]
        if not all(len(s) >= _SHORTEST_SECRET and all("!" <= character <= "~" for character in s) for s in secrets):
            raise SettingsError(
                f"A token is at least {_SHORTEST_SECRET} ASCII characters without spaces. "
                "`openssl rand -hex 24` makes one."
            )
        if len(set(secrets)) < len(secrets):
            raise SettingsError("Two tokens have the same secret. Give each its own.")
        self._grants = [(_digest(secret), access) for secret, access in grants]

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> Self:
        """Those of the settings, and the variable's."""
        grants = [(token.secret.get_secret_value(), Access(token.write, token.labels)) for token in tokens]
        secret = os.environ.get(TOKEN_VARIABLE)
        # Set but empty is a secret that failed to arrive, and must not leave the service open.
        return cls(grants if secret is None else [*grants, (secret, FULL_ACCESS)])

    @property
    def is_open(self) -> bool:
        return not self._grants

    def access(self, secret: str | None) -> Access:
        """Takes the same time whichever token matches, and however much of one does."""
        if self.is_open:
            return FULL_ACCESS
        offered = _digest(secret or "")
        if matches := [access for digest, access in self._grants if hmac.compare_digest(digest, offered)]:
            return matches[0]
        raise RefusalError(HTTPStatus.UNAUTHORIZED, "Send a valid token, as `Authorization: Bearer TOKEN`.")


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()

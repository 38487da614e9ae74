"""Failures whose messages any caller may see. All others can name paths and documents, and are shown with care."""

import logging
from http import HTTPStatus

from groundkit_core.errors import GroundkitError

log = logging.getLogger("groundkit.service")

UNAVAILABLE = "The collection could not do that. The server's log says why."


class RefusalError(GroundkitError):
    """The request itself is at fault."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status

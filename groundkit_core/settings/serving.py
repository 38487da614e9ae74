"""Who may use the HTTP service."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from groundkit_core.settings.fields import Listed, Patterns, Strict

_SHORTEST_SECRET = 16


def _hard_to_guess(secret: SecretStr) -> SecretStr:
    if len(secret) < _SHORTEST_SECRET:
        raise ValueError(f"use at least {_SHORTEST_SECRET} characters")
    return secret


class Token(Strict):
    """A bearer token of the HTTP service."""

    secret: Annotated[SecretStr, AfterValidator(_hard_to_guess)]
    write: bool = False
    labels: Patterns | None = None


class ServingSettings(Strict):
    tokens: Listed[Token] = Field((), exclude=True, description="Bearer tokens of `groundkit serve`. Never stored.")
    max_upload_mb: int = Field(100, ge=1, description="The largest upload that `groundkit serve` takes.")

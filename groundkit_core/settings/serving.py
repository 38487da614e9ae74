"""Who may use the HTTP service."""

from typing import Annotated

from pydantic import Field, SecretStr

from groundkit_core.settings.fields import Listed, Patterns, Strict


class Token(Strict):
    """A bearer token of the HTTP service."""

    secret: Annotated[SecretStr, Field(min_length=16)]
    write: bool = False
    labels: Patterns | None = None


class ServingSettings(Strict):
    tokens: Listed[Token] = Field((), exclude=True, description="Bearer tokens of `groundkit serve`. Never stored.")
    max_upload_mb: int = Field(100, ge=1, description="The largest upload that `groundkit serve` takes.")

"""Alarms and traces."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from groundkit_core.settings.fields import Share, Strict, Url


def _postable(secret: SecretStr) -> SecretStr:
    """No error quotes the URL, as the parser's own would."""
    text = secret.get_secret_value().strip()
    try:
        url = urlsplit(text)
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username
    except ValueError:
        is_usable = False
    if not (is_usable and text.isascii() and text.isprintable() and " " not in text):
        raise ValueError("use an http or https URL in ASCII, without spaces or a user name")
    return SecretStr(text)


class WatchingSettings(Strict):
    alarm_chance: float = Field(
        0.001, ge=0, le=0.05, description="An alarm needs a change that luck gives less often than this. 0: no alarms."
    )
    alarm_change: Share = Field(0.05, description="The least change in a rate that raises an alarm.")
    alarm_webhook: Annotated[SecretStr, AfterValidator(_postable)] | None = Field(
        None, exclude=True, description="A URL that alarms are posted to, with documents' names. Never stored."
    )
    otlp_endpoint: Url = Field(
        None,
        exclude=True,
        description="An OTLP/HTTP collector for traces and metrics, such as `http://localhost:4318`. Never stored.",
    )

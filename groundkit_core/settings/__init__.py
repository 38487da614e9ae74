"""Every setting, in one validated model, and the layers that fill it."""

from groundkit_core.settings.embedding import DEFAULT_LOCAL_MODEL, OF_THE_MODEL
from groundkit_core.settings.fields import absolute
from groundkit_core.settings.layers import Given, declared_collections, overlay, validate
from groundkit_core.settings.model import Settings
from groundkit_core.settings.parsing import DEFAULT_MAX_CONCURRENT
from groundkit_core.settings.serving import Token
from groundkit_core.settings.sources import Attachment, Source

__all__ = [
    "DEFAULT_LOCAL_MODEL",
    "DEFAULT_MAX_CONCURRENT",
    "OF_THE_MODEL",
    "Attachment",
    "Given",
    "Settings",
    "Source",
    "Token",
    "absolute",
    "declared_collections",
    "overlay",
    "validate",
]

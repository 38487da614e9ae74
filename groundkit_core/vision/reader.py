"""Whose readings the settings ask for. Knowing that loads nothing, so fingerprints can use it."""

from groundkit_core.fingerprint import fingerprint
from groundkit_core.settings import Settings

VERSION = 1
"""Raised by a change to the crops, the prompts or the checks. A reply stays cached under its image and prompt."""


def reader_of(settings: Settings) -> str:
    return fingerprint(VERSION, settings.vision_model)

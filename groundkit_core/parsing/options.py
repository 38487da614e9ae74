"""The settings that parsers see."""

from dataclasses import dataclass, field
from typing import Literal

ModelPages = Literal["off", "flagged", "all"]


@dataclass(frozen=True, slots=True)
class ParseOptions:
    """A plain copy of the parsing settings, which child processes can load without pydantic."""

    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr: bool = True
    ocr_language: str = "en"
    layout_models: ModelPages = "off"
    include_hidden: bool = False

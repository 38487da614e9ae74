"""Where chunks are served from."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from groundkit_core.settings.fields import Strict

Language = Annotated[
    Literal[
        "arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian",
        "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish", "none",
    ],
    BeforeValidator(lambda name: str(name).lower()),
]  # fmt: skip


class SinkSettings(Strict):
    language: Language = Field("english", description="Stemming and stop words of keyword search; `none` for neither.")

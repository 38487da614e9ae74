"""The servers that reviewers can work in. Adding one is a module with `connect`, a URL setting and a line here."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from groundkit_core.errors import SettingsError, SetupError, extra

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from groundkit_core.review.case import Case
    from groundkit_core.review.tools.protocol import Tool
    from groundkit_core.settings import Settings

TOOLS: dict[str, Callable[["Case"], bool]] = {
    "label-studio": lambda case: case.item.gate == 1 and case.view is not None,
    "argilla": lambda case: True,
}
"""What each can show, by the name of its extra. A case goes to the first that is configured and can show it."""


@dataclass(frozen=True, slots=True)
class Server:
    """A tool's name gives those of its module, its setting and its key's variable."""

    name: str

    @property
    def title(self) -> str:
        return self.name.replace("-", " ").title()

    @property
    def setting(self) -> str:
        return f"{self._word}_url"

    @property
    def variable(self) -> str:
        return f"{self._word.upper()}_API_KEY"

    def connect(self, settings: "Settings", collection_id: str) -> "AbstractContextManager[Tool]":
        if self.name not in TOOLS:
            raise SettingsError(f"There is no review tool `{self.name}`. Use {' or '.join(TOOLS)}.")
        if not (url := getattr(settings, self.setting)):
            raise SettingsError(f"{self.title} is not configured. Set `{self.setting}` in groundkit.toml.")
        key = os.environ.get(self.variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise SetupError(f"Set {self.variable} to the API key of your account at {url}.")
        with extra(self.name):
            module = importlib.import_module(f"{__name__}.{self._word}")
        connection: AbstractContextManager[Tool] = module.connect(
            url.rstrip("/"), key, f"groundkit-{collection_id[:12]}", settings
        )
        return connection

    @property
    def _word(self) -> str:
        return self.name.replace("-", "_")


def configured(settings: "Settings") -> list[str]:
    return [name for name in TOOLS if getattr(settings, Server(name).setting)]


def route(case: "Case", settings: "Settings") -> str | None:
    return next((name for name in configured(settings) if TOOLS[name](case)), None)

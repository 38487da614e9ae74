"""The context header, which lets a chunk be understood alone."""

from groundkit_core.chunking.budget import Budget
from groundkit_core.parsing.document import ParsedDocument

_SHARE_OF_LIMIT = 0.3
_MONTH = len("2025-11")


class Headers:
    """Makes `[Source: TITLE (2025-11)] [Section: A > B]` for each section, within a fixed share of the limit."""

    def __init__(self, document: ParsedDocument, budget: Budget) -> None:
        self._budget = budget
        self._room = int((budget.limit - budget.overhead) * _SHARE_OF_LIMIT)
        self._title = " ".join((document.title or "Untitled").split())
        date = document.date[:_MONTH] if document.date else "n.d."
        self._source = f"[Source: {budget.shorten(self._title, self._room * 2 // 5)} ({date})]"
        self._texts: dict[tuple[str, ...], str] = {}
        self._rooms: dict[tuple[str, ...], int] = {}

    def text(self, section: tuple[str, ...]) -> str:
        self.room(section)
        return self._texts[section]

    def room(self, section: tuple[str, ...]) -> int:
        """The tokens left for text under this section's header and the newline after it."""
        if (room := self._rooms.get(section)) is None:
            self._texts[section], size = self._fit([n for n in section if n.casefold() != self._title.casefold()])
            room = self._rooms[section] = self._budget.limit - self._budget.overhead - size - 1
        return room

    def _fit(self, names: list[str]) -> tuple[str, int]:
        """Shorten long names first, then drop the outer ones: the nearest heading says the most."""
        header, size = self._measure(names)
        if size > self._room:
            names = [self._budget.shorten(name, self._room // 4) for name in names]
            while (measured := self._measure(names))[1] > self._room and names:
                del names[0]
            header, size = measured
        return header, size

    def _measure(self, names: list[str]) -> tuple[str, int]:
        header = f"{self._source} [Section: {' > '.join(names)}]" if names else self._source
        return header, self._budget.size(header)

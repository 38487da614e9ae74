"""What stays out of a document on purpose, counted so that its record can say so."""

from collections import Counter

from groundkit_core.phrasing import counted


class Omissions:
    """Kinds are singular nouns that take a plain `s`, such as `hidden sheet`."""

    def __init__(self, include_hidden: bool) -> None:
        self.include_hidden = include_hidden
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, kind: str, count: int = 1, outcome: str = "left out") -> None:
        self._counts[kind, outcome] += count

    def hides(self, kind: str, count: int = 1) -> bool:
        """Whether hidden content stays out. If it does, it is counted."""
        if not self.include_hidden:
            self.add(f"hidden {kind}", count)
        return not self.include_hidden

    def notes(self) -> tuple[str, ...]:
        return tuple(note for (kind, outcome), count in self._counts.items() for note in noted(count, kind, outcome))


def noted(count: int, kind: str, outcome: str = "left out") -> tuple[str, ...]:
    """A note such as `2 includes not followed`, or none if there is nothing to count."""
    return (f"{counted(count, kind)} {outcome}",) if count else ()

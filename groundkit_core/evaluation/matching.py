"""Comparing a question's evidence with documents, the way a person who copied it out would expect."""

import bisect
import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from groundkit_core.gates.quotes import letters
from groundkit_core.retrieval.catalog import DocumentRecord

ENOUGH_LETTERS = 60
"""A chunk that holds only part of a quote counts if it has half of it, or this much: about a dozen words."""


class RunningText:
    """A document's chunks read one after another, so that a quote is found wherever the boundaries fall."""

    def __init__(self, texts: Sequence[str], tables: Sequence[bool]) -> None:
        self._whole = [letters(text) for text in texts]
        fresh = [
            letters(_without_repeats(texts[at], texts[at - 1])) if at and tables[at] and tables[at - 1] else whole
            for at, whole in enumerate(self._whole)
        ]
        self._text = "".join(fresh)
        self._edges = [0, *itertools.accumulate(map(len, fresh))]

    def holders(self, quote: str) -> set[int]:
        """The positions of the chunks that hold `quote`, given as its letters, or enough of it."""
        found = {at for at, whole in enumerate(self._whole) if quote in whole}
        start = self._text.find(quote)
        while start >= 0:
            end, edges = start + len(quote), self._edges
            touched = range(bisect.bisect_right(edges, start) - 1, bisect.bisect_left(edges, end))
            shares = {at: min(end, edges[at + 1]) - max(start, edges[at]) for at in touched}
            enough = min(ENOUGH_LETTERS, max(shares.values()))
            found |= {at for at, share in shares.items() if share >= enough}
            start = self._text.find(quote, start + 1)
        return found


def _without_repeats(text: str, previous: str) -> str:
    """Each piece of a split table opens with the caption and header row again."""
    return "\n".join(itertools.dropwhile(set(previous.splitlines()).__contains__, text.splitlines()))


class Names:
    """Finds documents by their paths, or the ends of those, in any letter case and with either kind of slash."""

    def __init__(self, records: Iterable[DocumentRecord]) -> None:
        self._by_file: dict[str, list[DocumentRecord]] = defaultdict(list)
        for record in records:
            self._by_file[_comparable(record.source).rpartition("/")[2]].append(record)

    def documents(self, source: str) -> list[DocumentRecord]:
        """A whole path means that document alone. An end means all that share it, and may reach the source's name."""
        wanted = _comparable(source.strip())
        candidates = self._by_file.get(wanted.rpartition("/")[2], [])
        return (
            [record for record in candidates if record.source == source]
            or [record for record in candidates if _comparable(record.source) == wanted]
            or [r for r in candidates if _comparable(f"/{r.source_name}/{r.source}").endswith(f"/{wanted}")]
        )


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/").removeprefix("./")

"""A chunk, as the content alone determines it. Its document's path is attached at publishing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from groundkit_core.fingerprint import fingerprint


@dataclass(frozen=True, slots=True)
class Region:
    """Where on a page some of a chunk's text stands."""

    page: int
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    header: str
    section: tuple[str, ...]
    pages: tuple[int, ...]
    tokens: int
    """Of the enriched text, by the embedding model's own tokenizer."""
    boxes: tuple[Region, ...] = ()
    kinds: tuple[str, ...] = ()
    """The labels of the elements that it draws on."""
    tier: str | None = None
    """What read its least certain page."""
    confidence: float | None = None
    """That page's score."""
    generated: bool = False
    """Whether a model wrote any of the text."""
    repeated: int = 0
    """How many characters at the start of `text` repeat a table's caption and header row."""

    @property
    def enriched(self) -> str:
        """Exactly what is embedded."""
        return enrich(self.header, self.text)


def enrich(header: str, text: str) -> str:
    return f"{header}\n{text}"


def chunk_ids(source: str, path: str, texts: Iterable[str]) -> Iterator[str]:
    """An id for each text of a document, which stays the same when other parts of the document change."""
    seen: Counter[str] = Counter()
    for text in texts:
        seen[text] += 1
        yield fingerprint(source, path, text, seen[text])

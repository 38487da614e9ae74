"""A chunk as users get it, with the document that it belongs to."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import msgspec

from groundkit_core.chunking.chunk import Region


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    source: str
    """The document's path within its source."""
    text: str
    header: str
    section: tuple[str, ...]
    pages: tuple[int, ...]
    tokens: int
    source_name: str
    ordinal: int
    """Its place among the document's chunks, from 0."""
    title: str | None
    date: str | None
    boxes: tuple[Region, ...]
    kinds: tuple[str, ...]
    tier: str | None
    confidence: float | None
    generated: bool
    metadata: dict[str, str]
    labels: tuple[str, ...]

    @property
    def citation(self) -> str:
        """Such as `report.pdf, Results > Europe, pp. 3-4`."""
        pages = self.pages
        where = "" if not pages else f"p. {pages[0]}" if len(pages) == 1 else f"pp. {pages[0]}-{pages[-1]}"
        return ", ".join(filter(None, (self.source, " > ".join(self.section), where)))


@dataclass(frozen=True, slots=True)
class Copy:
    """Another place that holds exactly the same text."""

    id: str
    source: str
    source_name: str
    pages: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Hit(Passage):
    score: float
    """Higher is better. Scores compare only within one search."""
    copies: tuple[Copy, ...]
    before: tuple[Passage, ...]
    after: tuple[Passage, ...]


COLUMNS = [field.name for field in fields(Passage)]


def passage_of(row: Mapping[str, Any]) -> Passage:
    """From a row of the index or of the served chunks, where metadata is JSON text."""
    return msgspec.convert({**row, "metadata": json.loads(row["metadata"])}, Passage)


def hit_of(row: Mapping[str, Any], **found: object) -> Hit:
    return msgspec.convert({**row, "metadata": json.loads(row["metadata"]), **found}, Hit, from_attributes=True)

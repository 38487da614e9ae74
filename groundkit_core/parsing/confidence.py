"""Docling's confidence report, with None where Docling has NaN."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import fsum

UNSURE = 0.6
"""A layout or a table that scores less is flagged, for a later tier to read again."""
_LOW, _WORST_PAGES = 0.05, 0.1
"""Docling's quantiles: of a page's scores for its low score, and of the pages' parse scores for the document's."""


class Grade(StrEnum):
    """Docling's grades, with its thresholds."""

    POOR = "poor"
    FAIR = "fair"
    GOOD = "good"
    EXCELLENT = "excellent"
    UNSPECIFIED = "unspecified"

    @classmethod
    def of(cls, score: float | None) -> "Grade":
        if score is None:
            return cls.UNSPECIFIED
        ceilings = ((0.5, cls.POOR), (0.8, cls.FAIR), (0.9, cls.GOOD))
        return next((grade for ceiling, grade in ceilings if score < ceiling), cls.EXCELLENT)


@dataclass(frozen=True, slots=True)
class Confidence:
    """The report of a page or of a document, under Docling's names and by its definitions."""

    parse_score: float | None
    layout_score: float | None
    table_score: float | None
    ocr_score: float | None
    mean_score: float | None
    low_score: float | None
    mean_grade: Grade
    low_grade: Grade

    @classmethod
    def of_page(cls, parse: float | None, layout: float | None, table: float | None, ocr: float | None) -> "Confidence":
        scores = parse, layout, table, ocr
        middle, low = mean(scores), _quantile(scores, _LOW)
        return cls(*scores, middle, low, Grade.of(middle), Grade.of(low))

    @classmethod
    def of_document(cls, pages: Sequence["Confidence"]) -> "Confidence":
        middle, low = mean(page.mean_score for page in pages), mean(page.low_score for page in pages)
        return cls(
            _quantile((page.parse_score for page in pages), _WORST_PAGES),
            mean(page.layout_score for page in pages),
            mean(page.table_score for page in pages),
            mean(page.ocr_score for page in pages),
            middle,
            low,
            Grade.of(middle),
            Grade.of(low),
        )


def doubts(layout_score: float | None, table_score: float | None) -> tuple[str, ...]:
    """The flags that these scores earn a page."""
    scores = {"has a layout that is uncertain": layout_score, "has a table whose structure is uncertain": table_score}
    return tuple(flag for flag, score in scores.items() if score is not None and score < UNSURE)


def mean(scores: Iterable[float | None]) -> float | None:
    """Of the scores that apply."""
    known = [score for score in scores if score is not None]
    return fsum(known) / len(known) if known else None


def _quantile(scores: Iterable[float | None], share: float) -> float | None:
    known = sorted(score for score in scores if score is not None)
    if not known:
        return None
    below, part = divmod(share * (len(known) - 1), 1)
    lower, upper = known[int(below)], known[int(below) + (part > 0)]
    return lower + part * (upper - lower)

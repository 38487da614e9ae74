"""The quality gate: a page that was read too poorly is held, and never reaches the chunker."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundkit_core.parsing.document import Page

VERSION = 1
"""Of everything in this package that decides which text is chunked."""
_PAGES_NAMED = 5


class Outcome(StrEnum):
    PASSED = "passed"
    PARTIAL = "partial"
    HELD = "held"


@dataclass(frozen=True, slots=True)
class Verdict:
    """The gate's answer for one document."""

    outcome: Outcome
    held: tuple[Page, ...] = ()
    """Those that score too low, and that nobody has decided on."""
    reason: str | None = None
    rejected: tuple[Page, ...] = ()

    @property
    def kept_out(self) -> set[int | None]:
        return {page.number for page in (*self.held, *self.rejected)}


def judge(
    pages: Sequence[Page],
    hold_below: float,
    accepted: Collection[int | None] = (),
    rejected: Collection[int | None] = (),
) -> Verdict:
    """Hold each page that scores under `hold_below`, unless a reviewer has decided on it.

    A page without a score, such as a blank one, decides nothing.
    """
    refused = tuple(page for page in pages if page.number in rejected)
    scored = [page for page in pages if page.score is not None and page.number not in rejected]
    poor = tuple(page for page in scored if (page.score or 0) < hold_below and page.number not in accepted)
    if not (poor or refused):
        return Verdict(Outcome.PASSED)
    reasons = [f"confidence under {hold_below:g}: {_listed([explain(page) for page in poor])}"] if poor else []
    reasons += [f"rejected in review: {_listed([_name(page) for page in refused])}"] if refused else []
    return Verdict(Outcome.HELD if len(poor) == len(scored) else Outcome.PARTIAL, poor, "; ".join(reasons), refused)


def explain(page: Page) -> str:
    return f"{_name(page)} scores {page.score:.2f}" + (f" ({', '.join(page.flags)})" if page.flags else "")


def _name(page: Page) -> str:
    return "the text" if page.number is None else f"page {page.number}"


def _listed(phrases: list[str]) -> str:
    more = len(phrases) - _PAGES_NAMED
    return "; ".join(phrases[:_PAGES_NAMED] + [f"and {more} more pages"] * (more > 0))

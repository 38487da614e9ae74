"""The quality gate: a page that was read too poorly is held, and never reaches the chunker."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from groundkit_core.parsing.document import Page, ParsedDocument

VERSION = 1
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
    reason: str | None = None


def judge(pages: Sequence[Page], hold_below: float) -> Verdict:
    """Hold each page that scores under `hold_below`. A page without a score, such as a blank one, decides nothing."""
    scored = [(page, score) for page in pages if (score := page.score) is not None]
    poor = [(page, score) for page, score in scored if score < hold_below]
    if not poor:
        return Verdict(Outcome.PASSED)
    reasons = [_explain(page, score) for page, score in poor[:_PAGES_NAMED]]
    if len(poor) > _PAGES_NAMED:
        reasons.append(f"and {len(poor) - _PAGES_NAMED} more pages")
    outcome = Outcome.HELD if len(poor) == len(scored) else Outcome.PARTIAL
    return Verdict(outcome, tuple(page for page, _ in poor), f"confidence under {hold_below:g}: {'; '.join(reasons)}")


def admitted(document: ParsedDocument, verdict: Verdict) -> ParsedDocument:
    """The document without what the verdict holds back."""
    if verdict.outcome is Outcome.PASSED:
        return document
    held = {page.number for page in verdict.held}
    kept = () if verdict.outcome is Outcome.HELD else tuple(e for e in document.elements if e.page not in held)
    return dataclasses.replace(document, elements=kept)


def _explain(page: Page, score: float) -> str:
    subject = "the text" if page.number is None else f"page {page.number}"
    return f"{subject} scores {score:.2f}" + (f" ({', '.join(page.flags)})" if page.flags else "")

"""Taking a parsed document through the gate: vision's readings and reviewers' decisions go in, held pages go out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from groundkit_core.gates.amendments import Action, Amendments, Decision, Kind, Reading, words_of
from groundkit_core.gates.marks import Place, marks_of
from groundkit_core.gates.quality import Outcome, Verdict, judge
from groundkit_core.parsing.document import HEADINGS, Element, Page, ParsedDocument, Tier
from groundkit_core.parsing.legibility import text_score
from groundkit_core.parsing.metadata import complete, first_line

_UNAMENDED = Amendments()
_TITLE_START = 40


@dataclass(frozen=True, slots=True)
class Admission:
    whole: ParsedDocument
    """As amended, with the pages that are kept out."""
    admitted: ParsedDocument
    verdict: Verdict
    failed: tuple[Reading, ...] = ()
    """Readings that did not pass their checks, on what nobody has decided yet."""
    left_out: int = 0
    """Tables and figures that reviewers rejected."""


def admit(
    document: ParsedDocument, hold_below: float, digest: str = "", amendments: Amendments = _UNAMENDED
) -> Admission:
    """A decision outranks a reading, and one on a page outranks those on its tables and figures."""
    decisions = _placed(document, digest, amendments.decisions) if amendments.decisions else {}
    readings = [reading for reading in amendments.readings if (reading.kind, reading.place) not in decisions]
    new: dict[Place, tuple[Element, ...]] = {
        (reading.kind, reading.place): reading.elements for reading in readings if reading.elements
    }
    new |= {place: decision.elements for place, decision in decisions.items() if _changes_text(place, decision)}
    pages = {
        action: [at for (kind, at), d in decisions.items() if kind is Kind.PAGE and d.action is action]
        for action in Action
    }
    whole = _amended(document, new, corrected=pages[Action.CORRECT]) if new else document
    verdict = judge(whole.pages, hold_below, pages[Action.ACCEPT], pages[Action.REJECT])
    admitted, kept_out = whole, verdict.kept_out
    if verdict.outcome is not Outcome.PASSED:
        kept = () if verdict.outcome is Outcome.HELD else [e for e in whole.elements if e.page not in kept_out]
        admitted = replace(whole, elements=tuple(kept))
    if admitted is not document:
        admitted = _with_sound_title(admitted, document)
    admitted = _without_struck_title(admitted, amendments.decisions)
    failed = tuple(reading for reading in readings if reading.problem)
    left_out = sum(kind is not Kind.PAGE and d.action is Action.REJECT for (kind, _), d in decisions.items())
    return Admission(whole, admitted, verdict, failed, left_out)


def _changes_text(place: Place, decision: Decision) -> bool:
    return decision.action is Action.CORRECT or (decision.action is Action.REJECT and place[0] is not Kind.PAGE)


def _placed(document: ParsedDocument, digest: str, decisions: Sequence[Decision]) -> dict[Place, Decision]:
    """Where each decision's content is now. The latest on a place stands."""
    places = {(place[0], mark): place for place, mark in marks_of(document, digest).items()}
    placed: dict[Place, Decision] = {}
    for decision in decisions:
        subject = decision.subject
        place = places.get((subject.kind, subject.mark))
        # Another parser may read the page differently. Only an acceptance vouched for the old reading.
        if subject.kind is Kind.PAGE and subject.digest == digest and decision.action is not Action.ACCEPT:
            place = Kind.PAGE, subject.page
        if place:
            placed[place] = decision
    return placed


def _amended(
    document: ParsedDocument, new: dict[Place, tuple[Element, ...]], corrected: Sequence[int | None]
) -> ParsedDocument:
    rewritten = {at: elements for (kind, at), elements in new.items() if kind is Kind.PAGE}
    single = {at: elements for (kind, at), elements in new.items() if kind is not Kind.PAGE}
    elements: list[Element] = []
    for index, old in enumerate(document.elements):
        if old.page in rewritten:
            continue
        if old.continues and (old.page or 0) - 1 in rewritten:
            old = replace(old, continues=False)
        elements += [replace(e, page=old.page, box=old.box) for e in single[index]] if index in single else [old]
    if rewritten:
        elements += [replace(element, page=at) for at, written in rewritten.items() for element in written]
        elements.sort(key=lambda element: element.page or 0)
    pages = tuple(
        _rescored(page, rewritten[page.number], page.number in corrected) if page.number in rewritten else page
        for page in document.pages
    )
    return replace(document, elements=tuple(elements), pages=pages)


def _rescored(page: Page, elements: Sequence[Element], by_a_person: bool) -> Page:
    score = 1.0 if by_a_person else text_score(" ".join(map(words_of, elements)))
    return Page(page.number, Tier.REVIEW if by_a_person else Tier.VISION, score, width=page.width, height=page.height)


def _with_sound_title(admitted: ParsedDocument, parsed: ParsedDocument) -> ParsedDocument:
    """The title heads every chunk, so it may not come from text that was held or replaced."""

    start = _start(parsed.title)
    before, after = (any(start in _squeezed(words_of(e)) for e in each.elements) for each in (parsed, admitted))
    return admitted if start and (after or not before) else complete(replace(admitted, title=None))


def _without_struck_title(document: ParsedDocument, decisions: Sequence[Decision]) -> ParsedDocument:
    """Nor may a first line stand in for the title once a reviewer has taken it out of its chunk."""
    edits = [d for d in decisions if d.subject.kind is Kind.CHUNK and d.action is not Action.ACCEPT]

    def is_struck(line: str | None) -> bool:
        start = _start(line)
        return bool(start) and any(start in _squeezed(d.subject.text) and start not in _squeezed(d.text) for d in edits)

    if not is_struck(document.title) or any(
        e.label in HEADINGS and _start(e.text) == _start(document.title) for e in document.elements
    ):
        return document
    rest = tuple(element for element in document.elements if not is_struck(first_line(element)))
    return replace(document, title=complete(replace(document, title=None, elements=rest)).title)


def _start(line: str | None) -> str:
    return _squeezed(line or "")[:_TITLE_START]


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text))

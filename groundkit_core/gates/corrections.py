"""Applying reviewers' decisions on chunks.

A decision is on a text. When an edit or another chunk size has cut that text differently, it is carried over sentence
by sentence and row by row, so that what was rejected does not come back.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from groundkit_core.chunking.budget import NO_ROOM, Budget, EmbeddingTooLong
from groundkit_core.chunking.chunk import Chunk, enrich
from groundkit_core.errors import SettingsError
from groundkit_core.gates.amendments import Action, Decision, Kind
from groundkit_core.parsing.document import Tier

_BETWEEN = re.compile(r"(\s*\n\s*|(?<=[.!?])\s+|(?<=[。！？]))")
_TELLING = 25
"""Characters. Less text than this could stand anywhere, so it counts only in a chunk beside one with more."""


def corrected(chunks: Sequence[Chunk], decisions: Sequence[Decision], budget: Budget) -> tuple[tuple[Chunk, ...], int]:
    """The chunks after the decisions, each within the budget, and how many of them lost text to a rejection."""
    rejected = 0
    for decision in decisions:
        if decision.subject.kind is not Kind.CHUNK or decision.action is Action.ACCEPT:
            continue
        if any(chunk.text == decision.subject.text for chunk in chunks):
            texts = [decision.text if chunk.text == decision.subject.text else chunk.text for chunk in chunks]
        else:
            texts = _carried_over(chunks, decision)
        pairs = list(zip(chunks, texts, strict=True))
        rejected += sum(chunk.text != text for chunk, text in pairs) * (decision.action is Action.REJECT)
        chunks = [new for chunk, text in pairs for new in _rewritten(chunk, text, decision.action, budget)]
    return tuple(chunks), rejected


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _BETWEEN.split(text)[::2] if sentence]


def _carried_over(chunks: Sequence[Chunk], decision: Decision) -> list[str]:
    subject = decision.subject
    own, bodies = set(_sentences(subject.text[subject.repeated :])), [_sentences(c.text[c.repeated :]) for c in chunks]
    shares = [sum(map(len, own.intersection(body))) for body in bodies]
    anchors = {
        at for at, share in enumerate(shares) if share >= _TELLING * (1 if chunks[at].section == subject.section else 4)
    }
    reached = anchors | {at + step for at in anchors for step in (-1, 1) if 0 <= at + step < len(chunks)}
    edits = _edits(decision, present={sentence for at in reached for sentence in bodies[at]})
    return [_edited(chunk, edits) if at in reached else chunk.text for at, chunk in enumerate(chunks)]


def _edits(decision: Decision, present: set[str]) -> dict[str, str]:
    """What becomes of each sentence or row. Where the author has changed one since, the author's text stands."""
    from difflib import SequenceMatcher

    subject = decision.subject
    if decision.action is Action.REJECT:
        return dict.fromkeys(_sentences(subject.text[subject.repeated :]), "")
    old, new, joint = _sentences(subject.text), _sentences(decision.text), "\n" if "\n" in decision.text else " "
    edits: dict[str, str] = {}
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        written = new[new_start:new_end]
        if change == "insert" and not present.issuperset(written):
            beside = old[max(start - 1, 0)]
            edits[beside] = joint.join([beside, *written] if start else [*written, beside])
        elif change in ("replace", "delete") and present.issuperset(old[start:end]):
            edits |= dict.fromkeys(old[start:end], "") | {old[start]: joint.join(written)}
    return edits


def _edited(chunk: Chunk, edits: dict[str, str]) -> str:
    parts = _BETWEEN.split(chunk.text[chunk.repeated :])
    if edits.keys().isdisjoint(parts[::2]):
        return chunk.text
    pairs = zip(parts[::2], [*parts[1::2], ""], strict=True)
    body = "".join(new + gap for old, gap in pairs if (new := edits.get(old, old))).strip()
    return body and chunk.text[: chunk.repeated] + body


def _rewritten(chunk: Chunk, text: str, action: Action, budget: Budget) -> Iterator[Chunk]:
    if text == chunk.text:
        yield chunk
        return
    if action is Action.CORRECT:
        chunk = replace(chunk, tier=Tier.REVIEW.value, confidence=1.0)
    for part, tokens in _fitting(text.strip(), chunk.header, budget):
        repeated = chunk.repeated if part.startswith(chunk.text[: chunk.repeated]) else 0
        yield replace(chunk, text=part, tokens=tokens, repeated=repeated)


def _fitting(text: str, header: str, budget: Budget) -> Iterator[tuple[str, int]]:
    """A correction that has outgrown its chunk is split, between sentences where it has several."""
    if not text:
        return
    try:
        tokens = budget.validate(enrich(header, text))
    except EmbeddingTooLong:
        if len(text) == 1:
            raise SettingsError(NO_ROOM) from None
        gaps = [match.start() for match in _BETWEEN.finditer(text) if 0 < match.start() < len(text)]
        gaps = gaps or [match.start() for match in re.finditer(r"\s", text)] or [len(text) // 2]
        at = min(gaps, key=lambda gap: abs(2 * gap - len(text)))
        yield from _fitting(text[:at].strip(), header, budget)
        yield from _fitting(text[at:].strip(), header, budget)
    else:
        yield text, tokens

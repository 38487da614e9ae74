"""The third review gate: missed questions go to the queue, and decisions on them shape later evaluations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from groundkit_core.collection.manifest import AMONG, Manifest
from groundkit_core.evaluation.questions import Question
from groundkit_core.gates.amendments import Action, Decision

HITS_KEPT = 5


@dataclass(frozen=True, slots=True)
class Miss:
    lost_at: str
    reason: str
    hits: Sequence[str]


def as_reviewed(manifest: Manifest, questions: Sequence[Question]) -> list[tuple[Question, Question]]:
    """Each question as given and as it is to be asked: with a reviewer's quote, or not at all if it was rejected."""
    with manifest.transaction() as transaction:
        rows = transaction.rows("SELECT mark, details FROM standing_decisions WHERE kind = 'question'")
    decisions = {mark: msgspec.json.decode(details, type=Decision) for mark, details in rows}
    pairs = []
    for question in questions:
        decision = decisions.get(_id(question))
        if decision and decision.action is Action.CORRECT:
            pairs.append((question, question.answered_by(decision.text)))
        elif not (decision and decision.action is Action.REJECT):
            pairs.append((question, question))
    return pairs


def note_misses(manifest: Manifest, asked: Collection[Question], missed: Mapping[Question, Miss]) -> None:
    rows = [
        {"id": _id(question), "question": msgspec.json.encode(question).decode(), "path": question.source}
        | msgspec.to_builtins(miss)
        for question, miss in missed.items()
    ]
    with manifest.transaction() as transaction:
        transaction.rows(f"DELETE FROM misses WHERE id IN {AMONG}", list(map(_id, asked)))
        transaction.insert("misses", rows)


def _id(question: Question) -> str:
    return question.key[:10]

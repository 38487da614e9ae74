"""The evaluations that a collection has had, and how a new one differs from the last."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from groundkit_core.collection.manifest import Manifest, utc_now
from groundkit_core.evaluation.questions import Question
from groundkit_core.fingerprint import fingerprint


@dataclass(frozen=True, slots=True)
class Scores:
    mode: str
    k: int
    recall: float
    """The share of questions whose evidence is among the first `k` results."""
    mrr: float
    """The mean of 1 / rank of the first result that holds the evidence, where a miss counts 0."""


@dataclass(frozen=True, slots=True)
class Previous(Scores):
    """The last evaluation of the same questions with the same `k`."""

    finished: datetime
    newly_missed: tuple[Question, ...]
    newly_found: tuple[Question, ...]


def record(manifest: Manifest, scores: Scores, found: Mapping[Question, bool]) -> Previous | None:
    """Store an evaluation and return the one before it. The order of the questions does not matter."""
    keys = {question: question.key for question in found}
    series = fingerprint(sorted(keys.values()), scores.k)
    result = msgspec.to_builtins(scores) | {"found": [keys[question] for question in found if found[question]]}
    with manifest.transaction() as transaction:
        earlier = transaction.rows(
            "SELECT finished, result FROM evaluations WHERE questions = ? ORDER BY rowid DESC LIMIT 1", series
        )
        transaction.insert("evaluations", [{"finished": utc_now(), "questions": series, "result": result}])
    if not earlier:
        return None
    last = msgspec.json.decode(earlier[0][1])
    found_then = set(last.pop("found"))
    return Previous(
        **last,
        finished=earlier[0][0].replace(tzinfo=UTC),
        newly_missed=tuple(question for question in found if not found[question] and keys[question] in found_then),
        newly_found=tuple(question for question in found if found[question] and keys[question] not in found_then),
    )

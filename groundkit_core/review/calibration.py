"""Proposing `hold_below` from what reviewers made of pages and chunks with known scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundkit_core.gates.amendments import Action, Decision, Kind
from groundkit_core.gates.findings import Cause
from groundkit_core.review.feedback import similarity, truth_of
from groundkit_core.settings import Settings

FEWEST_DECISIONS = 10
MISS_WEIGHT = 3.0
"""A wrong page that is served misleads, while a sound one that is held only waits for a look."""
_SLIGHT = 0.95
"""A correction that keeps this much of the text found it sound."""
_STEPS = [step / 20 for step in range(21)]


@dataclass(frozen=True, slots=True)
class Threshold:
    hold_below: float
    sound_held: int
    wrong_passed: int


@dataclass(frozen=True, slots=True)
class Calibration:
    source: str | None
    """None for all sources together."""
    sound: int
    wrong: int
    current: Threshold
    proposed: Threshold | None
    """None with too few decisions, or with none of one kind."""
    thresholds: tuple[Threshold, ...]
    """Each that makes other errors than the one before it."""


def calibrate(decisions: Sequence[Decision], settings: Settings, miss_weight: float = MISS_WEIGHT) -> list[Calibration]:
    """For all sources and, if there are several, for each. What a model wrote says nothing of the parser's score."""
    labelled = [
        (d.subject.source_name, d.subject.score, _is_sound(d))
        for d in decisions
        if d.subject.kind in (Kind.PAGE, Kind.CHUNK)
        and d.subject.score is not None
        and d.subject.cause != Cause.GENERATED
    ]
    names = sorted({name for name, *_ in labelled})
    groups: list[str | None] = [None, *names] if len(names) > 1 else [*names]
    return [
        _calibration(
            group,
            [(score, is_sound) for name, score, is_sound in labelled if group in (None, name)],
            settings.hold_below_in(group or ""),
            miss_weight,
        )
        for group in groups
    ]


def _is_sound(decision: Decision) -> bool:
    return decision.action is not Action.REJECT and similarity(decision.subject.text, truth_of(decision)) >= _SLIGHT


def _calibration(
    source: str | None, labels: list[tuple[float, bool]], current: float, miss_weight: float
) -> Calibration:
    def errors(limit: float) -> Threshold:
        held = sum(is_sound and score < limit for score, is_sound in labels)
        return Threshold(limit, held, sum(not is_sound and score >= limit for score, is_sound in labels))

    def cost(threshold: Threshold) -> tuple[float, float]:
        return threshold.sound_held + miss_weight * threshold.wrong_passed, abs(threshold.hold_below - current)

    thresholds = [errors(limit) for limit in sorted({*_STEPS, current})]
    sound = sum(is_sound for _, is_sound in labels)
    proposed = min(thresholds, key=cost) if len(labels) >= FEWEST_DECISIONS and 0 < sound < len(labels) else None
    shown = [
        threshold
        for before, threshold in zip([None, *thresholds], thresholds, strict=False)
        if before is None
        or (before.sound_held, before.wrong_passed) != (threshold.sound_held, threshold.wrong_passed)
        or threshold in (proposed, errors(current))
    ]
    return Calibration(source, sound, len(labels) - sound, errors(current), proposed, tuple(shown))

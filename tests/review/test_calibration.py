from groundkit_core.gates.amendments import Action, Decision, Kind, Subject
from groundkit_core.review.calibration import Threshold, calibrate
from groundkit_core.settings import validate


def decided(source, score, action):
    return Decision(
        Subject("i", Kind.PAGE, "m", "d", source, "p", "some words", "held", score),
        action,
        "other text" * (action is Action.CORRECT),
    )


def test_each_source_gets_the_threshold_with_the_cheapest_errors():
    faint = [
        decided("faint", score / 100, Action.ACCEPT if score > 30 else Action.REJECT) for score in range(22, 50, 2)
    ]
    smudged = [
        decided("smudged", score / 100, Action.ACCEPT if score > 70 else Action.CORRECT) for score in range(52, 90, 2)
    ]
    together, first, second = calibrate(faint + smudged, validate({}))
    assert (first.current, first.proposed) == (Threshold(0.5, 9, 0), Threshold(0.35, 2, 0))
    assert (second.current, second.proposed) == (Threshold(0.5, 0, 10), Threshold(0.75, 2, 0))
    assert (together.source, together.sound, together.wrong) == (None, 18, 15)
    assert calibrate(faint[:9], validate({}))[0].proposed is None

"""The test behind an alarm: a beta-binomial on documents, each given as the share of it that has a fault.

A document counts once however long it is, since its pages tend to fail together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

LEAST_HISTORY = 10
"""Documents. A source with fewer is compared with the others."""
OWN_WEIGHT, OTHERS_WEIGHT = 100, 20
"""The most documents that a baseline counts as, which is the over-dispersion: what arrives together is alike, so even
a long history says only so much about the next run, and other sources say less."""
_LOOKS_BACK = (0, 4, 16, 64)
"""Earlier documents that are tested with the new ones, so that a trickle adds up."""
_FINEST_GRAIN = 0.25
_MOST_TRIALS = 2000


@dataclass(frozen=True, slots=True)
class Rise:
    earlier: int
    """How many of the recent documents were tested with the new ones."""
    value: float
    baseline: float
    compared: int
    """The documents in the baseline."""
    chance: float


def find_rise(
    new: Sequence[float], recent: Sequence[float], others: Sequence[float] | None, least_change: float
) -> Rise | None:
    """The least likely rise of at least `least_change`. Its chance allows for the number of samples that were tried.

    `recent` is the source's history, newest first. That is the baseline, unless `others` are given.
    """
    if others is None:
        looks = [n for n in _LOOKS_BACK if not n or len(new) <= n <= min(len(recent) / 2, len(recent) - LEAST_HISTORY)]
        trials = [(n, recent[n:], OWN_WEIGHT) for n in looks]
    else:
        trials = [(n, others, OTHERS_WEIGHT) for n in sorted({0, len(recent)})]
    rises = []
    for earlier, baseline, weight in trials:
        sample, usual = [*new, *recent[:earlier]], fmean(baseline)
        value = fmean(sample)
        if min(value, fmean(new)) - usual >= least_change and sum(share > 0 for share in sample) > 1:
            rises.append(Rise(earlier, value, usual, len(baseline), len(trials) * chance_of(sample, baseline, weight)))
    return min(rises, key=lambda rise: rise.chance, default=None)


def chance_of(sample: Sequence[float], baseline: Sequence[float], most_weight: float) -> float:
    """That of as much fault as `sample` has or more, under Jeffreys' prior updated with `baseline`."""
    grain = max(_grain(sample), _grain(baseline), _FINEST_GRAIN)
    weight, usual = min(len(baseline) / grain, most_weight), fmean(baseline)
    trials = min(len(sample) / grain, _MOST_TRIALS)
    return upper_tail(fmean(sample) * trials, trials, usual * weight + 0.5, (1 - usual) * weight + 0.5)


def upper_tail(hits: float, trials: float, alpha: float, beta: float) -> float:
    """P(X >= hits) for a beta-binomial X, carried over to fractions by the gamma function."""

    def mass(k: float) -> float:
        ways = -math.log(trials + 1) - _log_beta(k + 1, trials - k + 1)
        return math.exp(ways + _log_beta(k + alpha, max(trials - k, 0) + beta) - _log_beta(alpha, beta))

    return min(1.0, sum(mass(hits + more) for more in range(int(trials - hits + 1e-9) + 1)))


def _grain(shares: Sequence[float]) -> float:
    """How much of a document a fault takes at a time: 1 if it takes all or nothing, less if it is spread thinly."""
    return sum(share * share for share in shares) / (sum(shares) or 1)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)

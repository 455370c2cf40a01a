"""From resampled EERs to intervals, and to verdicts on the difference between two systems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from crossvoice.arrays import Floats

ALPHA = 0.05  # Judgement: the customary level, for tests and for 95 % intervals
FEWEST_SPEAKERS = 5  # Judgement: with target trials from fewer, an EER gets no interval and no test
FEWEST_RESAMPLES = 100

Interval = tuple[float, float]
Verdict = Literal["better", "worse", "neither"]


@dataclass(frozen=True, eq=False)
class ResampledEer:
    """An EER, its value in each bootstrap draw, and the numbers of target speakers and trials behind it."""

    eer: float
    resampled: Floats  # [resamples]
    speakers: int
    targets: int


@dataclass(frozen=True)
class Change:
    """A system's EER less the baseline's.

    `relative` is None if the baseline's EER is 0. The interval, p-value and verdict are None without resampling.
    """

    absolute: float
    relative: float | None
    interval: Interval | None = None
    p_value: float | None = None
    verdict: Verdict | None = None


def eer_interval(estimate: ResampledEer) -> Interval:
    """Clopper and Pearson's interval, on as many independent trials as would give the resampled variance.

    Percentiles of the draws would cover too seldom with few speakers, and shrink to a point at an EER of 0.
    """
    eer, variance = estimate.eer, float(np.nanvar(estimate.resampled))
    # A lucky sample shows too little variance, so no EER counts as surer than two rates on its targets.
    trials = min(eer * (1 - eer) / variance if eer * variance > 0 else math.inf, estimate.targets * 2)
    trials *= (t_quantile(estimate.targets) / t_quantile(estimate.speakers)) ** 2
    # The convex hull flatters a sample, by about as much as it flatters the draws from that sample.
    unbiased = max(eer, 2 * eer - float(np.nanmean(estimate.resampled)))
    fewest, most = eer * trials, unbiased * trials
    low = betaincinv(fewest, trials - fewest + 1, ALPHA / 2) if fewest > 0 else 0.0
    return float(low), float(betaincinv(most + 1, trials - most, 1 - ALPHA / 2))


def difference_interval(baseline: ResampledEer, other: ResampledEer) -> Interval:
    """Student's interval of the absolute difference, from paired draws."""
    error = float(np.nanstd(other.resampled - baseline.resampled))
    margin = error * t_quantile(min(baseline.speakers, other.speakers))
    return other.eer - baseline.eer - margin, other.eer - baseline.eer + margin


def relative_p_value(baseline: ResampledEer, other: ResampledEer) -> float:
    """Two-sided t test of log((other + floor) / (baseline + floor)) = 0, from paired draws.

    The floor is one speaker's share of the errors, so that a step up from an EER of 0 is not infinite.
    """
    speakers = min(baseline.speakers, other.speakers)
    floor = 1 / speakers
    change = math.log((other.eer + floor) / (baseline.eer + floor))
    error = float(np.nanstd(np.log((other.resampled + floor) / (baseline.resampled + floor))))
    if error == 0:
        return float(change == 0)
    return 2 * float(stdtr(speakers - 1, -abs(change) / error))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment: the chance of any false verdict among all of them stays under the level."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p_value)) for p_value in stepped[np.argsort(order)]]


def verdict(difference: float, p_value: float) -> Verdict:
    """What a difference in EER shows, given its adjusted p-value."""
    if p_value >= ALPHA:
        return "neither"
    return "better" if difference < 0 else "worse"


def t_quantile(samples: int) -> float:
    """The standard errors on each side of a mean of so many samples that make its interval, by Student's t."""
    return float(stdtrit(samples - 1, 1 - ALPHA / 2))

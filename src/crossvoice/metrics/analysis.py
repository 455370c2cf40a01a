"""Graciarena et al.'s method: every system in every pair of conditions, beside a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics import significance
from crossvoice.metrics.error_rates import DEFAULT_COST, DetectionCost, ErrorRates, error_rates
from crossvoice.metrics.significance import FEWEST_RESAMPLES, FEWEST_SPEAKERS, Change, Interval, ResampledEer
from crossvoice.metrics.trial_key import Pair, TrialKey
from crossvoice.runtime.parallel import parallel_map

RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class KeyedScores:
    """One system's scores, and the trials that they belong to."""

    scores: Floats  # [trials]
    trial_key: TrialKey
    raw: bool = False  # known not to be likelihood ratios, so that Cllr and actual DCF are undefined

    def select(self, chosen: Ints) -> "KeyedScores":
        """The scores and the key of the trials with these indices."""
        return KeyedScores(self.scores[chosen], self.trial_key.select(chosen), self.raw)


@dataclass(frozen=True)
class Result:
    """How one system does on all trials or on one cell's: error rates, `eer_interval`, and change from the baseline.

    >>> low, high = cv.evaluate(scored).systems[0].pooled.eer_interval
    """

    rates: ErrorRates
    resampled: ResampledEer | None
    change: Change | None = None

    @property
    def eer_interval(self) -> Interval | None:
        """The 95 % interval, or None without resampling or with too few speakers."""
        return significance.eer_interval(self.resampled) if self.resampled else None


@dataclass(frozen=True)
class SystemResults:
    """One system's results, pooled and for each pair of an enrolment condition and a test condition.

    >>> (system,) = cv.evaluate(scored, enroll=enroll, test=test).systems
    >>> system.cells[("mic",), ("phone",)].rates.targets
    16
    """

    name: str
    trials: KeyedScores
    pooled: Result
    cells: Mapping[Pair, Result]


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. The first system is the baseline, and the others' results have their change from it.

    >>> cv.evaluate(scored, scored).systems[1].pooled.change.absolute
    0.0
    """

    systems: tuple[SystemResults, ...]
    cost: DetectionCost
    resamples: int


def analyse(
    systems: Mapping[str, KeyedScores],
    *,
    cost: DetectionCost = DEFAULT_COST,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Evaluation:
    """Evaluate named systems on one trial list, or on selections of it. The first is the baseline."""
    if resamples != 0 and resamples < FEWEST_RESAMPLES:
        raise CrossvoiceError(
            f"{resamples} resamples are too few for an interval. Give {FEWEST_RESAMPLES} or more, or 0."
        )
    speakers = [system.trial_key.speakers for system in systems.values() if system.trial_key.speakers is not None]
    draws = None
    if resamples and speakers:
        from crossvoice.metrics.bootstrap import draw_speakers

        draws = draw_speakers(1 + max(int(numbers.max(initial=0)) for numbers in speakers), resamples, seed)
    baseline, *others = (_measure_system(name, trials, cost, draws) for name, trials in systems.items())
    compared = (_compare_system(baseline, other) for other in others)
    return Evaluation((baseline, *compared), cost, 0 if draws is None else resamples)


def _measure_system(name: str, trials: KeyedScores, cost: DetectionCost, draws: Ints | None) -> SystemResults:
    def measure(chosen: Ints | slice) -> Result:
        scores, is_target = trials.scores[chosen], trials.trial_key.is_target[chosen]
        rates = error_rates(scores, is_target, cost=cost)
        if trials.raw:
            rates = replace(rates, act_dcf=None, cllr=None)
        if rates.eer is None or draws is None or trials.trial_key.speakers is None:
            return Result(rates, None)
        from crossvoice.metrics.bootstrap import resampled_eers

        speakers = trials.trial_key.speakers[:, chosen]
        target_speakers = len(np.unique(speakers[0, is_target]))
        if target_speakers < FEWEST_SPEAKERS:
            return Result(rates, None)
        eers = resampled_eers(scores, is_target, speakers, draws)
        return Result(rates, ResampledEer(rates.eer, eers, target_speakers, rates.targets))

    cells = trials.trial_key.cells()
    if len(cells) == 1:
        pooled = measure(slice(None))
        return SystemResults(name, trials, pooled, dict.fromkeys(cells, pooled))
    parts: list[Ints | slice] = [slice(None), *cells.values()]
    pooled, *results = parallel_map(measure, parts, "Evaluating")
    return SystemResults(name, trials, pooled, dict(zip(cells, results, strict=True)))


def _compare_system(baseline: SystemResults, other: SystemResults) -> SystemResults:
    (pooled,) = _compare_family([(baseline.pooled, other.pooled)])
    cells = _compare_family([(baseline.cells[pair], result) for pair, result in other.cells.items()])
    return replace(other, pooled=pooled, cells=dict(zip(other.cells, cells, strict=True)))


def _compare_family(family: Sequence[tuple[Result, Result]]) -> list[Result]:
    """The second result of each pair with its change, corrected for the number of pairs that are tested."""
    tested = {
        i: significance.relative_p_value(baseline.resampled, other.resampled)
        for i, (baseline, other) in enumerate(family)
        if baseline.resampled and other.resampled
    }
    p_values = dict(zip(tested, significance.holm(list(tested.values())), strict=True))
    return [
        replace(other, change=_change(baseline, other, p_values.get(i))) for i, (baseline, other) in enumerate(family)
    ]


def _change(baseline: Result, other: Result, p_value: float | None) -> Change | None:
    if baseline.rates.eer is None or other.rates.eer is None:
        return None
    absolute = other.rates.eer - baseline.rates.eer
    relative = absolute / baseline.rates.eer if baseline.rates.eer else None
    if p_value is None or baseline.resampled is None or other.resampled is None:
        return Change(absolute, relative)
    interval = significance.difference_interval(baseline.resampled, other.resampled)
    return Change(absolute, relative, interval, p_value, significance.verdict(absolute, p_value))

"""The calibrator: a calibration with its cross-validated trials, which give thresholds and intervals."""

import math
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.fitting import Fusion, LabelledTrials, fit_calibration
from crossvoice.calibration.transform import Bounds, Calibration, SideInformation
from crossvoice.metrics.error_rates import ErrorRates, error_rates, has_both_kinds
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record

SHORT_SECONDS = 7.0  # Judgement: trials whose shorter side is under this get thresholds of their own

_GROUPS = 8  # Judgement: groups of speakers, for cross-validation and the jackknife
_FEWEST_SIMILAR_NONTARGETS = 300  # Judgement: a threshold is set on no fewer trials of a case's own kind
_FEWEST_SIMILAR_TARGETS = 10  # Judgement: likewise
_POPULATION_ALLOWANCE = 2.5  # Judgement: no one population may have over this many times the false-accept rate
_FALSE_ACCEPTS_TO_SEE = 5  # Judgement: a rate that would give fewer false accepts than this is extrapolated


class Calibrator(Record, frozen=True):
    """A calibration, the bounds on its LLRs, and the cross-validated trials that show how well it does."""

    calibration: Calibration
    bounds: Bounds
    replicates: tuple[Calibration, ...]  # each fitted without one group of speakers
    speakers: int  # how many took part in the trials
    target_speakers: int  # those of them who have target trials
    across_sessions: bool  # whether the two sides of every target trial are known to be from different sessions
    llrs: Floats  # [trials] unbounded, each from the replicate that never saw its enrolled speaker
    is_target: Bools
    populations: Ints  # [trials]
    conditions: Ints  # [trials, 2] the most probable condition of the enrolment and of the test
    seconds: Floats  # [trials] of the shorter side

    def rates(self, trials: Bools | None = None) -> ErrorRates:
        """Cross-validated error rates of the chosen trials, or of all."""
        chosen = np.ones_like(self.is_target) if trials is None else trials
        return error_rates(self.bounds.apply(self.llrs[chosen].astype(float)), self.is_target[chosen])

    def in_pair(self, enrolment: int, test: int) -> Bools:
        """[trials] which were enrolled and tested in the conditions with these numbers."""
        return np.asarray((self.conditions[:, 0] == enrolment) & (self.conditions[:, 1] == test))

    def similar_trials(self, enrolment: int, test: int, seconds: float) -> tuple[Bools, bool]:
        """The trials most like a case, and whether they are all in its own pair of conditions.

        They match its conditions and its length (short or long), as far as that leaves enough trials.
        """
        pair, length = (self.in_pair(enrolment, test), (self.seconds < SHORT_SECONDS) == (seconds < SHORT_SECONDS))
        for chosen, own_pair in ((pair & length, True), (pair, True), (length, False)):
            targets = np.count_nonzero(chosen & self.is_target)
            if targets >= _FEWEST_SIMILAR_TARGETS and chosen.sum() - targets >= _FEWEST_SIMILAR_NONTARGETS:
                return chosen, own_pair
        return np.ones_like(pair), False

    def threshold(self, false_accept_rate: float, trials: Bools) -> float:
        """The bounded LLR that gives this false-accept rate on the non-targets among `trials`.

        It is raised until no one population has much more than that rate, and is never below 0.
        """
        nontargets = trials & ~self.is_target
        populations = (nontargets & (self.populations == number) for number in np.unique(self.populations[nontargets]))
        levels = [_exceeded_by(_POPULATION_ALLOWANCE * false_accept_rate, self.llrs[rows]) for rows in populations]
        return float(
            self.bounds.apply(np.array(max(0.0, _exceeded_by(false_accept_rate, self.llrs[nontargets]), *levels)))
        )

    def standard_error(self, scores: list[Floats], enrolments: SideInformation, tests: SideInformation) -> Floats:
        """[enrolments, tests] the standard error of unbounded LLRs, by a jackknife over calibration speakers."""
        estimates = [replicate.llrs(scores, enrolments, tests) for replicate in self.replicates]
        return np.asarray(np.std(estimates, axis=0) * math.sqrt(len(estimates) - 1))


@dataclass(frozen=True)
class CalibratedScores:
    """The one way from raw scores to natural-log likelihood ratios. Scores and LLRs are [enrolments, tests]."""

    calibrator: Calibrator
    raw: list[Floats]  # one for each system
    enrolments: SideInformation
    tests: SideInformation
    weights: Floats  # the share of its LLR that each trial keeps, which is less for unfamiliar audio

    def unbounded(self) -> Floats:
        """The LLRs of the calibration's formula, before bounds and weights."""
        return self.calibrator.calibration.llrs(self.raw, self.enrolments, self.tests)

    def llrs(self) -> Floats:
        """The LLRs to report: bounded and weighted."""
        return self._reported(self.unbounded())

    def interval(self) -> tuple[Floats, Floats]:
        """The ends of each LLR's 95 % interval, by Student's t on the jackknife over calibration speakers."""
        llrs, error = self.unbounded(), self.calibrator.standard_error(self.raw, self.enrolments, self.tests)
        margin = error * round(student_quantile(0.975, len(self.calibrator.replicates) - 1), 3)
        return self._reported(llrs - margin), self._reported(llrs + margin)

    def _reported(self, llrs: Floats) -> Floats:
        return np.asarray(self.calibrator.bounds.apply(llrs) * self.weights + 0.0)  # adding 0 makes -0 plain 0


def student_quantile(probability: float, degrees: int) -> float:
    """A quantile of Student's t, without the time that importing SciPy would add to every comparison.

    With t = sqrt(degrees) tan(angle), the angle's density is proportional to cos(angle)^(degrees - 1).
    """
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(probability, mass / mass[-1], angles[1:]))


def _exceeded_by(rate: float, llrs: Floats) -> float:
    """The LLR that a share `rate` of these non-target LLRs exceed.

    Where they are too few to show that rate, it rises by log 10 for each tenfold fall in the rate. That follows
    Markov's bound for a true likelihood ratio: P(LR > x) <= 1 / x among non-targets.
    """
    shown = min(0.5, max(rate, _FALSE_ACCEPTS_TO_SEE / len(llrs)))
    return float(np.quantile(llrs, 1 - shown)) + max(0.0, math.log(shown / rate))


def train_calibrator(
    trials: LabelledTrials, populations: Ints, *, across_sessions: bool, fusion: Fusion = "conditioned"
) -> Calibrator | None:
    """Calibrate and cross-validate, or give None if leaving out a speaker leaves too little to fit on."""
    speakers, numbers = np.unique(trials.speakers, return_inverse=True)
    groups = numbers.reshape(-1, 2) % _GROUPS
    fits = [np.flatnonzero((groups != group).all(axis=1)) for group in range(min(_GROUPS, len(speakers)))]
    if not fits or not all(has_both_kinds(trials.is_target[rows]) for rows in fits):
        return None
    everything = np.arange(len(groups))
    calibration, *replicates = parallel_map(
        lambda rows: fit_calibration(trials[rows], fusion), [everything, *fits], "Calibrating"
    )
    llrs = np.empty(len(groups), np.float32)
    for group, replicate in enumerate(replicates):
        if len(rows := np.flatnonzero(groups[:, 0] == group)):
            llrs[rows] = trials[rows].llrs(replicate)

    take_pairs = trials.takes.min(axis=1) * (trials.takes.max() + 1) + trials.takes.max(axis=1)
    sides = trials.enrolments, trials.tests
    return Calibrator(
        calibration=calibration,
        bounds=Bounds.supported_by(*(len(np.unique(take_pairs[trials.is_target == kind])) for kind in (True, False))),
        replicates=tuple(replicates),
        speakers=len(speakers),
        target_speakers=len(np.unique(trials.speakers[trials.is_target])),
        across_sessions=across_sessions,
        llrs=llrs,
        is_target=trials.is_target,
        populations=populations.astype(np.int16),
        conditions=np.stack([side.conditions.argmax(axis=1) for side in sides], axis=1).astype(np.int16),
        seconds=np.minimum(*(side.seconds for side in sides)).astype(np.float32),
    )

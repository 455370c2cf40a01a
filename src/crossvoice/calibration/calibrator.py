"""The calibrator: a calibration with its cross-validated trials, which give thresholds and error rates."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from msgspec import field
from msgspec.structs import replace

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.fitting import Fusion, fit_calibration
from crossvoice.calibration.likeness import LEVELS, with_alike_strangers
from crossvoice.calibration.strangers import FEWEST_SIMILAR, SHORT_SECONDS, Strangers
from crossvoice.calibration.transform import Bounds, Calibration, SideInformation
from crossvoice.calibration.trials import LabelledTrials, Setting
from crossvoice.metrics.error_rates import ErrorRates, cllr, error_rates, has_both_kinds
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record

_GROUPS = 8  # Judgement: groups of speakers or of populations, for cross-validation and the jackknife
_FEWEST_SIMILAR_TARGETS = 10  # Judgement: error rates are given for no fewer target trials of a case's own kind
_INDEPENDENT_TARGETS = 3  # Measured: for each speaker; in simulation, fewer widen intervals that cover well already
_USUAL_SHARE, _MARGIN = 0.99, 0.1  # Judgement: a quality measure this far above this share of the corpus is poor


def _only_unfamiliar_sound_is_poor() -> Floats:
    return np.array([1, 1, 1, 0.0064])  # which is where the `discount` of a `Familiarity` takes a fifth of an LLR


class Calibrator(Record, frozen=True):
    """A calibration, the bounds on its LLRs, and the trials, all as recorded, that show how well it does."""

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
    usual_quality: Floats = field(default_factory=_only_unfamiliar_sound_is_poor)  # [MEASURES] the most of each
    hard_strangers: Strangers | None = None  # what thresholds are set on, if not just the non-targets above

    @cached_property
    def strangers(self) -> Strangers:
        """The non-target trials that thresholds are set on."""
        if self.hard_strangers is not None:
            return self.hard_strangers
        short = self.seconds < SHORT_SECONDS
        return Strangers(self.llrs, self.populations, self.conditions, short, np.zeros_like(short))[~self.is_target]

    @cached_property
    def unseen_variance(self) -> float:
        """Of every LLR, besides the jackknife's. Replicates agree if no trial is in doubt, and yet know little.

        It is one over the number of independent trials in doubt, for which Cllr gives the share.
        """
        doubt = cllr(self.llrs, self.is_target) or 0.0
        return 1 / (1 + _INDEPENDENT_TARGETS * self.target_speakers * doubt)

    def is_poor(self, measures: Floats) -> Bools:
        """[recordings] which have a quality measure beyond those of the calibration corpus."""
        return np.asarray((measures > self.usual_quality).any(axis=1))

    def with_quality_terms_of(self, other: "Calibrator") -> "Calibrator":
        """The same, treating noise, clipping, bandwidth and unfamiliar sound as `other` does."""
        gains, shifts = other.calibration.quality_gains, other.calibration.quality_shifts
        whole, *replicates = (
            replace(calibration, quality_gains=gains, quality_shifts=shifts)
            for calibration in (self.calibration, *self.replicates)
        )
        return replace(self, calibration=whole, replicates=tuple(replicates), usual_quality=other.usual_quality)

    def rates(self, trials: Bools | None = None) -> ErrorRates:
        """Cross-validated error rates of the chosen trials, or of all."""
        chosen = np.ones_like(self.is_target) if trials is None else trials
        return error_rates(self.bounds.apply(self.llrs[chosen].astype(float)), self.is_target[chosen])

    def errors_at(self, rate: float) -> tuple[float, float]:
        """The cross-validated shares of misses and of false accepts, at the thresholds for this false-accept rate."""
        kinds = np.column_stack([self.conditions, self.seconds < SHORT_SECONDS])
        kinds, kind_of = np.unique(kinds, axis=0, return_inverse=True)
        levels = [self.strangers.threshold(rate, a, b, short=short, poor=False) for a, b, short in kinds.tolist()]
        accepted = self.llrs > np.array(levels)[kind_of.ravel()]
        return float(np.mean(~accepted[self.is_target])), float(np.mean(accepted[~self.is_target]))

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
            if targets >= _FEWEST_SIMILAR_TARGETS and chosen.sum() - targets >= FEWEST_SIMILAR:
                return chosen, own_pair
        return np.ones_like(pair), False

    def trials_like(self, recordings: SideInformation) -> Bools:
        """The trials most like those among these recordings."""
        condition = int(recordings.conditions.sum(axis=0).argmax())
        return self.similar_trials(condition, condition, float(np.median(recordings.seconds)))[0]


def train_calibrator(
    trials: LabelledTrials,
    *,
    across_sessions: bool,
    general: bool = False,
    whole_populations: Collection[int] = (),
    fusion: Fusion = "conditioned",
    seed: int = 0,
) -> Calibrator | None:
    """Calibrate and cross-validate, or give None if leaving out a speaker leaves too little to fit on.

    A `general` calibration must hold on collections that the trials lack. Any other is for speech like theirs.
    Speakers are left out in groups, and those of the `whole_populations` all together.
    """
    recorded = trials[np.flatnonzero(trials.settings == Setting.RECORDED)]
    if not has_both_kinds(recorded.is_target):
        return None
    usual = usual_quality(np.vstack([recorded.enrolments.measures, recorded.tests.measures]))
    poor = np.asarray((np.maximum(trials.enrolments.measures, trials.tests.measures) > usual).any(axis=1))
    if general:
        fitted, levels = with_alike_strangers(trials, np.random.default_rng(seed))
    else:  # The corpus speaks for itself, and studios only for the qualities that it lacks.
        kept = np.flatnonzero(poor | (trials.settings == Setting.RECORDED))
        trials, fitted, poor, levels = trials[kept], trials[kept], poor[kept], np.zeros(len(kept), int)

    groups = _groups(trials, whole_populations)
    fits = [np.flatnonzero((groups != group).all(axis=1)) for group in range(groups.max() + 1)]
    if not all(has_both_kinds(trials.is_target[rows[trials.settings[rows] == Setting.RECORDED]]) for rows in fits):
        return None
    calibration, *replicates = parallel_map(
        lambda rows: fit_calibration(fitted[rows], fusion), [np.arange(len(groups)), *fits], "Calibrating"
    )

    def cross_validated(scored: LabelledTrials) -> Floats:
        llrs = np.empty(len(groups), np.float32)
        for group, replicate in enumerate(replicates):
            if len(rows := np.flatnonzero(groups[:, 0] == group)):
                llrs[rows] = scored[rows].llrs(replicate)
        return llrs

    collections = _collections(trials, levels)
    strangers = Strangers(cross_validated(fitted), collections, trials.conditions, trials.seconds < SHORT_SECONDS, poor)
    take_pairs = recorded.takes.min(axis=1) * (recorded.takes.max() + 1) + recorded.takes.max(axis=1)
    distinct = (len(np.unique(take_pairs[recorded.is_target == kind])) for kind in (True, False))
    return Calibrator(
        calibration=calibration,
        bounds=Bounds.supported_by(*distinct),
        replicates=tuple(replicates),
        speakers=len(np.unique(recorded.speakers)),
        target_speakers=len(np.unique(recorded.speakers[recorded.is_target])),
        across_sessions=across_sessions,
        llrs=cross_validated(trials)[trials.settings == Setting.RECORDED],
        is_target=recorded.is_target,
        populations=recorded.populations.astype(np.int16),
        conditions=recorded.conditions,
        seconds=recorded.seconds,
        usual_quality=usual,
        hard_strangers=strangers[~trials.is_target],
    )


def usual_quality(measures: Floats) -> Floats:
    """[MEASURES] the most of each that recordings like these [recordings, MEASURES] have."""
    return np.asarray(np.quantile(measures, _USUAL_SHARE, axis=0) + _MARGIN)


def _groups(trials: LabelledTrials, whole_populations: Collection[int]) -> Ints:
    """[trials, 2] the group that each side's speaker is left out with."""
    populations = trials.populations[:, None]
    units = np.where(np.isin(populations, list(whole_populations)), -1 - populations, trials.speakers)
    return np.unique(units, return_inverse=True)[1].reshape(-1, 2) % _GROUPS


def _collections(trials: LabelledTrials, levels: Ints) -> Ints:
    """[trials] 0 for sides that are apart, then each assumed likeness and real population, and studios below 0."""
    as_recorded = np.where(levels, levels, LEVELS + trials.populations)
    studios = np.unique(trials.studios[:, 0], return_inverse=True)[1]
    return np.choose(trials.settings, [as_recorded, np.zeros_like(levels), -1 - studios]).astype(np.int16)

"""Error rates of a list of scored trials. They know nothing of the system that gave the scores."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.corpus.key import as_key
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.hull import crossing, pool


@dataclass(frozen=True)
class DetectionCost:
    """An application: the prior probability of a target trial, and the costs of a miss and of a false alarm.

    As an operating point, it decides at the Bayes `threshold`. Raises `CrossvoiceError` unless the prior is between 0
    and 1 and both costs are above 0.

    >>> round(cv.DetectionCost(target_prior=0.01).threshold, 2)
    4.6
    """

    target_prior: float = 0.01
    miss: float = 1.0
    false_alarm: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.target_prior < 1:
            raise CrossvoiceError(f"The target prior is {self.target_prior}. Give one between 0 and 1.")
        if not (0 < self.miss < math.inf and 0 < self.false_alarm < math.inf):
            raise CrossvoiceError(f"The costs are {self.miss} and {self.false_alarm}. Give both above 0.")

    @property
    def threshold(self) -> float:
        """The Bayes threshold on a natural-log likelihood ratio."""
        return math.log(self.false_alarm * (1 - self.target_prior) / (self.miss * self.target_prior))

    def normalised(self, miss_rate: Floats, false_alarm_rate: Floats) -> Floats:
        """The expected cost, over that of the better of always accepting and always rejecting."""
        odds = math.exp(self.threshold)
        return (miss_rate + odds * false_alarm_rate) / min(1.0, odds)


DEFAULT_COST = DetectionCost()


@dataclass(frozen=True)
class ErrorRates:
    """EER as a fraction, normalised DCF, and Cllr in bits. All are None without both kinds of trial.

    >>> cv.error_rates([1.0, 2.0], [True, True])
    ErrorRates(eer=None, min_dcf=None, act_dcf=None, cllr=None, min_cllr=None, targets=2, nontargets=0)
    """

    eer: float | None
    min_dcf: float | None
    act_dcf: float | None
    cllr: float | None
    min_cllr: float | None
    targets: int
    nontargets: int


@dataclass(frozen=True, eq=False)
class Roc:
    """An ROC, as counts of trials in bins of rising score. A threshold can fall between bins, never inside one."""

    targets: Ints  # [bins]
    nontargets: Ints  # [bins]

    @property
    def miss_rates(self) -> Floats:
        """[bins + 1] the miss rate at each threshold, from 0 up to 1."""
        return _share_below(self.targets)

    @property
    def false_alarm_rates(self) -> Floats:
        """[bins + 1] the false-alarm rate at each threshold, from 1 down to 0."""
        return 1 - _share_below(self.nontargets)

    def convex_hull(self) -> "Roc":
        """The ROC convex hull (ROCCH), by pooling adjacent bins."""
        targets, nontargets = self.targets.astype(np.int64), self.nontargets.astype(np.int64)
        corners = pool(targets, nontargets)
        return Roc(targets[:corners], nontargets[:corners])

    def eer(self) -> float:
        """The equal error rate, interpolated linearly between thresholds."""
        return crossing(self.targets, self.nontargets)

    def cllr(self) -> float:
        """Cllr when each bin is given its own likelihood ratio, which on the hull is the minimum Cllr."""
        from scipy.special import rel_entr

        shares = np.stack([self.targets / self.targets.sum(), self.nontargets / self.nontargets.sum()])
        return abs(float(rel_entr(shares, shares.sum(axis=0)).sum())) / math.log(4)


def _share_below(counts: Ints) -> Floats:
    return np.asarray(np.cumsum(np.append(0, counts)) / float(counts.sum()))


def keyed(scores: ArrayLike, is_target: ArrayLike) -> tuple[Floats, Bools]:
    """Scores [n] and their key [n] as arrays of floats and of booleans. The key may be given as 1 and 0."""
    values = np.asarray(scores)
    if values.ndim != 1 or values.dtype.kind not in "fiu":
        raise CrossvoiceError("The scores are not one row of numbers. Give one score for each trial.")
    if np.isnan(values).any():
        raise CrossvoiceError("Some scores are NaN, so they have no rank. Score those trials again.")
    return values if values.dtype.kind == "f" else values.astype(float), as_key(is_target, len(values))


def score_bins(scores: Floats, is_target: Bools) -> Ints:
    """Each trial's bin: odd for a score that some target has, even for the gaps between those.

    Ties share a bin, so their order cannot matter, and only the targets, which are few, need sorting.
    """
    edges = np.unique(scores[is_target])
    below = np.searchsorted(edges, scores)
    return 2 * below + np.equal(edges.take(below, mode="clip"), scores).astype(np.int8)


def roc(scores: ArrayLike, is_target: ArrayLike) -> Roc:
    """The ROC of these trials, which must include targets and non-targets."""
    scores, is_target = keyed(scores, is_target)
    bins = score_bins(scores, is_target)
    trials = np.bincount(bins)
    targets = np.bincount(bins[is_target], minlength=len(trials))
    return Roc(targets[trials > 0], (trials - targets)[trials > 0])


def has_both_kinds(is_target: Bools) -> bool:
    """Whether error rates are defined: there are targets and non-targets."""
    return bool(is_target.any() and not is_target.all())


def eer(scores: ArrayLike, is_target: ArrayLike) -> float | None:
    """The equal error rate on the ROC convex hull, or None without both targets and non-targets."""
    scores, is_target = keyed(scores, is_target)
    return roc(scores, is_target).convex_hull().eer() if has_both_kinds(is_target) else None


def cllr(llrs: ArrayLike, is_target: ArrayLike) -> float | None:
    """(mean log2(1 + 1 / LR) of targets + mean log2(1 + LR) of non-targets) / 2, from natural-log LRs."""
    llrs, is_target = keyed(llrs, is_target)
    if not has_both_kinds(is_target):
        return None
    nats = np.logaddexp(0, -llrs[is_target]).mean() + np.logaddexp(0, llrs[~is_target]).mean()
    return float(nats) / math.log(4)


def error_rates(scores: ArrayLike, is_target: ArrayLike, *, cost: DetectionCost = DEFAULT_COST) -> ErrorRates:
    """EER, DCF at `cost`, and Cllr of `scores` [trials], whose key `is_target` [trials] is booleans or 0 and 1.

    Actual DCF and Cllr take the scores for natural-log likelihood ratios. Raises `CrossvoiceError` if the lengths
    differ or a score is not a number.

    >>> cv.error_rates([2.0, 1.0, -1.0, -3.0], [1, 1, 0, 0]).eer
    0.0
    """
    scores, is_target = keyed(scores, is_target)
    targets = int(is_target.sum())
    nontargets = len(is_target) - targets
    if not has_both_kinds(is_target):
        return ErrorRates(None, None, None, None, None, targets, nontargets)
    hull = roc(scores, is_target).convex_hull()
    accepted = scores >= cost.threshold
    return ErrorRates(
        eer=hull.eer(),
        min_dcf=float(cost.normalised(hull.miss_rates, hull.false_alarm_rates).min()),
        act_dcf=float(cost.normalised(1 - accepted[is_target].mean(), accepted[~is_target].mean())),
        cllr=cllr(scores, is_target),
        min_cllr=hull.cllr(),
        targets=targets,
        nontargets=nontargets,
    )

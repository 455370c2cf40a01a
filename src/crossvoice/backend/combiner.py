"""One score from those of several subsystems, any of which may have had no frames to score."""

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.runtime.records import Record

_LEAST_SHARE = 0.02  # Judgement: of the largest weight, as one subsystem may be all that a short recording has


class Combiner(Record, frozen=True):
    """A weighted sum of the subsystems' scores, each taken about its non-target mean."""

    weights: Floats  # [subsystems]
    centres: Floats  # [subsystems] the mean score of two different speakers

    @classmethod
    def equal(cls, subsystems: int) -> "Combiner":
        """A combiner that takes the plain mean."""
        return cls(np.full(subsystems, 1 / subsystems), np.zeros(subsystems))

    def combined(self, scores: Floats) -> Floats:
        """Scores [...] from [..., subsystems]. A missing score is NaN, and counts as the mean non-target score."""
        return np.asarray(np.nan_to_num(scores - self.centres) @ self.weights)


def train_combiner(scores: Floats, is_target: Bools) -> Combiner:
    """Fit the weights by logistic regression on scores [trials, subsystems] of held-out speakers."""
    from sklearn.linear_model import LogisticRegression

    nontargets = np.ma.masked_invalid(scores[~is_target])
    centres, deviations = nontargets.mean(axis=0).filled(0), nontargets.std(axis=0).filled(0) + 1e-6
    standard = np.nan_to_num(scores - centres) / deviations
    slopes = LogisticRegression(class_weight="balanced").fit(standard, is_target).coef_[0]
    slopes = np.maximum(slopes, _LEAST_SHARE * np.abs(slopes).max() + 1e-12)
    weights = slopes / np.maximum(deviations, np.median(deviations) / 10)  # Judgement: near-constant scores stay small
    return Combiner(weights / weights.sum(), centres)

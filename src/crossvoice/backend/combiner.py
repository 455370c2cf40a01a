"""One score from those of several subsystems, any of which may have had no frames to score."""

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.runtime.records import Record

_LEAST_SHARE = 0.02  # of the largest weight: one subsystem may be all that a short recording has


class Combiner(Record, frozen=True):
    weights: Floats  # [subsystems]
    centres: Floats  # [subsystems] the mean score of two different speakers

    @classmethod
    def equal(cls, subsystems: int) -> "Combiner":
        return cls(np.full(subsystems, 1 / subsystems), np.zeros(subsystems))

    def combined(self, scores: Floats) -> Floats:
        """From [..., subsystems], with NaN for a missing score. That counts as one that says nothing of a match."""
        return np.asarray(np.nan_to_num(scores - self.centres) @ self.weights)


def train_combiner(scores: Floats, is_target: Bools) -> Combiner:
    """Logistic regression on trials [trials, subsystems] of speakers that the subsystems have not learned from."""
    from sklearn.linear_model import LogisticRegression

    nontargets = np.ma.masked_invalid(scores[~is_target])
    centres, deviations = nontargets.mean(axis=0).filled(0), nontargets.std(axis=0).filled(0) + 1e-6
    standard = np.nan_to_num(scores - centres) / deviations
    slopes = LogisticRegression(class_weight="balanced").fit(standard, is_target).coef_[0]
    slopes = np.maximum(slopes, _LEAST_SHARE * np.abs(slopes).max() + 1e-12)
    weights = slopes / np.maximum(deviations, np.median(deviations) / 10)  # Judgement: near-constant scores stay small
    return Combiner(weights / weights.sum(), centres)

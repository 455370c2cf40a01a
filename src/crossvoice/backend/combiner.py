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

    strangers = np.ma.masked_invalid(scores[~is_target])
    centres, spreads = strangers.mean(axis=0).filled(0), strangers.std(axis=0).filled(0) + 1e-6
    standard = np.nan_to_num(scores - centres) / spreads
    slopes = LogisticRegression(class_weight="balanced").fit(standard, is_target).coef_[0]
    weights = np.maximum(slopes, _LEAST_SHARE * np.abs(slopes).max() + 1e-12) / np.maximum(
        spreads, np.median(spreads) / 10
    )
    return Combiner(weights / weights.sum(), centres)

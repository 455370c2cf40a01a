"""PLDA between conditions, and the encoder's own cosine within one.

Only PLDA can bridge two conditions. Within one, its covariances are those of the training corpus, and on another
collection they often do more harm than good.
"""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.plda import Plda
from crossvoice.backend.vectors import LabelledVectors, VectorProbe, direction, posterior, stacked
from crossvoice.runtime.records import Record

_MATCHED_RECORDINGS = 300  # Judgement: of each condition, to put the cosine on PLDA's scale


class Blend(Record, frozen=True, tag="blend", tag_field="kind"):
    """A voiceprint is PLDA's, with the roots of its condition probabilities and its plain direction after each row."""

    plda: Plda
    cosine_share: float  # of a score, where both sides are in one condition
    lines: Floats  # [2, conditions] the slope and the offset that put a cosine on PLDA's scale

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[Floats]:
        """A voiceprint for each group of probes."""
        return [
            np.hstack([rows, np.tile(self._plain(group), (len(rows), 1))])
            for rows, group in zip(self.plda.enrol(groups, speakers), groups, strict=True)
        ]

    def score(self, voiceprints: Sequence[Floats], probes: Sequence[VectorProbe]) -> Floats:
        """Uncalibrated log likelihood ratios, [voiceprints, probes]."""
        conditions, dimensions = self.plda.means.shape
        plain = conditions + dimensions
        roots, directions = np.hsplit(np.array([rows[0, -plain:] for rows in voiceprints]), [conditions])
        vectors, posteriors = stacked(probes, conditions)
        slopes, offsets = self.lines @ posteriors.T
        scores = self.plda.score([rows[:, :-plain] for rows in voiceprints], probes)
        # The squared Bhattacharyya coefficient is 1 for two sides that are in the same doubt about their condition.
        shares = self.cosine_share * np.square(roots @ np.sqrt(posteriors).T)
        return np.asarray(scores + shares * (directions @ (vectors.T * slopes) + offsets - scores))

    def facts(self) -> dict[str, object]:
        """What training chose, for the model's summary."""
        return {**self.plda.facts(), "cosine_share": self.cosine_share}

    def _plain(self, probes: Sequence[VectorProbe]) -> Floats:
        """Recordings in several conditions have no one direction, so they get probabilities of 0 and PLDA alone."""
        posteriors = np.array([posterior(probe, len(self.plda.means)) for probe in probes])
        in_one = len(set(posteriors.argmax(axis=1).tolist())) == 1
        return np.append(in_one * np.sqrt(posteriors.mean(axis=0)), direction(probes, np.zeros(1, np.float32)))


def blended(plda: Plda, data: LabelledVectors, cosine_share: float) -> Blend:
    """Find each condition's line by least squares from cosines to PLDA's scores, with targets weighing half."""
    lines = []
    for condition, certain in enumerate(np.eye(data.condition_count, dtype=np.float32)):
        rows = np.flatnonzero(data.conditions == condition)
        repeats = np.bincount(data.speakers[rows], minlength=data.speakers.max() + 1)[data.speakers[rows]]
        own = data[rows[np.lexsort((data.speakers[rows], abs(repeats - 3)))[:_MATCHED_RECORDINGS]]]
        if len(own.vectors) < 3:
            lines.append((1.0, 0.0))
            continue
        probes, pairs = (
            [VectorProbe(vector, certain, 1.0) for vector in own.vectors],
            np.triu_indices(len(own.vectors), 1),
        )
        scores = plda.score(plda.enrol([[probe] for probe in probes], [None] * len(probes)), probes)[pairs]
        cosines, same = (own.vectors @ own.vectors.T)[pairs], np.equal.outer(own.speakers, own.speakers)[pairs]
        weights = 1 / np.bincount(same)[same.astype(int)]
        (variance, covariance), _ = np.cov(cosines, scores, aweights=weights, ddof=0)
        slope = max(covariance / (variance + 1e-9), 1e-3)
        lines.append((slope, np.average(scores - slope * cosines, weights=weights)))
    return Blend(plda, cosine_share, np.array(lines, np.float32).T)

"""Pair PLDA: one speaker factor that every condition shares, with loadings and a residual for each.

    direction in condition a = V_a y + e,   y ~ N(0, I),   e ~ N(0, W_a)

A recording adds h = V_a' W_a^-1 direction to what is known of y, with precision P_a = V_a' W_a^-1 V_a. With

    f(h, P) = h' (I + P)^-1 h / 2 - log det(I + P) / 2

a trial's log likelihood ratio is f(h_e + h_t, P_e + P_t) - f(h_e, P_e) - f(h_t, P_t). Its likelihood ratio is
averaged over the conditions that the two sides may be in. With one condition this is standard PLDA.
"""

import heapq
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.vectors import VectorProbe, direction, length_normalise, posterior, stacked
from crossvoice.runtime.grouping import by_key
from crossvoice.runtime.records import Record

_MOST_HYPOTHESES = 4  # Judgement: the likeliest assignments of a voiceprint's recordings to conditions that are kept


class Plda(Record, frozen=True, tag="plda", tag_field="kind"):
    """A PLDA back end. A voiceprint has a row for each likely way to assign its recordings to conditions.

    The row holds that hypothesis's log probability, a 0 or 1 for each condition that it uses, and then h.
    """

    means: Floats  # [conditions, dimensions]
    projections: Floats  # [conditions, dimensions, rank] W^-1 V
    precisions: Floats  # [conditions, rank, rank]
    regularisation: dict[str, float]  # as chosen in training

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[Floats]:
        """A voiceprint for each group of probes."""
        return [self._hypotheses(group) for group in groups]

    def score(self, voiceprints: Sequence[Floats], probes: Sequence[VectorProbe]) -> Floats:
        """Uncalibrated log likelihood ratios, [voiceprints, probes]."""
        conditions = len(self.means)
        rows = np.concatenate(voiceprints)
        vectors, posteriors = stacked(probes, conditions)
        patterns = rows[:, 1 : 1 + conditions] @ 2.0 ** np.arange(conditions)
        scores = np.full((len(probes), len(rows)), -np.inf, np.float32)
        for condition in np.flatnonzero(posteriors.any(axis=0)).tolist():
            tests = np.flatnonzero(posteriors[:, condition])
            projected = length_normalise(vectors[tests] - self.means[condition]) @ self.projections[condition]
            llrs = np.empty((len(rows), len(tests)), np.float32)
            for pattern in np.unique(patterns):
                members = np.flatnonzero(patterns == pattern)
                enrolled = tuple(np.flatnonzero(rows[members[0], 1 : 1 + conditions]).tolist())
                llrs[members] = self._llrs(rows[members, 1 + conditions :], enrolled, projected, condition)
            llrs += rows[:, :1]
            sure = posteriors[tests, condition] == 1
            scores[tests[sure]] = llrs.T[sure]
            unsure = tests[~sure]
            scores[unsure] = np.logaddexp(scores[unsure], llrs.T[~sure] + np.log(posteriors[unsure, condition, None]))
        if len(rows) > len(voiceprints):
            scores = np.logaddexp.reduceat(scores, np.cumsum([0, *map(len, voiceprints[:-1])]), axis=1)
        return scores.T

    def facts(self) -> dict[str, object]:
        """The regularisation that training chose, for the model's summary."""
        return dict(self.regularisation)

    def _hypotheses(self, probes: Sequence[VectorProbe]) -> Floats:
        conditions = len(self.means)
        beam: list[tuple[float, tuple[int, ...]]] = [(1.0, ())]
        for probe in probes:
            choices = [(k, p) for k, p in enumerate(posterior(probe, conditions).tolist()) if p]
            beam = heapq.nlargest(
                _MOST_HYPOTHESES, ((weight * p, (*path, k)) for weight, path in beam for k, p in choices)
            )
        rows = np.zeros((len(beam), 1 + conditions + self.precisions.shape[1]), np.float32)
        for row, (weight, path) in zip(rows, beam, strict=True):
            row[0] = np.log(weight / sum(probability for probability, _ in beam))
            # Recordings in one condition share much of their residual, so they are averaged, not added.
            for k, members in by_key(range(len(probes)), path.__getitem__).items():
                row[1 + k] = 1
                row[1 + conditions :] += direction([probes[i] for i in members], self.means[k]) @ self.projections[k]
        return rows

    def _llrs(self, enrolments: Floats, enrolled: tuple[int, ...], tests: Floats, tested: int) -> Floats:
        """[enrolments, tests] from each side's h, when their conditions are known."""
        (joint, joint_scale), (first, first_scale), (second, second_scale) = (
            self._posterior(tuple(sorted(conditions))) for conditions in ((*enrolled, tested), enrolled, (tested,))
        )
        llrs: Floats = enrolments @ (tests @ joint).T
        llrs += np.einsum("er,er->e", enrolments @ (joint - first), enrolments)[:, None] / 2
        llrs += np.einsum("tr,tr->t", tests @ (joint - second), tests) / 2 + (first_scale + second_scale - joint_scale)
        return llrs

    @cached_property
    def _posterior(self) -> Callable[[tuple[int, ...]], tuple[Floats, float]]:
        @lru_cache(maxsize=256)
        def covariance_and_scale(conditions: tuple[int, ...]) -> tuple[Floats, float]:
            """(I + P)^-1 and log det(I + P) / 2 after one recording in each of these conditions."""
            precision = np.eye(precisions.shape[1]) + precisions[list(conditions)].sum(axis=0, dtype=float)
            return np.linalg.inv(precision).astype(np.float32), float(np.linalg.slogdet(precision)[1] / 2)

        precisions = self.precisions
        return covariance_and_scale

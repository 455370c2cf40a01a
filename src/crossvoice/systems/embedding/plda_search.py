"""Choosing PLDA's regularisation, and the cosine's share beside it, on held-out speakers and populations."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from crossvoice.arrays import Bools, Floats
from crossvoice.backend.blend import Blend, blended
from crossvoice.backend.plda import Plda
from crossvoice.backend.plda_training import Moments, Regularisation, choose_regularisation, fit_plda, measure_moments
from crossvoice.backend.vectors import LabelledVectors, VectorProbe
from crossvoice.calibration.rounds import Round, deal_rounds
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.metrics.error_rates import has_both_kinds, roc
from crossvoice.runtime.parallel import parallel_map

_HELD_OUT_SHARE = 0.25  # Judgement
_MOST_ROUNDS = 4  # Judgement: bounds the time of the search
_FOLD_RECORDINGS = 400  # Judgement: likewise
_COSINE_SHARES = 1.0, 0.5, 0.0
_FEWEST_POPULATIONS = 3  # Judgement: held out whole, to show how PLDA does on a new one
# Judgement: the minimum Cllr by which each share must beat the cosine, with and without such populations. What PLDA
# gains on its own corpus says little of another.
_MARGINS = {True: (0, 0.005, 0.05), False: (0, 0.075, 0.2)}


@dataclass(frozen=True)
class _HeldOutFold:
    probes: list[VectorProbe]
    is_trial: Bools  # [probes, probes]
    is_target: Bools  # [trials]
    in_one_condition: Bools  # [trials]
    across_sessions: bool

    def scores(self, back_end: Plda | Blend) -> Floats:
        voiceprints = back_end.enrol([[probe] for probe in self.probes], [None] * len(self.probes))
        return back_end.score(voiceprints, self.probes)[self.is_trial]


@dataclass(frozen=True)
class _HeldOutRound:
    others: LabelledVectors
    moments: Moments  # of the others
    folds: list[_HeldOutFold]

    def scores(self, back_end: Plda | Blend) -> Floats:
        return np.concatenate([fold.scores(back_end) for fold in self.folds])

    def by_share(self, regularisation: Regularisation) -> Floats:
        """[shares, trials]"""
        blend = blended(fit_plda(self.moments, regularisation), self.others, 1.0)
        return np.array([self.scores(structs.replace(blend, cosine_share=share)) for share in _COSINE_SHARES])


def choose_plda(data: TrainingSet, vectors: LabelledVectors, seed: int, *, blend: bool) -> tuple[Regularisation, float]:
    """The regularisation with the least minimum Cllr on held-out trials, and the cosine's share within a condition.

    With `blend`, the cosine keeps all of that share which PLDA has not clearly earned. Without, it has none.
    """
    start, dealt = Regularisation.guess(vectors), deal_rounds(data, np.random.default_rng(seed), _HELD_OUT_SHARE)
    rounds = list(parallel_map(lambda held_out: _held_out(held_out, data, vectors), dealt[:_MOST_ROUNDS]))
    folds = [fold for held_out in rounds for fold in held_out.folds]
    if not folds or not has_both_kinds(is_target := np.concatenate([fold.is_target for fold in folds])):
        return start, float(blend)

    across_sessions = np.concatenate([np.full_like(fold.is_target, fold.across_sessions) for fold in folds])

    def least_cllr(scores: Floats, chosen: Bools) -> float:
        """Populations with second sessions count for half, as the others cannot show what lasts to another day."""
        kinds = [
            rows for rows in (chosen & across_sessions, chosen & ~across_sessions) if has_both_kinds(is_target[rows])
        ]
        return float(np.mean([roc(scores[rows], is_target[rows]).convex_hull().cllr() for rows in kinds] or [1]))

    def cost(regularisation: Regularisation) -> float:
        scores = parallel_map(lambda held_out: held_out.scores(fit_plda(held_out.moments, regularisation)), rounds)
        return least_cllr(np.concatenate(list(scores)), np.ones_like(is_target))

    best, within = choose_regularisation(start, cost), np.concatenate([fold.in_one_condition for fold in folds])
    if not blend or not has_both_kinds(is_target[within]):
        return best, float(blend)
    wholes = {population.number for held_out in dealt for population, _ in held_out.folds if population.whole}
    margins = _MARGINS[len(wholes) >= _FEWEST_POPULATIONS]
    by_share = np.hstack(list(parallel_map(lambda held_out: held_out.by_share(best), rounds)))
    costs = [least_cllr(scores, within) + margin for scores, margin in zip(by_share, margins, strict=True)]
    return best, _COSINE_SHARES[int(np.argmin(costs))]


def _held_out(held_out: Round, data: TrainingSet, vectors: LabelledVectors) -> _HeldOutRound:
    rows, folds = {example: row for row, example in enumerate(data.examples)}, []
    for _, whole_fold in held_out.folds:
        fold = replace(whole_fold, examples=whole_fold.examples[:_FOLD_RECORDINGS])
        held, (is_trial, is_target) = vectors[np.array([rows[example] for example in fold.examples])], fold.key()
        certain = np.eye(vectors.condition_count, dtype=np.float32)[held.conditions]
        probes = [VectorProbe(vector, condition, 1.0) for vector, condition in zip(held.vectors, certain, strict=True)]
        in_one_condition = np.equal.outer(held.conditions, held.conditions)[is_trial]
        folds.append(_HeldOutFold(probes, is_trial, is_target, in_one_condition, fold.across_sessions))
    others = vectors[np.flatnonzero([example.speaker not in held_out.excluded for example in data.examples])]
    return _HeldOutRound(others, measure_moments(others), folds)

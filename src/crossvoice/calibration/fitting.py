"""Fitting a calibration by logistic regression, with parameters shared between pairs of conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.transform import Calibration, SideInformation
from crossvoice.corpus.key import as_key

# Trials of one speaker are far from independent, so the data's weight against the priors is counted in speakers.
_WEIGHT_PER_SPEAKER = 20.0  # Judgement: the independent trials that one speaker is worth
# Judgement: the prior standard deviations of a table's common value, rows and columns, diagonal, and single cells.
_LOG_SLOPE_PRIOR = (1.5, 0.25, 0.25, 0.1)
_OFFSET_PRIOR = (10.0, 1.0, 1.0, 0.4)
_DURATION_PRIOR = (1.5, 1.5, 5.0, 5.0)  # Judgement: the same for the two gains and the two shifts
_TRIALS_TO_TRUST_A_CELL = 30.0  # Judgement: the trials that the pooled non-target moments count for in every cell

Fusion = Literal["conditioned", "plain"]  # weights for each pair of conditions, or the same for all


@dataclass(frozen=True)
class LabelledTrials:
    """Scored trials with their key and side information, one row each."""

    scores: Floats  # [systems, trials]
    enrolments: SideInformation
    tests: SideInformation
    is_target: Bools
    speakers: Ints  # [trials, 2] a number for each side's speaker
    takes: Ints  # [trials, 2] a number for each side's stretch of speech

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_target", as_key(self.is_target, self.scores.shape[1]))

    @classmethod
    def joined(cls, parts: Sequence["LabelledTrials"]) -> "LabelledTrials":
        """Concatenate lists that share no speaker, renumbering their speakers and takes so that none clash."""
        spacing = 1 + max(int(part.takes.max(initial=0)) for part in parts)
        return cls(
            np.hstack([part.scores for part in parts]),
            SideInformation.joined([part.enrolments for part in parts]),
            SideInformation.joined([part.tests for part in parts]),
            np.concatenate([part.is_target for part in parts]),
            np.concatenate([part.speakers + i * spacing for i, part in enumerate(parts)]),
            np.concatenate([part.takes + i * spacing for i, part in enumerate(parts)]),
        )

    def __getitem__(self, rows: Ints) -> "LabelledTrials":
        return LabelledTrials(
            self.scores[:, rows],
            self.enrolments[rows],
            self.tests[rows],
            self.is_target[rows],
            self.speakers[rows],
            self.takes[rows],
        )

    def pairs(self) -> Floats:
        """[trials, conditions^2] the probability of each pair of conditions."""
        outer = self.enrolments.conditions[:, :, None] * self.tests.conditions[:, None, :]
        return outer.reshape(len(outer), -1).astype(np.float64)

    def llrs(self, calibration: Calibration) -> Floats:
        """[trials] the unbounded LLRs that this calibration gives."""
        pairs, duration_terms = self.pairs(), calibration.duration_terms(self.enrolments.seconds, self.tests.seconds)
        return calibration.combine(list(self.scores), lambda table: pairs @ table.ravel(), *duration_terms)


def fit_calibration(trials: LabelledTrials, fusion: Fusion = "conditioned") -> Calibration:
    """Minimise Cllr, with Gaussian priors that draw each pair of conditions towards the others."""
    from scipy.optimize import minimize

    if fusion == "plain":
        enrolments, tests = (
            SideInformation(np.ones((len(side.seconds), 1)), side.seconds) for side in (trials.enrolments, trials.tests)
        )
        pooled = fit_calibration(replace(trials, enrolments=enrolments, tests=tests))
        cells = np.ones((trials.tests.conditions.shape[1],) * 2)
        return Calibration(pooled.slopes * cells, pooled.offsets * cells, pooled.gains, pooled.shifts, pooled.longest)
    start, calibration_of, objective = _problem(trials)
    return calibration_of(
        minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxcor": 30, "ftol": 1e-7}).x
    )


def _problem(
    trials: LabelledTrials,
) -> tuple[Floats, Callable[[Floats], Calibration], Callable[[Floats], tuple[float, Floats]]]:
    """The starting parameters, a function from parameters to a calibration, and the cost with its gradient.

    Parameters are in units of their prior standard deviations.
    """
    from scipy.special import expit

    systems, conditions = len(trials.scores), trials.tests.conditions.shape[1]
    pairs, targets = trials.pairs(), trials.is_target
    centres, spreads = _nontarget_moments(trials.scores[:, ~targets], pairs[~targets])
    slope_terms, offset_terms = _terms(conditions, _LOG_SLOPE_PRIOR), _terms(conditions, _OFFSET_PRIOR)
    # Judgement: the longest 2 % of recordings are too few to learn the effect of duration from.
    longest = np.array([np.quantile(side.seconds, 0.98) for side in (trials.enrolments, trials.tests)])
    signs, weights = np.where(targets, 1.0, -1.0), _trial_weights(trials)

    def calibration_of(parameters: Floats) -> Calibration:
        tables, durations = parameters[:-4].reshape(systems + 1, -1), parameters[-4:] * _DURATION_PRIOR
        slopes = 2 / systems * np.exp(np.clip(tables[1:] @ slope_terms, -20, 20)) / spreads
        offsets = tables[0] @ offset_terms - (slopes * centres).sum(axis=0)
        shape = (conditions, conditions)
        return Calibration(slopes.reshape(-1, *shape), offsets.reshape(shape), durations[:2], durations[2:], longest)

    start = np.zeros((systems + 1) * len(slope_terms) + 4)
    duration_terms = np.stack(calibration_of(start).duration_terms(trials.enrolments.seconds, trials.tests.seconds))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        calibration = calibration_of(parameters)
        llrs = calibration.combine(list(trials.scores), lambda table: pairs @ table.ravel(), *duration_terms)
        p_correct = expit(signs * llrs)
        cost = weights @ (np.maximum(-signs * llrs, 0) - np.log(np.maximum(p_correct, 1 - p_correct)))
        by_llr = weights * signs * (p_correct - 1)
        by_table = by_llr * np.exp(calibration.gains @ duration_terms)
        by_offset = by_table @ pairs
        by_slope = (by_table * trials.scores) @ pairs - by_offset * centres
        gradient = [
            offset_terms @ by_offset,
            ((by_slope * calibration.slopes.reshape(systems, -1)) @ slope_terms.T).ravel(),
            np.append(duration_terms @ (by_llr * (llrs - calibration.shifts @ duration_terms)), duration_terms @ by_llr)
            * _DURATION_PRIOR,
        ]
        return float(cost + parameters @ parameters / 2), np.concatenate(gradient) + parameters

    return start, calibration_of, objective


def _terms(conditions: int, deviations: tuple[float, float, float, float]) -> Floats:
    """[terms, conditions^2]: what each parameter adds to each cell of a table."""
    whole, line, diagonal, cell = deviations
    identity, ones = np.eye(conditions), np.ones((1, conditions))
    lines = [line * np.kron(identity, ones), line * np.kron(ones, identity)]
    return np.vstack([whole * np.kron(ones, ones), *lines, diagonal * identity.ravel(), cell * np.eye(conditions**2)])


def _nontarget_moments(scores: Floats, pairs: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation [systems, conditions^2] of non-target scores, which are plentiful."""
    mean, variance = scores.mean(axis=1, keepdims=True), scores.var(axis=1, keepdims=True) + 1e-12
    counts = pairs.sum(axis=0) + _TRIALS_TO_TRUST_A_CELL
    shifts = (scores - mean) @ pairs / counts
    squares = ((scores - mean) ** 2 @ pairs + _TRIALS_TO_TRUST_A_CELL * variance) / counts
    return mean + shifts, np.sqrt(squares - shifts**2)


def _trial_weights(trials: LabelledTrials) -> Floats:
    """Targets and non-targets weigh the same in all, and so does each enrolled speaker."""
    _, group, counts = np.unique(2 * trials.speakers[:, 0] + trials.is_target, return_inverse=True, return_counts=True)
    weights = 1 / counts[group]
    for kind in (trials.is_target, ~trials.is_target):
        weights[kind] /= 2 * weights[kind].sum()
    return np.asarray(weights * _WEIGHT_PER_SPEAKER * len(np.unique(trials.speakers[trials.is_target, 0])))

"""Fitting a calibration by logistic regression, with parameters shared between pairs of conditions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import structs

from crossvoice.arrays import Floats
from crossvoice.calibration.transform import DURATION_TERMS, Calibration, trial_terms
from crossvoice.calibration.trials import LabelledTrials, Setting, listed_llrs
from crossvoice.conditions.quality import MEASURES

# Trials of one speaker are far from independent, so the data's weight against the priors is counted in speakers.
_WEIGHT_PER_SPEAKER = 20.0  # Judgement: the independent trials that one speaker is worth
# Judgement: the prior standard deviations of a table's common value, rows and columns, diagonal, and single cells.
_LOG_SLOPE_PRIOR = (1.5, 0.25, 0.25, 0.1)
_OFFSET_PRIOR = (10.0, 1.0, 1.0, 0.4)
# Judgement: the same for the gains and the shifts, of durations, of qualities that differ, and of shared ones.
_TERMS = DURATION_TERMS, len(MEASURES), len(MEASURES)
_TERM_PRIOR = np.repeat([(1.5, 0.5, 0.5), (5.0, 1.5, 3.0)], _TERMS, axis=1)
# Judgement: until trials show otherwise, each side that is unfamiliar to the full keeps a twentieth of the evidence.
_TERM_MEANS = np.zeros_like(_TERM_PRIOR)
_TERM_MEANS[0, DURATION_TERMS + MEASURES.index("unfamiliarity") :: len(MEASURES)] = -3.0, -6.0
# Poor quality never adds confidence, and a trouble that both sides share is never evidence of one speaker.
_TERM_CEILING = (np.repeat([(np.inf, 0, 0), (np.inf, np.inf, 0)], _TERMS, axis=1) - _TERM_MEANS) / _TERM_PRIOR
# Measured: labels are softened by this over the cube of the speakers. Four who are never confused must not give a
# boundless slope, and a square would understate the evidence of sixteen.
_DOUBT = 4.0
_TRIALS_TO_TRUST_A_CELL = 30.0  # Judgement: the trials that the pooled non-target moments count for in every cell

Fusion = Literal["conditioned", "plain"]  # weights for each pair of conditions, or the same for all


def fit_calibration(trials: LabelledTrials, fusion: Fusion = "conditioned") -> Calibration:
    """Minimise Cllr, with Gaussian priors that draw each pair of conditions towards the others."""
    from scipy.optimize import Bounds, minimize

    if fusion == "plain":
        enrolments, tests = (
            replace(side, conditions=np.ones((len(side.seconds), 1))) for side in (trials.enrolments, trials.tests)
        )
        pooled = fit_calibration(replace(trials, enrolments=enrolments, tests=tests))
        cells = np.ones((trials.tests.conditions.shape[1],) * 2)
        return structs.replace(pooled, slopes=pooled.slopes * cells, offsets=pooled.offsets * cells)
    start, calibration_of, objective = _problem(trials)
    bounds = Bounds(-np.inf, np.append(np.full(len(start) - _TERM_CEILING.size, np.inf), _TERM_CEILING))
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxcor": 30, "ftol": 1e-7})
    return calibration_of(best.x)


def _problem(
    trials: LabelledTrials,
) -> tuple[Floats, Callable[[Floats], Calibration], Callable[[Floats], tuple[float, Floats]]]:
    """The starting parameters, a function from parameters to a calibration, and the cost with its gradient.

    Parameters are in units of their prior standard deviations.
    """
    from scipy.special import expit

    scores, pairs, targets, longest = trials.scores, trials.pairs(), trials.is_target, trials.longest
    systems, conditions = scores.shape[1], trials.tests.conditions.shape[1]
    # A studio's few speakers share so much that they would misplace a pair of conditions that the corpus seldom has.
    strangers = ~targets & (trials.settings == Setting.RECORDED)
    centres, spreads = _nontarget_moments(scores[strangers].T, pairs[strangers])
    slope_terms, offset_terms = _table_terms(conditions, _LOG_SLOPE_PRIOR), _table_terms(conditions, _OFFSET_PRIOR)
    terms = trial_terms(trials.enrolments, trials.tests, longest)
    signs, weights = np.where(targets, 1.0, -1.0), _trial_weights(trials)
    doubt = _DOUBT / max(3, len(np.unique(trials.speakers))) ** 3

    def calibration_of(parameters: Floats) -> Calibration:
        tables = parameters[: -_TERM_PRIOR.size].reshape(systems + 1, -1)
        of_terms = _TERM_MEANS + parameters[-_TERM_PRIOR.size :].reshape(2, -1) * _TERM_PRIOR
        slopes = 2 / systems * np.exp(np.clip(tables[1:] @ slope_terms, -20, 20)) / spreads
        offsets = tables[0] @ offset_terms - (slopes * centres).sum(axis=0)
        (gains, shifts), (quality_gains, quality_shifts) = np.hsplit(of_terms, [DURATION_TERMS])
        slopes, offsets = slopes.reshape(-1, conditions, conditions), offsets.reshape(conditions, conditions)
        return Calibration(slopes, offsets, gains, shifts, longest, quality_gains, quality_shifts)

    def objective(parameters: Floats) -> tuple[float, Floats]:
        calibration = calibration_of(parameters)
        llrs, line, duration_gain, quality_gain = listed_llrs(calibration, scores, pairs, terms)
        p_correct = expit(signs * llrs)
        cost = weights @ (
            np.maximum(-signs * llrs, 0) - np.log(np.maximum(p_correct, 1 - p_correct)) + doubt * signs * llrs
        )
        by_llr = weights * signs * (p_correct - 1 + doubt)
        by_shift = by_llr * quality_gain
        by_line = by_shift * duration_gain
        by_gains = np.append(by_line * line @ terms[:, :DURATION_TERMS], by_llr * llrs @ terms[:, DURATION_TERMS:])
        by_tables = np.vstack([by_line, by_line * scores.T]) @ pairs
        by_slope = by_tables[1:] - by_tables[0] * centres
        gradient = [
            offset_terms @ by_tables[0],
            (by_slope * calibration.slopes.reshape(systems, -1)) @ slope_terms.T,
            np.stack([by_gains, by_shift @ terms]) * _TERM_PRIOR,
        ]
        return float(cost + parameters @ parameters / 2), np.concatenate(gradient, axis=None) + parameters

    # Every gain starts at 1, as trials whose evidence is all but removed could not show that they deserve more.
    start = np.append(np.zeros((systems + 1) * len(slope_terms)), -_TERM_MEANS / _TERM_PRIOR)
    return start, calibration_of, objective


def _table_terms(conditions: int, deviations: tuple[float, float, float, float]) -> Floats:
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
    """Targets and non-targets weigh the same in all."""
    totals = np.bincount(trials.is_target, trials.weights)[trials.is_target.astype(int)]
    speakers = len(np.unique(trials.speakers[trials.is_target, 0]))
    return np.asarray(trials.weights / (2 * totals) * _WEIGHT_PER_SPEAKER * speakers)

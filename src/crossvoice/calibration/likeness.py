"""Strangers from a collection that calibration never saw.

People who share a language, an accent, a script or a studio score more alike than the strangers of a broad corpus do,
and no simulator gives them all of that. Their likeness is the share of the way from the usual non-target score to the
usual target score that they cover. As a share, it means the same for any system and any encoder.
"""

from dataclasses import replace

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.regression import Regression
from crossvoice.calibration.transform import trial_terms
from crossvoice.calibration.trials import LabelledTrials, Setting

LEVELS = 4  # Judgement: of likeness, evenly from none to the most

_MOST_LIKENESS = 0.45  # Measured: with the built-in encoder, in the most alike of its training collections
_LIKENESS_LIMIT = 0.8  # Judgement: even for a system that studios sway
_LEAST_GAP = 0.3  # Judgement: of the usual way. A straight line may predict less, or none, for poor recordings
_ACROSS_CONDITIONS = 0.5 * _MOST_LIKENESS  # Judgement: people recorded in two conditions share no place or device
_BROAD_SHARE = 0.25  # Judgement: likeness is counted from the population that this share of them lie below


def with_alike_strangers(trials: LabelledTrials, rng: np.random.Generator) -> tuple[LabelledTrials, Ints]:
    """The trials with their non-targets raised to a level of likeness drawn for each, and which level that was."""
    strangers, as_recorded = ~trials.is_target, trials.settings == Setting.RECORDED
    design = np.column_stack([trials.pairs(), trial_terms(trials.enrolments, trials.tests, trials.longest)])
    low, high = (Regression.fitted(design[rows], trials.scores[rows])(design) for rows in (strangers, ~strangers))
    usual_gap = np.maximum(np.median((high - low)[as_recorded], axis=0), 1e-12)
    excess, gaps = trials.scores - low, np.maximum(high - low, _LEAST_GAP * usual_gap)
    own = _likeness_of_populations(trials.populations, excess, gaps, strangers & as_recorded)

    in_one_condition = np.einsum("tk,tk->t", trials.enrolments.conditions, trials.tests.conditions)
    most = np.minimum(_MOST_LIKENESS + _sway_of_studios(trials, excess / usual_gap), _LIKENESS_LIMIT)  # [systems]
    levels, together = rng.integers(LEVELS, size=len(design)) * strangers, np.maximum(in_one_condition, ~as_recorded)
    likeness = levels[:, None] / (LEVELS - 1) * (_ACROSS_CONDITIONS + np.outer(together, most - _ACROSS_CONDITIONS))
    return replace(trials, scores=trials.scores + np.maximum(likeness - own.clip(0), 0) * gaps), levels


def _likeness_of_populations(populations: Ints, excess: Floats, gaps: Floats, strangers: Bools) -> Floats:
    """[trials, systems] how alike the strangers of each trial's population already are, beyond those of a broad one."""
    risen, way = (
        np.stack([np.bincount(populations, column * strangers) for column in values.T], axis=1)
        for values in (excess, gaps)
    )
    likeness = risen / np.maximum(way, 1e-12)
    return np.asarray((likeness - np.quantile(likeness[way[:, 0] > 0], _BROAD_SHARE, axis=0))[populations])


def _sway_of_studios(trials: LabelledTrials, likeness: Floats) -> Floats:
    """[systems] how far the median studio moves its strangers, in a way that side information does not foresee.

    A system that takes a shared microphone for a shared voice will do so in real collections too.
    """
    strangers = ~trials.is_target & (trials.settings == Setting.ONE_STUDIO)
    studios = trials.studios[strangers, 0]
    means = [likeness[strangers][studios == studio].mean(axis=0) for studio in np.unique(studios)]
    return np.asarray(np.median(np.abs(means or [np.zeros(likeness.shape[1])]), axis=0))

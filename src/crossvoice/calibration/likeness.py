"""Strangers from a collection that calibration never saw.

People who share a language, an accent or a script score more alike than the strangers of a broad corpus do, and no
simulator gives them those. Their likeness is the share of the way from the usual non-target score to the usual
target score that they cover. As a share, it means the same for any system and any encoder.
"""

from dataclasses import replace

import numpy as np

from crossvoice.arrays import Ints
from crossvoice.calibration.regression import Regression
from crossvoice.calibration.transform import trial_terms
from crossvoice.calibration.trials import LabelledTrials, Setting

# Judgement: evenly up to the most that was measured with the built-in encoder, on actors who read one script in one
# booth. Strangers who were recorded in two conditions share no place or device, and get half.
LIKENESS = np.array([0.0, 0.15, 0.3, 0.45])

_ACROSS_CONDITIONS = 0.5
_BROAD_SHARE = 0.25  # Judgement: likeness is counted from the population that this share of them lie below


def with_alike_strangers(trials: LabelledTrials, rng: np.random.Generator) -> tuple[LabelledTrials, Ints]:
    """The trials with their non-targets raised to a `LIKENESS` drawn for each, and which that was."""
    pairs, strangers = trials.pairs(), ~trials.is_target
    design = np.column_stack([pairs, trial_terms(trials.enrolments, trials.tests, trials.longest)])
    low, high = (Regression.fitted(design[rows], trials.scores[rows])(design) for rows in (strangers, ~strangers))
    gaps = np.maximum(high - low, 1e-12)

    recorded, count = strangers & (trials.settings == Setting.RECORDED), trials.populations.max() + 1
    excess, room = (
        np.stack([np.bincount(trials.populations[recorded], column, count) for column in values[recorded].T], axis=1)
        for values in (trials.scores - low, gaps)
    )
    own = excess / np.maximum(room, 1e-12)  # [populations, systems] how alike each one's strangers already are
    own -= np.quantile(own[room[:, 0] > 0], _BROAD_SHARE, axis=0)

    levels = rng.integers(len(LIKENESS), size=len(pairs)) * strangers
    in_one_condition = np.einsum("tk,tk->t", trials.enrolments.conditions, trials.tests.conditions)
    together = np.maximum(in_one_condition, trials.settings != Setting.RECORDED)
    likeness = LIKENESS[levels] * (_ACROSS_CONDITIONS + (1 - _ACROSS_CONDITIONS) * together)
    raised = np.maximum(likeness[:, None] - own[trials.populations].clip(0), 0)
    return replace(trials, scores=trials.scores + raised * gaps), levels

"""The bootstrap of an EER over speakers, who are drawn with replacement.

Trials that share a speaker err together, so speakers are drawn, not trials. One draw serves both sides:
a target trial counts as often as its speaker was drawn, and a non-target trial as the product of its two.
"""

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.metrics.error_rates import keyed, score_bins
from crossvoice.metrics.hull import crossing, pool
from crossvoice.runtime.compiled import kernel

_UNDEFINED = -1.0  # a kernel cannot be trusted with NaN


def draw_speakers(speakers: int, resamples: int, seed: int) -> Ints:
    """[resamples, speakers]: how often each speaker is drawn. Systems that share the draws are paired."""
    return np.random.default_rng(seed).multinomial(speakers, np.full(speakers, 1 / speakers), resamples)


def resampled_eers(scores: Floats, is_target: Bools, speakers: Ints, draws: Ints) -> Floats:
    """The EER [resamples] of each draw, or NaN if it leaves only one kind of trial. `speakers` is [2, trials]."""
    scores, is_target = keyed(scores, is_target)
    bins = score_bins(scores, is_target)
    # Unsigned indices spare the kernel a test for negative ones.
    trials = np.stack([bins, *speakers], axis=1, dtype=np.uint32, casting="unsafe")
    eers = _resampled_eers(trials[is_target], trials[~is_target], int(bins.max()) + 1, draws)
    return np.where(eers == _UNDEFINED, np.nan, eers)


@kernel
def _resampled_eers(target_trials: Ints, nontarget_trials: Ints, bins: int, draws: Ints) -> Floats:
    eers = np.empty(len(draws))
    for resample, drawn in enumerate(draws):
        targets, nontargets = np.zeros(bins, np.int64), np.zeros(bins, np.int64)
        for i in range(len(target_trials)):
            targets[target_trials[i, 0]] += drawn[target_trials[i, 1]]
        for i in range(len(nontarget_trials)):
            nontargets[nontarget_trials[i, 0]] += drawn[nontarget_trials[i, 1]] * drawn[nontarget_trials[i, 2]]
        corners = pool(targets, nontargets)
        targets, nontargets = targets[:corners], nontargets[:corners]
        eers[resample] = crossing(targets, nontargets) if targets.sum() and nontargets.sum() else _UNDEFINED
    return eers

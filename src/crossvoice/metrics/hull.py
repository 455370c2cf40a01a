"""The convex hull of an ROC and its equal error rate, from trials counted in bins of rising score."""

from crossvoice.arrays import Ints
from crossvoice.runtime.compiled import kernel


@kernel
def pool(targets: Ints, nontargets: Ints) -> int:
    """Pool adjacent violators (PAV) in place, until the share of targets rises from bin to bin.

    The pooled bins are left at the front of the arrays, and their number is returned.
    """
    top = -1
    for i in range(len(targets)):
        pooled_targets, pooled_nontargets = targets[i], nontargets[i]
        while top >= 0 and targets[top] * pooled_nontargets >= pooled_targets * nontargets[top]:
            pooled_targets += targets[top]
            pooled_nontargets += nontargets[top]
            top -= 1
        top += 1
        targets[top], nontargets[top] = pooled_targets, pooled_nontargets
    return top + 1


@kernel
def crossing(targets: Ints, nontargets: Ints) -> float:
    """The EER: where the straight lines between thresholds meet miss rate = false-alarm rate."""
    all_targets, all_nontargets = int(targets.sum()), int(nontargets.sum())
    miss, false_alarm = 0.0, 1.0
    for i in range(len(targets)):
        rise, fall = float(targets[i] / all_targets), float(nontargets[i] / all_nontargets)
        if miss + rise >= false_alarm - fall:
            return miss + rise * (false_alarm - miss) / (rise + fall)
        miss, false_alarm = miss + rise, false_alarm - fall
    return miss

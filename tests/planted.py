"""Simulated trials whose true likelihood ratios are known."""

import numpy as np

from crossvoice.calibration.transform import SideInformation
from crossvoice.calibration.trials import LabelledTrials
from crossvoice.conditions.quality import MEASURES


def side(conditions, seconds, measures=None):
    return SideInformation(
        conditions, seconds, np.zeros((len(seconds), len(MEASURES))) if measures is None else measures
    )


def labelled(scores, enrolments, tests, is_target, speakers, takes=None):
    nothing = np.zeros(len(is_target), int)
    takes = 2 * speakers + [0, 1] if takes is None else takes
    return LabelledTrials(
        scores, enrolments, tests, is_target, speakers, takes, nothing, 0 * speakers - 1, 1.0 + nothing
    )


def planted(count, seed=0, systems=1, speakers=200):
    """Independent trials and their true LLRs. The scores are scaled and shifted in each pair of conditions."""
    rng = np.random.default_rng(seed)
    is_target = rng.random(count) < 0.3
    a, b = rng.integers(2, size=(2, count))
    seconds = rng.uniform(2, 30, (2, count))
    # With two systems, each is deaf in one test condition.
    separation = np.where(a == b, 3.0, 2.0) * np.array([b != s if systems > 1 else b >= 0 for s in range(systems)])
    evidence = rng.normal(separation * is_target)
    llrs = (separation * evidence - separation**2 / 2).sum(axis=0)
    enrolled = rng.integers(speakers, size=count)
    pairs = np.stack(
        [enrolled, np.where(is_target, enrolled, (enrolled + rng.integers(1, speakers, count)) % speakers)], axis=1
    )
    sides = side(np.eye(2)[a], seconds[0]), side(np.eye(2)[b], seconds[1])
    return labelled((evidence * (1 + b) + 5 * a - 3 * b).T, *sides, is_target, pairs), llrs


def ten_seconds(count):
    return side(np.ones((count, 1)), np.full(count, 10.0))


def among_speakers(count, separation, rng, recordings=3):
    """All pairs of a few recordings of each speaker, some of whom score higher than others.

    Scores have unit variance, and targets lie `separation` higher, so `true_llr` holds.
    """
    first, second = np.triu_indices(count * recordings, 1)
    takes = np.stack([first, second], axis=1)
    speakers = takes // recordings
    is_target = speakers[:, 0] == speakers[:, 1]
    of_speaker, of_pair = rng.normal(size=count), rng.normal(size=(count, count))
    shared = np.where(is_target, 0.4**0.5 * of_pair[*speakers.T], 0.1**0.5 * of_speaker[speakers].sum(axis=1))
    shared += ~is_target * 0.2**0.5 * of_pair[*speakers.T]
    scores = separation * is_target + shared + 0.6**0.5 * rng.normal(size=len(first))
    swapped = rng.random(len(first)) < 0.5
    takes[swapped], speakers[swapped] = takes[swapped, ::-1], speakers[swapped, ::-1]
    return labelled(scores[:, None], ten_seconds(len(first)), ten_seconds(len(first)), is_target, speakers, takes)


def true_llr(scores, separation):
    return separation * scores - separation**2 / 2

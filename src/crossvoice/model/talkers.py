"""Whether a recording seems to hold two talkers."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.frontend.extraction import Utterance
from crossvoice.model.model import Model, Probe

SPLIT_LLR = -0.5  # Judgement: two halves of one recording that compare below this are taken for two voices

_PIECE_SECONDS = 2.0  # Judgement
_MOST_PIECES = 16  # Judgement: bounds the time for a long recording
_FEWEST_PIECES = 2  # Judgement: of each talker


def seems_two_talkers(model: Model, utterance: Utterance, whole: Probe) -> bool | None:
    """Whether the two most different parts of the speech look like different speakers; None if it cannot tell."""
    llr = split_llr(model, utterance, whole)
    return None if llr is None else llr < SPLIT_LLR


def split_llr(model: Model, utterance: Utterance, whole: Probe) -> float | None:
    """Cut the speech into pieces, sort them into two groups by their scores, and compare the groups.

    None if there is too little speech to tell, or no calibration to tell with.
    """
    count = min(int(whole.seconds / _PIECE_SECONDS), *(len(observation.features) for observation in utterance))
    if count < 2 * _FEWEST_PIECES or model.calibrator is None:
        return None
    pieces = np.linspace(0, count - 1, min(count, _MOST_PIECES)).round().astype(int)
    condition = int(whole.conditions.argmax())

    def llrs(groups: Sequence[Ints]) -> Floats:
        probes = model.probe(
            [[observation.part(group, count) for observation in utterance] for group in groups],
            [condition] * len(groups),
        )
        voiceprints = model.enrol([[probe] for probe in probes], [None] * len(probes))
        one_way = model.score(voiceprints, probes).unbounded()
        return (one_way + one_way.T) / 2

    first = _bisected(llrs(list(pieces[:, None])))
    return float(llrs([pieces[first], pieces[~first]])[0, 1])


def _bisected(likeness: Floats) -> Bools:
    """Order the pieces along their main axis of difference, and cut where the two sides are least alike."""
    size = len(likeness)
    # A piece's score against itself is far too high, so it takes that of its best match.
    np.fill_diagonal(likeness, -np.inf)
    np.fill_diagonal(likeness, likeness.max(axis=1))
    centring = np.eye(size) - 1 / size
    ranks = np.linalg.eigh(centring @ likeness @ centring)[1][:, -1].argsort().argsort()
    cuts = [ranks < cut for cut in range(_FEWEST_PIECES, size - _FEWEST_PIECES + 1)]
    return min(cuts, key=lambda first: float(likeness[first][:, ~first].mean()))

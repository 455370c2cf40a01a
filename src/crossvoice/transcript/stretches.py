"""Cutting long speech, at its pauses, into stretches that a recogniser can take whole."""

import math
from itertools import pairwise

import numpy as np

from crossvoice.arrays import Floats

LONGEST_SECONDS = 20.0  # Judgement: the most that the recogniser is given at once

_LONG_PAUSE = 3.0  # Judgement: a recogniser invents words for silence, so no longer pause is passed to it
_MARGIN = 0.25  # Judgement: seconds kept on each side of the speech, for weak first and last sounds


def stretches(spans: Floats, seconds: float) -> list[tuple[float, float]]:
    """Times that cover the ordered `spans` [spans, 2] of a recording so many seconds long, and do not overlap."""
    pauses = spans[1:, 0] - spans[:-1, 1]
    middles = spans[:-1, 1] + pauses / 2
    starts = np.maximum(spans[:, 0] - _MARGIN, np.append(0, middles))
    ends = np.minimum(spans[:, 1] + _MARGIN, np.append(middles, seconds))

    def divided(first: int, last: int) -> list[tuple[float, float]]:
        length = ends[last] - starts[first]
        if first == last or length <= LONGEST_SECONDS:
            return list(pairwise(np.linspace(starts[first], ends[last], math.ceil(length / LONGEST_SECONDS) + 1)))
        place = (middles[first:last] - starts[first]) / length
        cut = first + int(np.argmax((pauses[first:last] + 0.05) * place * (1 - place)))  # long, and near the middle
        return divided(first, cut) + divided(cut + 1, last)

    breaks = [0, *(np.flatnonzero(pauses > _LONG_PAUSE) + 1).tolist(), len(spans)]
    return [(float(a), float(b)) for first, stop in pairwise(breaks) for a, b in divided(first, stop - 1)]

"""Compensation in the feature domain. Each function takes and returns [frames, dimensions]."""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Literal

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.spectrum import column_means
from crossvoice.runtime.compiled import kernel

Method = Literal["none", "mean", "mean-variance", "warp", "gaussianise"]

WARP_FRAMES = 301  # Paper: the 3 s window of Pelecanos and Sridharan (2001)
_SPREAD_FLOOR = 1e-3  # Judgement: keeps a constant feature finite


def subtract_mean(frames: Floats) -> Floats:
    """Cepstral mean subtraction over the whole recording."""
    return frames - column_means(frames)


def standardise(frames: Floats) -> Floats:
    """Cepstral mean and variance normalisation (CMVN) over the whole recording."""
    centred = subtract_mean(frames)
    return np.asarray(centred / np.maximum(np.sqrt(np.mean(centred**2, axis=0)), _SPREAD_FLOOR))


def warp(frames: Floats, window: int = WARP_FRAMES) -> Floats:
    """Feature warping (Pelecanos and Sridharan, 2001): x -> inverse normal CDF of its rank in a window.

    The window slides with the frame and stops at the ends. Tied values share their middle rank.
    """
    window = min(window, len(frames))
    ranks = np.arange(1, 2 * window) / (2 * window)
    deviates = np.array([NormalDist().inv_cdf(rank) for rank in ranks], np.float32)
    return np.ascontiguousarray(_warp_rows(np.ascontiguousarray(frames.T), window, deviates).T)


def rasta(frames: Floats) -> Floats:
    """RASTA (Hermansky and Morgan, 1994): H(z) = 0.1 (2 + 1/z - 1/z^3 - 2/z^4) / (1 - 0.98/z).

    The filter starts at rest on the recording's mean, so a fixed channel leaves no transient.
    """
    from scipy.signal import lfilter

    filtered = lfilter([0.2, 0.1, 0.0, -0.1, -0.2], [1.0, -0.98], subtract_mean(frames), axis=0)
    return np.ascontiguousarray(filtered, np.float32)


METHODS: Mapping[Method, Callable[[Floats], Floats]] = {
    "none": np.asarray,
    "mean": subtract_mean,
    "mean-variance": standardise,
    "warp": warp,
    "gaussianise": subtract_mean,  # its other steps are trained: see frontend/gaussianisation.py
}


@kernel
def _warp_rows(rows: Floats, window: int, deviates: Floats) -> Floats:
    warped = np.empty(rows.shape, np.float32)
    length = rows.shape[1]
    for d in range(len(rows)):
        for t in range(length):
            first = min(max(t - window // 2, 0), length - window)
            neighbours, value = rows[d, first : first + window], rows[d, t]
            half_ranks = 0
            for i in range(window):
                half_ranks += (neighbours[i] < value) + (neighbours[i] <= value)
            warped[d, t] = deviates[half_ranks - 1]
    return warped

"""Frequency responses, and filtering by them.

A response is a gain in dB at each of `HERTZ`. Responses in series add, so a whole device costs one filter.
"""

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.signal import oaconvolve

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio

HERTZ = np.linspace(1, 8000, 1025)
_FLOOR_DB = -80
_FFT_SIZE = 2048
_FILTER_SECONDS = 0.02


def amplitude(decibels: float) -> float:
    """The ratio of amplitudes for a gain in dB."""
    return float(10 ** (decibels / 20))


def high_pass(edge_hz: float, order: float) -> Floats:
    """A Butterworth slope: 3 dB down at the edge, then 6 dB an octave for each order."""
    return -10 * np.log10(1 + (edge_hz / HERTZ) ** (2 * order))


def low_pass(edge_hz: float, order: float) -> Floats:
    """A Butterworth slope that falls above the edge."""
    return high_pass(edge_hz, -order)


def tilt(db_per_octave: float) -> Floats:
    """A slope through 0 dB at 1 kHz, level below 100 Hz."""
    return db_per_octave * np.log2(np.maximum(HERTZ, 100) / 1000)


def peak(centre_hz: float, gain_db: float, octaves: float) -> Floats:
    """A bell-shaped boost or cut, whose standard deviation is `octaves`."""
    return gain_db * np.exp(-0.5 * (np.log2(HERTZ / centre_hz) / octaves) ** 2)


def colouring(rng: Generator, depth_db: float) -> Floats:
    """A transducer's departure from flat: a slope, and peaks and dips of up to `depth_db` each."""
    response = tilt(rng.uniform(-depth_db, depth_db) / 4)
    for _ in range(rng.integers(2, 6)):
        centre_hz = 200 * 2 ** rng.uniform(0, 5)
        response = response + peak(centre_hz, rng.uniform(-depth_db, depth_db), rng.uniform(0.12, 0.7))
    return response


def filtered(audio: Audio, response: Floats) -> Audio:
    """Apply `response` with minimum phase, which like a real transducer adds no delay or pre-echo."""
    gain_db = np.interp(fft.rfftfreq(_FFT_SIZE, 1 / audio.rate), HERTZ, response).clip(min=_FLOOR_DB)
    cepstrum = fft.irfft(gain_db * np.log(10) / 20)[: _FFT_SIZE // 2]
    cepstrum[1:] *= 2
    taps = fft.irfft(np.exp(fft.rfft(cepstrum, _FFT_SIZE)))
    return convolved(audio, taps[: round(_FILTER_SECONDS * audio.rate)])


def convolved(audio: Audio, taps: Floats) -> Audio:
    """Convolve, and drop what rings on past the end."""
    return Audio(oaconvolve(audio.samples, taps.astype(np.float32))[: len(audio.samples)], audio.rate)

"""A linear-prediction vocoder: speech taken apart, frame by frame, into its spectrum and its all-pole envelope."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import get_window

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.filters import HERTZ

Spectra = NDArray[np.complexfloating[Any, Any]]

_HOP_SECONDS = 0.008
_HOPS_PER_FRAME = 4
_FRAMES_PER_BLOCK = 256  # Keeps the spectra of a long recording out of memory.
_MODEL_FFT_SIZE = 1024
_PRE_EMPHASIS = 0.95
_FORMANTS_HZ = np.array([500, 1500, 2500])
_UNSHIFTED_FROM_HZ = 4000
_VOICING_BELOW_HZ = 1500


@dataclass(frozen=True)
class Frames:
    """Consecutive frames of speech. Spectra and envelopes are [frames, bins]."""

    emphasised: Spectra  # Of the pre-emphasised speech, which an all-pole model fits better.
    breath: Spectra  # Of white noise, at unit variance.
    rate: int
    blur_hz: float  # Widens the formants, and keeps the envelope off the harmonics of a high voice.

    @cached_property
    def hertz(self) -> Floats:
        """The frequency of each bin."""
        return np.linspace(0, self.rate / 2, self.emphasised.shape[1], dtype=np.float32)

    @property
    def speech(self) -> Spectra:
        """The spectra of the speech, with the pre-emphasis undone."""
        spectra: Spectra = self.emphasised / (1 - _PRE_EMPHASIS * np.exp(-2j * np.pi / self.rate * self.hertz))
        return spectra

    def envelopes(self, formant_ratios: Sequence[float] = (1, 1, 1)) -> Floats:
        """The power of the vocal tract's response, with the regions of F1, F2 and F3 moved up by these ratios."""
        predictors, residual = self._all_pole
        ends = _UNSHIFTED_FROM_HZ, self.hertz[-1] + 1
        # Reading the model at lower frequencies moves its formants up.
        read_at = np.interp(self.hertz, [0, *(_FORMANTS_HZ * formant_ratios), *ends], [0, *_FORMANTS_HZ, *ends])
        angles = (2 * np.pi / self.rate * read_at).astype(np.float32)
        inverse_power = np.abs(predictors.take(np.rint(angles / (2 * np.pi) * _MODEL_FFT_SIZE).astype(int), 1)) ** 2
        emphasis = 1 + _PRE_EMPHASIS**2 - 2 * _PRE_EMPHASIS * np.cos(angles)
        envelopes: Floats = residual[:, None] / (inverse_power * emphasis)
        return envelopes

    def gains(self, envelopes: Floats, *, on_vowels: Floats, on_all: Floats | None = None) -> Floats:
        """Amplitude gains from responses in dB. A frame is a vowel as far as its power lies at low frequencies."""
        voicing = envelopes[:, self.hertz < _VOICING_BELOW_HZ].sum(1) / envelopes.sum(1)
        gain_db = voicing[:, None] * self._per_bin(on_vowels) + (0 if on_all is None else self._per_bin(on_all))
        gains: Floats = np.exp(gain_db * np.float32(np.log(10) / 20))
        return gains

    def _per_bin(self, response: Floats) -> Floats:
        return np.asarray(np.interp(self.hertz, HERTZ, response), np.float32)

    @cached_property
    def _all_pole(self) -> tuple[Spectra, Floats]:
        """The spectra of the inverse filters, on a fine grid, and the residual powers."""
        lags = np.arange(self.rate // 1000 + 5)
        blur = np.exp(-0.5 * (2 * np.pi * self.blur_hz * lags / self.rate) ** 2)
        predictors, residual = _linear_prediction(fft.irfft(np.abs(self.emphasised) ** 2)[:, : len(lags)] * blur)
        return fft.rfft(predictors, _MODEL_FFT_SIZE), residual


def resynthesised(audio: Audio, synthesis: Callable[[Frames], Spectra], blur_hz: float, rng: Generator) -> Audio:
    """Overlap and add the spectra that `synthesis` makes of the audio's frames. The level is left to the caller."""
    hop = round(_HOP_SECONDS * audio.rate)
    size = _HOPS_PER_FRAME * hop
    window = get_window("hann", size).astype(np.float32)
    padded = np.pad(audio.samples, size)
    speech = sliding_window_view(padded[1:] - _PRE_EMPHASIS * padded[:-1], size)[::hop]
    breath = sliding_window_view(rng.standard_normal(len(padded) - 1, np.float32), size)[::hop]
    hops = np.zeros((len(speech) + _HOPS_PER_FRAME, hop), np.float32)
    for start in range(0, len(speech), _FRAMES_PER_BLOCK):
        block = slice(start, start + _FRAMES_PER_BLOCK)
        frames = Frames(fft.rfft(speech[block] * window), fft.rfft(breath[block] * window), audio.rate, blur_hz)
        for offset, part in enumerate(np.hsplit(fft.irfft(synthesis(frames)) * window, _HOPS_PER_FRAME)):
            hops[start + offset :][: len(part)] += part
    return Audio(hops.ravel()[size - 1 :][: len(audio.samples)] / size**0.5, audio.rate)


def _linear_prediction(autocorrelation: Floats) -> tuple[Floats, Floats]:
    """Levinson's recursion on all frames at once: inverse filters [frames, lags] and residual powers."""
    predictors = np.zeros_like(autocorrelation)
    predictors[:, 0] = 1
    residual = autocorrelation[:, 0] * (1 + 1e-5) + 1e-20  # The floors keep tones and silence stable.
    for order in range(1, autocorrelation.shape[1]):
        reflection = -np.vecdot(predictors[:, :order], autocorrelation[:, order:0:-1]) / residual
        predictors[:, : order + 1] += reflection[:, None] * predictors[:, order::-1]
        residual *= 1 - reflection**2
    return predictors.astype(np.float32), residual.astype(np.float32)

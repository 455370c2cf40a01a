"""Perceptual linear prediction (Hermansky, 1990), on a frequency axis that may be warped to a speaker."""

from functools import cache

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.spectrum import band_centres
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.runtime.compiled import kernel

ORDER = 12  # Paper: with c0 and three orders of deltas, this gives the 52 dimensions of Graciarena et al. (2009)

_BANDS = 21  # Judgement: critical bands, under one Bark apart over the telephone band
_KNEES = (0.05, 0.8)  # Judgement: shares of the band between which a warp is a plain scaling


def plp(energies: Floats, bank: FilterBank, warp: float = 1.0) -> Floats:
    """PLP cepstra [frames, 1 + ORDER] from a fine filter bank's log energies. VTLN moves frequency f to warp * f."""
    loudness = np.cbrt(np.exp(energies) @ _critical_bands(bank, warp))
    return predictor_cepstra(loudness @ _to_autocorrelation())


@kernel
def predictor_cepstra(autocorrelations: Floats) -> Floats:
    """The cepstrum of each row's all-pole model, by Levinson and Durbin's recursion. c0 is the log of its gain."""
    size = autocorrelations.shape[1]
    cepstra = np.empty(autocorrelations.shape, np.float32)
    predictor, previous = np.empty(size), np.empty(size)
    for t in range(len(cepstra)):
        lags, error = autocorrelations[t], float(autocorrelations[t, 0])
        for n in range(1, size):
            residue = float(lags[n])
            for k in range(1, n):
                residue -= predictor[k] * lags[n - k]
                previous[k] = predictor[k]
            predictor[n] = reflection = residue / error
            for k in range(1, n):
                predictor[k] -= reflection * previous[n - k]
            error *= max(1 - reflection * reflection, 1e-6)
        cepstra[t, 0] = np.log(error)
        for n in range(1, size):
            total = 0.0
            for k in range(1, n):
                total += k * cepstra[t, k] * predictor[n - k]
            cepstra[t, n] = predictor[n] + total / n
    return cepstra


@cache
def _critical_bands(bank: FilterBank, warp: float) -> Floats:
    """[fine bands, critical bands]: the masking curve (Hermansky's equation 4) times equal loudness (equation 7)."""
    low, high = bank.low_hz, bank.high_hz
    centres = band_centres(bank.bands, low, high)
    knees = low + (high - low) * np.array(_KNEES)
    warped = np.interp(centres, [low, *knees, high], [low, *np.clip(warp * knees, low, high), high])
    barks = np.linspace(_bark(centres)[0], _bark(centres)[-1], _BANDS)
    above = _bark(warped)[:, None] - barks
    masking = 10 ** np.minimum(0, np.minimum(above + 0.5, -2.5 * (above - 0.5)))
    square = (2 * np.pi * 600 * np.sinh(barks / 6)) ** 2
    equal_loudness = (square + 56.8e6) * square**2 / ((square + 6.3e6) ** 2 * (square + 0.38e9))
    weights: Floats = (masking / masking.sum(axis=0) * equal_loudness).astype(np.float32)
    return weights


def _bark(hertz: Floats) -> Floats:
    return np.asarray(6 * np.arcsinh(hertz / 600))


@cache
def _to_autocorrelation() -> Floats:
    """[critical bands, 1 + ORDER]: the inverse Fourier transform of an even spectrum."""
    return np.fft.irfft(np.eye(_BANDS))[:, : 1 + ORDER].astype(np.float32)

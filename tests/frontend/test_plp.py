import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from synthetic import RATE, speak

from crossvoice.audio.signal import Audio
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.frontend.normalisation import standardise
from crossvoice.frontend.plp import plp, predictor_cepstra
from crossvoice.frontend.vtln import train_vtln
from crossvoice.vad.speech import detect_speech

BANK = FilterBank(rate=8000, low_hz=125, high_hz=3800)


def energies(take, scale=1.0):
    """One voice with all its frequencies multiplied by `scale`."""
    samples = Audio(speak(3, take), RATE * scale).resampled(RATE).samples
    return BANK.extract(detect_speech(Audio(samples, RATE), "voice").audio)


def test_the_recursions_give_the_cepstrum_of_the_all_pole_spectrum():
    lags = np.fft.irfft(np.random.default_rng(0).uniform(0.1, 3, (5, 21)))[:, :13]
    for row, found in zip(lags, predictor_cepstra(lags.astype(np.float32)), strict=True):
        predictor = solve_toeplitz(row[:-1], row[1:])
        spectrum = (row[0] - predictor @ row[1:]) / np.abs(np.fft.rfft([1, *-predictor], 4096)) ** 2
        np.testing.assert_allclose(found, np.fft.irfft(np.log(spectrum))[:13], atol=1e-4)


def test_loudness_moves_only_the_gain_by_its_cube_root():
    quiet = energies(0)
    change = plp(quiet + np.float32(np.log(1000)), BANK) - plp(quiet, BANK)
    np.testing.assert_allclose(change, [[np.log(10)] + [0] * 12] * len(quiet), atol=2e-3)


@pytest.mark.parametrize("scale", [0.91, 1.1])
def test_vtln_recovers_a_planted_warp_and_raises_the_likelihood(scale):
    vtln = train_vtln([energies(take) for take in range(12)], BANK, seed=0)
    scaled = energies(20, scale)
    warp = vtln.warp_of(scaled)
    assert warp / vtln.warp_of(energies(20)) == pytest.approx(1 / scale, abs=0.035)
    before, after = (vtln.mixture.statistics(standardise(plp(scaled, BANK, each))).log_likelihood for each in (1, warp))
    assert after > before

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from synthetic import RATE, speak

from crossvoice.audio.signal import Audio
from crossvoice.frontend import normalisation
from crossvoice.frontend.cepstra import Mfcc, deltas

SPEECH = Audio(speak(0, 0, seconds=6) * 20, RATE)


def random_frames(count, seed=0):
    return np.random.default_rng(seed).gamma(2, size=(count, 3)).astype(np.float32)


@pytest.mark.parametrize(("rate", "high"), [(8000, 3700), (16000, 7600)])
def test_cepstra_match_kaldi(rate, high):
    options = kaldi.MfccOptions()
    frames, bands = options.frame_opts, options.mel_opts
    frames.samp_freq, frames.dither, frames.frame_length_ms = rate, 0, 20
    bands.num_bins, bands.low_freq, bands.high_freq = 24, 200, high
    options.num_ceps, options.use_energy, options.cepstral_lifter = 17, False, 0
    reference = kaldi.OnlineMfcc(options)
    reference.accept_waveform(rate, SPEECH.resampled(rate).samples)
    expected = np.array([reference.get_frame(i) for i in range(reference.num_frames_ready)])

    mfcc = Mfcc(rate=rate, low_hz=200, high_hz=high, bands=24, with_c0=True, masking=0)
    ours = mfcc.static(mfcc.filter_bank.extract(SPEECH))
    np.testing.assert_allclose(ours, expected, atol=5e-3)


def test_the_papers_features_are_16_cepstra_and_deltas_every_10_ms_with_no_mean():
    frames = Mfcc(quiet_share=0).extract(SPEECH)
    assert frames.shape == (599, 32)
    np.testing.assert_allclose(frames.mean(axis=0), 0, atol=1e-5)


def test_masking_adds_a_share_of_each_bands_mean_and_the_quietest_frames_go():
    plain, masked = (np.exp(Mfcc(masking=each).filter_bank.extract(SPEECH)) for each in (0, 0.1))
    np.testing.assert_allclose(masked, plain + 0.1 * plain.mean(axis=0), rtol=1e-3)
    every, loud = (Mfcc(with_c0=True, normalise="none", quiet_share=each).extract(SPEECH) for each in (0, 0.25))
    np.testing.assert_array_equal(loud, every[every[:, 0] >= np.sort(every[:, 0])[599 // 4]])


@given(st.integers(1, 12), st.integers(1, 4))
def test_deltas_are_the_slope_of_a_line_through_neighbouring_frames(count, reach):
    frames = random_frames(count)
    padded = np.pad(frames, ((reach, reach), (0, 0)), "edge")
    expected = [np.polyfit(np.arange(2 * reach + 1), padded[t : t + 2 * reach + 1], 1)[0] for t in range(count)]
    np.testing.assert_allclose(deltas(frames, reach), expected, atol=1e-5)


@given(st.integers(1, 40), st.sampled_from([1, 5, 11]))
def test_warping_maps_each_rank_in_its_window_to_a_normal_deviate(count, window):
    frames = np.round(random_frames(count), 1)  # with ties
    size = min(window, count)
    for t, warped in enumerate(normalisation.warp(frames, window)):
        first = min(max(t - size // 2, 0), count - size)
        ranks = stats.rankdata(frames[first : first + size], axis=0)[t - first]
        np.testing.assert_allclose(warped, stats.norm.ppf((ranks - 0.5) / size), atol=1e-5)


def test_standardising_matches_a_z_score_and_leaves_a_constant_finite():
    frames = random_frames(50)
    np.testing.assert_allclose(normalisation.standardise(frames), stats.zscore(frames), atol=1e-5)
    assert not normalisation.standardise(np.ones((9, 2), np.float32)).any()


def test_rasta_follows_its_difference_equation_and_ignores_a_fixed_channel():
    frames = random_frames(30)
    x, y = np.vstack([np.zeros((4, 3)), frames - frames.mean(axis=0)]), np.zeros((34, 3))
    for t in range(4, 34):
        y[t] = 0.98 * y[t - 1] + 0.1 * (2 * x[t] + x[t - 1] - x[t - 3] - 2 * x[t - 4])
    np.testing.assert_allclose(normalisation.rasta(frames + 7), y[4:], atol=1e-5)


def test_a_band_past_half_the_rate_is_refused():
    with pytest.raises(ValueError, match="high_hz"):
        Mfcc(high_hz=5000)

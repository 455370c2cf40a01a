"""Simulated pitch and vocal effort change what they claim to, and leave the rest."""

from dataclasses import replace

import numpy as np
import pytest
from audio.sounds import PITCH_HZ, RATE, band_db, decibels, periodicity, vowel, white
from numpy.random import default_rng
from scipy import signal

from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.effort import Effort
from crossvoice.audio.simulation.filters import filtered, high_pass, low_pass
from crossvoice.audio.simulation.pitch import pitch_track, with_pitch

NORMAL = Effort(1, 1, (1, 1, 1), vowel_tilt_db=0, presence_hz=2000, presence_db=0, breath_share=0, level_db=0)


def glide(low_hz, high_hz):
    hertz = np.geomspace(low_hz, high_hz, 2 * RATE)
    sawtooth = sum(np.sin(2 * np.pi * order * np.cumsum(hertz) / RATE) / order for order in range(1, 12))
    return Audio((0.05 * sawtooth).astype(np.float32), RATE), hertz[:: RATE // 100]


def fundamental_hz(audio):
    """By the cepstrum, which shares nothing with the tracker under test."""
    cepstrum = np.fft.irfft(np.log(signal.welch(audio.samples, nperseg=2048)[1]))
    return RATE / (50 + cepstrum[50:200].argmax())


def first_formant_hz(audio):
    """By linear prediction of the speech below 2 kHz, where the vowel has two formants."""
    samples = audio.resampled(4000).samples.astype(float)
    past = np.lib.stride_tricks.sliding_window_view(samples[:-1], 4)
    roots = np.roots([1, *-np.linalg.lstsq(past, samples[4:])[0][::-1]])
    return np.angle(roots[roots.imag > 0]).min() * 4000 / (2 * np.pi)


@pytest.mark.parametrize(("low_hz", "high_hz"), [(70, 140), (220, 440)])
def test_the_tracker_follows_a_glide(low_hz, high_hz):
    audio, hertz = glide(low_hz, high_hz)
    np.testing.assert_allclose(pitch_track(audio)[5:195], hertz[5:195], rtol=0.02)


def test_noise_has_no_pitch_to_change():
    assert not pitch_track(white()).any()
    np.testing.assert_array_equal(with_pitch(white(), 1.5).samples, white().samples)


@pytest.mark.parametrize("ratio", [0.8, 1.25, 1.6])
def test_pitch_moves_and_formants_and_length_stay(ratio):
    moved = with_pitch(vowel(), ratio)
    assert fundamental_hz(moved) == pytest.approx(ratio * PITCH_HZ, rel=0.02)
    assert first_formant_hz(moved) == pytest.approx(500, rel=0.1)
    assert len(moved.samples) == RATE


def test_intonation_is_flattened_about_its_median():
    flat = pitch_track(with_pitch(glide(120, 180)[0], 1, spread=0))[10:190]
    np.testing.assert_allclose(flat, np.sqrt(120 * 180), rtol=0.03)


def test_no_effort_gives_the_speech_back():
    spoken = NORMAL.spoken(vowel(), default_rng(0))
    assert decibels(spoken.samples - vowel().samples) < decibels(vowel().samples) - 40


def test_effort_moves_the_first_formant_and_breath_blurs_the_upper_harmonics():
    opened = replace(NORMAL, formant_ratios=(1.25, 1, 1)).spoken(vowel(), default_rng(0))
    assert 500 * 1.125 < first_formant_hz(opened) < 500 * 1.25  # a blurred envelope leaves some of it behind
    breathy = replace(NORMAL, breath_share=1).spoken(vowel(), default_rng(0))
    assert periodicity(filtered(breathy, high_pass(2000, 8))) < 0.7
    assert periodicity(filtered(breathy, low_pass(700, 8))) > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_a_raised_voice_is_higher_brighter_and_louder_and_a_lowered_one_is_not(seed):
    rng = default_rng(seed)
    voices = Effort.lowered(rng).spoken(vowel(), rng), vowel(), Effort.raised(rng).spoken(vowel(), rng)
    for measure in (
        fundamental_hz,
        lambda voice: band_db(voice, 1000, 3000) - band_db(voice, 100, 900),
        lambda voice: decibels(voice.samples),
    ):
        lowered, normal, raised = map(measure, voices)
        assert lowered < normal < raised

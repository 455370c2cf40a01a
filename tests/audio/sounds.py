"""Plain sounds, and measures of what the simulator makes of them."""

import numpy as np
from numpy.random import default_rng
from scipy import signal

from crossvoice.audio.signal import Audio

RATE = 16000
PITCH_HZ = 125


def vowel(seconds=1.0):
    samples = np.zeros(round(seconds * RATE))
    samples[:: RATE // PITCH_HZ] = 1
    for formant_hz in 500, 1500, 2500:
        pole = np.exp((-np.pi * 90 + 2j * np.pi * formant_hz) / RATE)
        samples = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    return Audio((0.05 * samples / samples.std()).astype(np.float32), RATE)


def white(seconds=1.0):
    return Audio(0.05 * default_rng(99).standard_normal(round(seconds * RATE), np.float32), RATE)


def tone(hertz):
    return Audio(0.1 * np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).astype(np.float32), RATE)


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2) + 1e-20)


def band_db(audio, low_hz, high_hz):
    hertz, power = signal.welch(audio.samples, audio.rate, nperseg=512)
    return 10 * np.log10(power[(hertz >= low_hz) & (hertz <= high_hz)].mean())


def periodicity(audio):
    lag = audio.rate // PITCH_HZ
    return np.corrcoef(audio.samples[lag:], audio.samples[:-lag])[0, 1]

"""Synthetic sounds on both sides of the line between a voice and other harmonic sound, where recordings are few."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from crossvoice.arrays import Floats

RATE = 8000  # the network hears nothing above 3,700 Hz


def syllables(count: int, rng: Generator) -> Floats:
    """A formant synthesiser's vowels, at the pitch and pace of speech. Programs are tested with such voices."""
    pitch_hz, breath = rng.uniform(80, 240), 10 ** rng.uniform(-2.5, -1.5) if rng.random() < 0.8 else 100
    gain, width_hz = rng.uniform(6, 25), rng.uniform(60, 130)
    pieces: list[Floats] = []
    while sum(map(len, pieces)) < count:
        length = int(rng.uniform(0.11, 0.28) * RATE)
        contour = pitch_hz * np.linspace(rng.uniform(0.8, 1.2), rng.uniform(0.8, 1.2), length)
        pulses = _harmonics(contour, np.ones(50)) / 50 + breath * rng.standard_normal(length)
        sound = _resonating(pulses, rng.uniform([230, 750, 2000], [900, 2600, 3600]), width_hz, gain)
        pieces.append(sound / sound.std() * np.hanning(length) ** rng.uniform(0.3, 0.8) * rng.uniform(0.5, 1))
        if rng.random() < 0.25:
            pieces.append(np.zeros(int(rng.uniform(0.05, 0.4) * RATE)))
    return np.concatenate(pieces, dtype=np.float32)[:count]


def calls(count: int, rng: Generator) -> Floats:
    """Mews, bleats, howls, sirens and buzzing: a gliding, wavering pitch through resonances that stay put."""
    pitch_hz, formants = 2 ** rng.uniform(6.5, 10.5), rng.uniform([300, 1000, 2000], [1200, 2500, 3800])
    seconds = 2 ** rng.uniform(-2.5 if pitch_hz > 350 else -0.7, 1.3)
    timbre = np.arange(1, 41) ** -rng.uniform(0, 2.5)
    glide, waver, waver_hz, roughness = rng.uniform(0, 0.4), rng.exponential(0.02), rng.uniform(3, 14), rng.random()
    pieces: list[Floats] = []
    while sum(map(len, pieces)) < count:
        time = np.arange(int(seconds * rng.uniform(0.7, 1.4) * RATE)) / RATE
        arch = np.polyval(rng.normal(0, glide, 3), np.linspace(-1, 1, len(time)))
        wobble = np.sin(2 * np.pi * waver_hz * time)
        jitter = np.interp(time, time[::80], rng.normal(0, 0.03 * roughness**2, len(time[::80])))
        sound = _harmonics(pitch_hz * 2 ** (arch + waver * wobble + jitter), timbre)
        sound += 0.5 * roughness**3 * rng.standard_normal(len(time))
        sound *= np.hanning(len(time)) ** rng.uniform(0.1, 1) * (1 + min(10 * waver, 0.8) * wobble)
        pieces += [sound, np.zeros(int(rng.exponential(0.3) * RATE))]
    return _resonating(np.concatenate(pieces)[:count], formants, rng.uniform(80, 400), rng.uniform(0, 10))


def melody(count: int, rng: Generator) -> Floats:
    """One wind, string or electronic instrument, with vibrato and slides, in the range of a voice."""
    beat = int(rng.uniform(0.1, 0.4) * RATE)
    lengths = beat * rng.choice([1, 1, 2, 3], count // beat + 1)
    semitones = np.repeat(np.cumsum(rng.integers(-4, 5, len(lengths))).clip(-12, 12), lengths)[:count]
    slide = np.exp(-1 / (RATE * 10 ** rng.uniform(-3, -1.3)))
    vibrato = rng.exponential(0.2) * np.sin(2 * np.pi * rng.uniform(4, 7) * np.arange(count) / RATE)
    contour = 2 ** (rng.uniform(6.8, 10) + (signal.lfilter([1 - slide], [1, -slide], semitones) + vibrato) / 12)
    attack, decay = rng.uniform(0.05, 0.7), rng.exponential(1.5)
    notes = [np.hanning(n) ** attack * np.exp(-np.linspace(0, decay, n)) * (rng.random() < 0.9) for n in lengths]
    timbre = rng.uniform(0.2, 1, 40) * np.arange(1, 41) ** -rng.uniform(0.3, 3)
    sound = _harmonics(contour, timbre) * np.concatenate(notes)[:count]
    return _resonating(sound, rng.uniform(300, 3500, 3), rng.uniform(100, 500), rng.uniform(0, 6))


def _harmonics(pitch_hz: Floats, strengths: Floats) -> Floats:
    """A periodic wave with this pitch at each sample, without the harmonics that would alias."""
    period = np.fft.irfft(np.append(0, strengths[: max(1, int(RATE / 2 / pitch_hz.max()))]), 4096, norm="forward")
    return np.asarray(period[(np.cumsum(pitch_hz) * (len(period) / RATE)).astype(int) % len(period)])


def _resonating(sound: Floats, formants_hz: Floats, width_hz: float, gain: float) -> Floats:
    for hertz in formants_hz:
        sound = sound + gain * signal.lfilter(*signal.iirpeak(hertz, hertz / width_hz, fs=RATE), sound)
    return sound.astype(np.float32)

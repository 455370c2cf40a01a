"""Synthetic noise. Each kind gives `count` samples at `rate`, at a level that `with_noise` then sets."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import fft

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.dynamics import speech_level
from crossvoice.audio.simulation.filters import amplitude, colouring, filtered, high_pass, tilt

Noise = Callable[[int, int, Generator], Floats]


def with_noise(audio: Audio, noise: Noise, snr_db: float, rng: Generator) -> Audio:
    """Add noise whose RMS is `snr_db` below the level of the speech."""
    if not audio.samples.any():
        return audio
    # Noise draws as many numbers as the audio is long, so it has a generator of its own: later draws stay put.
    samples = _unit(noise(len(audio.samples), audio.rate, rng.spawn(1)[0]))
    return Audio(audio.samples + samples * (speech_level(audio) * amplitude(-snr_db)), audio.rate)


def ambient(count: int, rate: int, rng: Generator) -> Floats:
    """A place: steady or swelling noise, usually with voices, clatter or a machine on top."""
    bed = (coloured if rng.random() < 0.6 else swelling)(count, rate, rng)
    if rng.random() < 0.3:
        return bed
    events = (babble, babble, clatter, whine)[rng.integers(4)](count, rate, rng)
    return _unit(bed) + _unit(events) * amplitude(rng.uniform(-8, 10))


def coloured(count: int, rate: int, rng: Generator) -> Floats:
    """Steady noise, from white hiss to brown rumble."""
    response = tilt(rng.uniform(-7, 0)) + colouring(rng, 6) + high_pass(rng.uniform(40, 150), 2)
    return filtered(Audio(rng.standard_normal(count, np.float32), rate), response).samples


def swelling(count: int, rate: int, rng: Generator) -> Floats:
    """Noise that rises and falls, like traffic or wind."""
    spacing = round(rate * rng.uniform(0.2, 3))
    gains = amplitude(rng.uniform(2, 7)) ** rng.standard_normal(count // spacing + 2, np.float32)
    ramps = np.linspace(gains[:-1], gains[1:], spacing, axis=1, dtype=np.float32)
    return coloured(count, rate, rng) * ramps.ravel()[:count]


def hum(count: int, rate: int, rng: Generator) -> Floats:
    """Mains hum and its harmonics."""
    return _harmonics(count, rate, rng, int(rng.choice([50, 60])), 20)


def whine(count: int, rate: int, rng: Generator) -> Floats:
    """The tones of a fan or a motor."""
    return _harmonics(count, rate, rng, int(rng.integers(80, 650)), 6)


def clatter(count: int, rate: int, rng: Generator) -> Floats:
    """Knocks, clicks and clinks: bursts of noise and ringing that die away."""
    kinds, seconds = 8, np.arange(rate // 8) / rate
    ringing = np.sin(2 * np.pi * rng.uniform(100, 3800, (kinds, 1)) * seconds)
    rattle = rng.random((kinds, 1)) * rng.standard_normal(ringing.shape)
    decay = np.exp(-seconds / rng.uniform(0.002, 0.025, (kinds, 1)))
    return _scattered((ringing + rattle) * decay, count, rng.uniform(0.5, 5) / rate, rng)


def babble(count: int, rate: int, rng: Generator) -> Floats:
    """Overlapping vowels at many pitches. They are synthetic, so no real voice leaks into another's audio."""
    vowels, size = 32, rate // 4
    glide = 1 + rng.uniform(-0.2, 0.2, (vowels, 1)) * np.linspace(0, 1, size)
    sawtooth = np.cumsum(rng.uniform(85, 250, (vowels, 1)) * glide / rate, axis=1) % 1 - 0.5
    spectra, hertz = fft.rfft(sawtooth), fft.rfftfreq(size, 1 / rate)
    for low_hz, high_hz in (300, 800), (900, 2200), (2300, 3100), (3300, 4200):
        detuning = hertz / rng.uniform(low_hz, high_hz, (vowels, 1))
        spectra /= 1 - detuning**2 + 0.12j * detuning
    return _scattered(fft.irfft(spectra) * np.hanning(size), count, rng.uniform(10, 50) / rate, rng)


def music(count: int, rate: int, rng: Generator) -> Floats:
    """A few instruments that play notes of one scale to one beat, often over drums."""
    beat = round(rate * rng.uniform(0.12, 0.35))
    key_hz = 55 * 2 ** rng.random()
    track = np.zeros(count, np.float32)
    for _ in range(rng.integers(2, 6)):
        notes = _notes(key_hz * 2 ** rng.integers(4), beat << int(rng.integers(4)), rate, rng)
        track += _unit(_sequenced(notes, count, rng)) * amplitude(rng.uniform(-10, 0))
    if rng.random() < 0.6:
        decays = np.exp(-np.arange(beat) / (rate * rng.uniform(0.01, 0.06, (3, 1))))
        drums = np.stack([_unit(coloured(beat, rate, rng)) for _ in decays]) * decays
        track += _unit(_sequenced(drums, count, rng)) * amplitude(rng.uniform(-10, 0))
    return track


def _notes(tonic_hz: float, size: int, rate: int, rng: Generator) -> Floats:
    """[notes, size] an octave of the major scale on one instrument, from plucked to bowed."""
    seconds, orders = np.arange(size, dtype=np.float32) / rate, np.arange(1, 13)
    timbre = rng.random(len(orders)) / orders ** rng.uniform(0.5, 2)
    hertz = tonic_hz * 2 ** (np.array([0, 2, 4, 5, 7, 9, 11, 12])[:, None] / 12) * orders
    partials = np.sin((2 * np.pi * hertz).astype(np.float32)[..., None] * seconds)
    loudness = np.minimum(1, seconds / rng.uniform(0.002, 0.08)) * np.exp(-seconds * rng.uniform(0, 8))
    notes: Floats = np.einsum("np,npt->nt", (timbre * (hertz < rate / 2)).astype(np.float32), partials) * loudness
    return notes


def _sequenced(sounds: Floats, count: int, rng: Generator) -> Floats:
    """`sounds` [kinds, size] end to end, in random order."""
    return np.asarray(sounds[rng.integers(len(sounds), size=count // sounds.shape[1] + 1)].ravel()[:count], np.float32)


def _harmonics(count: int, rate: int, rng: Generator, fundamental_hz: int, partials: int) -> Floats:
    """Whole-number frequencies repeat every second, so one second is made and looped."""
    orders = np.arange(1, partials + 1)
    spectrum = np.zeros(rate // 2 + 1, np.complex64)
    strengths = rng.random(partials) / orders ** rng.uniform(0.3, 1.5)
    spectrum[fundamental_hz * orders] = strengths * np.exp(2j * np.pi * rng.random(partials))
    return np.resize(fft.irfft(spectrum), count)


def _scattered(sounds: Floats, count: int, per_sample: float, rng: Generator) -> Floats:
    """Copies of `sounds` [kinds, size] at random times and levels."""
    sounds, size = sounds.astype(np.float32), sounds.shape[1]
    track = np.zeros(count + 2 * size, np.float32)
    events = 1 + rng.poisson(per_sample * count)
    starts, kinds = rng.integers(count + size, size=events), rng.integers(len(sounds), size=events)
    for start, kind, gain in zip(starts, kinds, rng.lognormal(0, 0.5, events).tolist(), strict=True):
        track[start : start + size] += gain * sounds[kind]
    return track[size:-size]


def _unit(samples: Floats) -> Floats:
    return samples / (float(np.sqrt(np.square(samples).mean())) or 1)

"""Level, and the effects that depend on it: overload, gain control, gating and drop-outs."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.filters import amplitude

_FRAMES_PER_SECOND = 100
_PAUSE_DB = -15  # A frame this far below the mean level is a pause.
_SILENCE = 1e-10
_CEILING = 0.99


def speech_level(audio: Audio) -> float:
    """The RMS outside pauses, so that an SNR does not depend on how much of a recording is speech."""
    power = _frame_levels(audio) ** 2
    return float(np.sqrt(power[power >= power.mean() * amplitude(_PAUSE_DB) ** 2].mean()))


def at_level(audio: Audio, level: float) -> Audio:
    """Scale to a speech level of `level`, or as near as full scale allows. Silence stays silent."""
    headroom = _CEILING / max(float(np.abs(audio.samples).max()), _SILENCE)
    return Audio(audio.samples * min(level / speech_level(audio), headroom), audio.rate)


def overloaded(audio: Audio, rng: Generator) -> Audio:
    """A microphone's soft limit. The bias makes it asymmetric, which adds even harmonics to the odd."""
    limit = speech_level(audio) * amplitude(rng.uniform(6, 22))
    bias = np.float32(rng.uniform(-0.35, 0.35))
    return Audio(limit * (np.tanh(audio.samples / limit + bias) - np.tanh(bias)), audio.rate)


def clipped(audio: Audio, share: float) -> Audio:
    """Hard clipping at this share of the peak, as when a recorder's gain is set too high."""
    limit = np.abs(audio.samples).max() * share
    return Audio(audio.samples.clip(-limit, limit), audio.rate)


def gain_controlled(audio: Audio, rng: Generator) -> Audio:
    """Automatic gain control: loud stretches are turned down and quiet ones, with their noise, up."""
    held = maximum_filter1d(_frame_levels(audio), int(rng.integers(10, 80))) / speech_level(audio)
    gains = held.clip(min=0.1) ** -rng.uniform(0.2, 0.7)
    return _with_frame_gains(audio, uniform_filter1d(gains, 10))


def gated(audio: Audio, rng: Generator) -> Audio:
    """A telephone's speech switch: it turns down pauses, and with them weak onsets and consonants."""
    loud = _frame_levels(audio) > speech_level(audio) * amplitude(rng.uniform(-28, -10))
    hangover_frames = rng.integers(3, 20)
    is_open = np.convolve(loud, np.ones(hangover_frames))[: len(loud)] > 0
    return _with_frame_gains(audio, np.where(is_open, 1, amplitude(rng.uniform(-45, -10))))


def with_dropouts(audio: Audio, rng: Generator) -> Audio:
    """A weak radio link: a few stretches of 20 to 60 ms fade out, as when a decoder loses frames."""
    starts = rng.random(len(_frame_levels(audio))) < rng.uniform(0.1, 1) / _FRAMES_PER_SECOND
    lost = maximum_filter1d(starts, int(rng.integers(2, 7)))
    return _with_frame_gains(audio, np.where(lost, 0.1, 1))


def _frame_levels(audio: Audio) -> Floats:
    size = audio.rate // _FRAMES_PER_SECOND
    frames = np.pad(audio.samples, (0, -len(audio.samples) % size)).reshape(-1, size)
    levels: Floats = np.sqrt(np.vecdot(frames, frames) / size)
    return levels.clip(min=_SILENCE)


def _with_frame_gains(audio: Audio, gains: Floats) -> Audio:
    """Each frame ramps from the gain of the one before to its own, as a step would click."""
    ramp = np.linspace(1, 0, audio.rate // _FRAMES_PER_SECOND, dtype=np.float32)
    column = gains.astype(np.float32)[:, None]
    curve = column - np.diff(column, axis=0, prepend=column[:1]) * ramp
    return Audio(audio.samples * curve.ravel()[: len(audio.samples)], audio.rate)

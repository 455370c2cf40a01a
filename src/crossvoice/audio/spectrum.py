"""Short-time power spectra and mel filters, with Kaldi's conventions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.runtime.compiled import kernel

Window = Literal["povey", "hamming", "hann"]

_BLOCK_FRAMES = 512


@dataclass(frozen=True)
class Framing:
    """How samples are cut into frames. Lengths are in samples."""

    length: int
    hop: int
    window: Window = "povey"
    preemphasis: float = 0.97

    @property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length()

    def count(self, samples: int) -> int:
        """The number of whole frames in so many samples."""
        return max(0, 1 + (samples - self.length) // self.hop)


def power_spectra(samples: Floats, framing: Framing) -> Iterator[Floats]:
    """Yield blocks [frames, fft_size / 2 + 1] of power, small enough to stay in the processor's cache."""
    samples = np.ascontiguousarray(samples, np.float32)
    total = framing.count(len(samples))
    # NumPy keeps to single precision only when it scales the transform, so the window undoes that scale.
    window = _window(framing.window, framing.length) * np.float32(framing.fft_size)
    buffer = np.zeros((min(total, _BLOCK_FRAMES), framing.fft_size), np.float32)
    for first in range(0, total, _BLOCK_FRAMES):
        frames = buffer[: total - first]
        _cut_frames(samples[first * framing.hop :], framing.hop, framing.preemphasis, window, frames)
        yield _squared_magnitude(np.fft.rfft(frames, norm="forward").view(np.float32))


@cache
def mel_filters(bands: int, fft_size: int, rate: int, low_hz: float, high_hz: float) -> Floats:
    """Triangles [fft_size / 2 + 1, bands], evenly spaced in mel(f) = 1127 ln(1 + f / 700)."""
    mels = np.log1p(np.fft.rfftfreq(fft_size, 1 / rate) / 700)
    centres, step = _mel_centres(bands, low_hz, high_hz)
    filters: Floats = np.maximum(0, 1 - np.abs(mels[:, None] - centres) / step).astype(np.float32)
    return filters


def band_centres(bands: int, low_hz: float, high_hz: float) -> Floats:
    """Where each of `mel_filters` peaks, in hertz."""
    return np.asarray(700 * np.expm1(_mel_centres(bands, low_hz, high_hz)[0]))


def _mel_centres(bands: int, low_hz: float, high_hz: float) -> tuple[Floats, np.floating[Any]]:
    """The peaks on the mel scale, without its factor, and the distance between two."""
    edges, step = np.linspace(np.log1p(low_hz / 700), np.log1p(high_hz / 700), bands + 2, retstep=True)
    return edges[1:-1], step


def log_band_energies(samples: Floats, framing: Framing, filters: Floats, floor: float, masking: float = 0.0) -> Floats:
    """The log of each filter's output, no lower than `floor`: [frames, bands].

    `masking` adds that share of each band's mean power, which hides whatever noise a channel put in the valleys.
    """
    energies = np.concatenate([power @ filters for power in power_spectra(samples, framing)])
    if masking:
        energies += masking * column_means(energies)
    np.maximum(energies, floor, out=energies)
    np.log(energies, out=energies)
    return energies


@kernel
def column_means(frames: Floats) -> Floats:
    """Summed in double precision, and several times quicker than NumPy on narrow arrays."""
    totals = np.zeros(frames.shape[1])
    for t in range(len(frames)):
        for d in range(len(totals)):
            totals[d] += frames[t, d]
    return (totals / len(frames)).astype(np.float32)


@cache
def _window(name: Window, length: int) -> Floats:
    shapes = {"hann": np.hanning(length), "hamming": np.hamming(length), "povey": np.hanning(length) ** 0.85}
    return shapes[name].astype(np.float32)


@kernel
def _cut_frames(samples: Floats, hop: int, preemphasis: float, window: Floats, frames: Floats) -> None:
    """Remove each frame's mean, pre-emphasise it and window it."""
    length = len(window)
    emphasis = np.float32(preemphasis)
    for t in range(len(frames)):
        source = samples[t * hop : t * hop + length]
        frame = frames[t]
        total = np.float32(0)
        for i in range(length):
            total += source[i]
        offset = total * np.float32((1 - preemphasis) / length)
        frame[0] = (source[0] - emphasis * source[0] - offset) * window[0]
        for i in range(length - 1):
            frame[i + 1] = (source[i + 1] - emphasis * source[i] - offset) * window[i + 1]


@kernel
def _squared_magnitude(parts: Floats) -> Floats:
    """Power from rows in which real and imaginary parts alternate."""
    flat = parts.ravel()
    power = np.empty(len(flat) // 2, np.float32)
    for k in range(len(power)):
        power[k] = flat[2 * k] * flat[2 * k] + flat[2 * k + 1] * flat[2 * k + 1]
    return power.reshape(len(parts), -1)

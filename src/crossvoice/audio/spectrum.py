"""Short-time power spectra and mel filters, with Kaldi's conventions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from crossvoice.arrays import Floats

Window = Literal["povey", "hamming", "hann"]

_BLOCK_FRAMES = 512
_BANDS_PER_PRODUCT = 8


@dataclass(frozen=True)
class Framing:
    """How samples are cut into frames. Lengths are in samples."""

    length: int
    hop: int
    window: Window = "povey"
    preemphasis: float = 0.97  # Judgement: Kaldi's default

    @property
    def fft_size(self) -> int:
        """The smallest power of two that holds a frame."""
        return 1 << (self.length - 1).bit_length()

    def count(self, samples: int) -> int:
        """The number of whole frames in so many samples."""
        return max(0, 1 + (samples - self.length) // self.hop)


def power_spectra(samples: Floats, framing: Framing) -> Iterator[Floats]:
    """Yield blocks [frames, fft_size / 2 + 1] of power, in a buffer that the next block reuses.

    Each frame has its mean removed, and is then pre-emphasised and windowed.
    """
    samples = np.ascontiguousarray(samples, np.float32)
    length, hop, emphasis = framing.length, framing.hop, framing.preemphasis
    plain = sliding_window_view(samples, length)[::hop]
    most = min(len(plain), _BLOCK_FRAMES)  # few enough to stay in the processor's cache
    emphasised = np.zeros(most * hop + length, np.float32)
    emphasised_frames = sliding_window_view(emphasised, length)[::hop]
    padded = np.zeros((most, framing.fft_size), np.float32)
    spectra: NDArray[Any] = np.empty((most, framing.fft_size // 2 + 1), np.complex64)
    power = np.empty(spectra.shape, np.float32)
    for first in range(0, len(plain), most):
        block = plain[first : first + most]
        count, frames = len(block), padded[: len(block), :length]
        stretch = samples[first * hop : (first + count - 1) * hop + length]
        np.subtract(stretch[1:], emphasis * stretch[:-1], out=emphasised[1 : len(stretch)])
        offsets = (1 - emphasis) / length * np.einsum("ti->t", block)
        with np.errstate():  # which restores the size of the buffer
            np.setbufsize(16)  # or NumPy copies short rows through it, at half the speed
            np.subtract(emphasised_frames[:count], offsets[:, None], out=frames)
            frames[:, 0] = (1 - emphasis) * block[:, 0] - offsets  # the first sample is its own predecessor
            frames *= _window(framing)
        np.abs(np.fft.rfft(padded[:count], norm="forward", out=spectra[:count]), out=power[:count])
        yield np.square(power[:count], out=power[:count])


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
    energies = np.empty((framing.count(len(samples)), filters.shape[1]), np.float32)
    supports = list(_supports(filters))
    for number, power in enumerate(power_spectra(samples, framing)):
        block = energies[number * _BLOCK_FRAMES :][: len(power)]
        for bins, bands in supports:
            np.matmul(power[:, bins], filters[bins, bands], out=block[:, bands])
    if masking:
        energies += masking * column_means(energies)
    np.maximum(energies, floor, out=energies)
    np.log(energies, out=energies)
    return energies


def column_means(frames: Floats) -> Floats:
    """The mean of [frames, dimensions] over time, summed in double precision."""
    means: Floats = np.einsum("td->d", frames, dtype=np.float64) / len(frames)
    return means.astype(np.float32)


def _supports(filters: Floats) -> Iterator[tuple[slice, slice]]:
    """(bins, bands) for each group of neighbouring filters, which are zero in all other bins."""
    for first in range(0, filters.shape[1], _BANDS_PER_PRODUCT):
        bands = slice(first, first + _BANDS_PER_PRODUCT)
        covered = np.asarray(filters[:, bands].any(axis=1))
        yield slice(covered.argmax(), len(covered) - covered[::-1].argmax()), bands


@cache
def _window(framing: Framing) -> Floats:
    """NumPy keeps to single precision only when it scales the transform, so the window undoes that scale."""
    hann = np.hanning(framing.length)
    shapes = {"hann": hann, "hamming": np.hamming(framing.length), "povey": hann**0.85}
    return (framing.fft_size * shapes[framing.window]).astype(np.float32)

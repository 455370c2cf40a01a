"""Samples with their rate, and the things that they can be read from."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crossvoice.arrays import Floats
from crossvoice.audio.decoder import MAX_RATE, MIN_RATE
from crossvoice.audio.mono import BLOCK_FRAMES, check_length, to_mono, working_rate
from crossvoice.errors import AudioError

MAX_ARRAY_CHANNELS = 32


@dataclass(frozen=True, eq=False)
class Audio:
    """One channel of sound, with its length in `seconds`. `resampled` and `between` give new audio.

    >>> cv.Audio(np.zeros(8000, np.float32), 8000).resampled(16000).samples.shape
    (16000,)
    """

    samples: Floats  # float32 [n], full scale at 1
    rate: int  # Hz

    @property
    def seconds(self) -> float:
        """The duration."""
        return len(self.samples) / self.rate

    def between(self, start: float, end: float) -> "Audio":
        """The part between two times, in seconds."""
        return Audio(self.samples[round(start * self.rate) : round(end * self.rate)], self.rate)

    def resampled(self, rate: int) -> "Audio":
        """The same sound at another sample rate, in Hz."""
        if rate == self.rate:
            return self
        import soxr

        return Audio(soxr.resample(self.samples, self.rate, rate), rate)


class Source(Protocol):
    """Audio that is decoded on demand: any object with a `name`, a `read` and a `fingerprint` for the cache.

    >>> test.recordings[0].source.read().rate
    16000
    """

    @property
    def name(self) -> str:
        """What messages call it."""

    def read(self) -> Audio:
        """Finite mono samples: at 8 kHz if the native rate is no higher, else at 16 kHz."""

    def fingerprint(self) -> str:
        """A SHA-256 of the content and of the part of it that is selected."""


@dataclass(frozen=True, eq=False)
class Samples:
    """A `Source` for an array in memory. Integers span their type's range, as in a PCM file.

    Raises `AudioError` for an empty array, or a shape, type or rate that audio cannot have.

    >>> cv.Samples(np.zeros((44100, 2), np.int16), 44100).read().seconds
    1.0
    """

    array: NDArray[Any]  # [n], [n, channels] or [channels, n]
    rate: int  # Hz
    name: str = "the array of samples"

    def __post_init__(self) -> None:
        if not isinstance(self.rate, Real) or not MIN_RATE <= self.rate < MAX_RATE or self.rate % 1:
            raise AudioError(f"The rate of {self.name} is {self.rate!r}. Give whole hertz, such as 16000.")
        object.__setattr__(self, "rate", int(self.rate))
        object.__setattr__(self, "array", np.asarray(self.array))
        shape = self.array.shape
        if self.array.dtype.kind not in "fiu":
            raise AudioError(f"The type of {self.name} is {self.array.dtype}. Give floats or integers.")
        if not (len(shape) == 1 or (len(shape) == 2 and min(shape) <= MAX_ARRAY_CHANNELS)):
            raise AudioError(f"The shape of {self.name} is {shape}. Give [samples] or [samples, channels].")
        if self.array.size == 0:
            raise AudioError(f"There are no samples in {self.name}. Give a few seconds of speech.")
        check_length(self.name, max(shape) / self.rate)

    def read(self) -> Audio:
        frames = self._frames()
        zero, full_scale = _pcm_range(frames)

        def blocks() -> Iterator[Floats]:
            for start in range(0, len(frames), BLOCK_FRAMES):
                with np.errstate(over="ignore"):  # what overflows is refused as infinite
                    block = frames[start : start + BLOCK_FRAMES].astype(np.float32)
                yield (block - zero) / full_scale

        remedy = "Pass the channel of the talker you mean."
        samples = to_mono(blocks, self.rate, frames.shape[1], side=None, name=self.name, remedy=remedy)
        return Audio(samples, working_rate(self.rate))

    def fingerprint(self) -> str:
        frames = np.ascontiguousarray(self._frames())
        digest = hashlib.sha256(f"{frames.dtype.str} {frames.shape} {self.rate}".encode())
        digest.update(frames.data)
        return digest.hexdigest()

    def _frames(self) -> NDArray[Any]:
        """[n, channels], taking the longer axis for time."""
        array = np.atleast_2d(self.array)
        return array.T if array.shape[0] < array.shape[1] else array


def _pcm_range(frames: NDArray[Any]) -> tuple[float, float]:
    """The value of silence, and the distance from there to full scale."""
    if frames.dtype.kind == "f":
        return 0.0, 1.0
    bits = 8 * frames.dtype.itemsize
    if bits > 16 and frames.min() >= -(2**15) and frames.max() < 2**15:
        bits = 16  # 16-bit samples that went through a list or a wider type
    elif frames.dtype.kind == "u":
        return 2.0 ** (bits - 1), 2.0 ** (bits - 1)
    return 0.0, 2.0 ** (bits - 1)

"""The interface that both decoding libraries are wrapped in, with its limits and errors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from crossvoice.arrays import Floats

MAX_DECODED_SAMPLES = 2_500_000_000  # over all channels; 6 hours of stereo at 48 kHz are 2.1 billion
MIN_RATE, MAX_RATE = 1_000, 1_000_000  # Hz; beyond these, resampling a small file could fill the memory
MISSING_SECONDS = 0.3  # Judgement: codec delay and padding make a stated length this inexact
MISSING_SHARE = 0.01  # Judgement: so small a loss is no reason to refuse a recording


class DecodingError(Exception):
    """The cause and remedy of a failure, to be put after the file's name."""


class NoSamplesError(DecodingError):
    """A file or track holds no sound."""

    def __init__(self) -> None:
        super().__init__("it holds no samples. Give a recording with a few seconds of speech.")


def truncated(detail: str) -> DecodingError:
    """The error for a file that is cut short or damaged."""
    return DecodingError(f"it is truncated or damaged ({detail}). Copy or export it again.")


def is_substantial(seconds: float, whole: float) -> bool:
    """Whether so many seconds are too much to lose of a recording that lasts `whole` seconds."""
    return seconds > max(MISSING_SECONDS, MISSING_SHARE * whole)


def check_missing(seconds: float, stated: float) -> None:
    """Refuse a file that has lost a substantial part of the `stated` seconds that it should hold."""
    if is_substantial(seconds, stated):
        raise truncated(f"{seconds:.1f} s of its sound are missing")


def check_samples(samples: float) -> None:
    """Refuse to decode more samples, over all channels, than the limit."""
    if samples > MAX_DECODED_SAMPLES:
        raise DecodingError(
            f"it is past the limit of {MAX_DECODED_SAMPLES:,} decoded samples (rate x channels x length). "
            "Select a part of it, or convert it to mono at 16 kHz."
        )


def check_rate(rate: int) -> None:
    """Refuse a sample rate outside the limits."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise DecodingError(
            f"its rate of {rate:,} Hz is outside the limits of {MIN_RATE:,} to {MAX_RATE:,} Hz. Export it at 16 kHz."
        )


@dataclass(frozen=True)
class Header:
    """What an audio file says of itself. A frame is one sample of every channel."""

    format: str
    codec: str
    rate: int  # Hz
    channels: int
    frames: int | None  # None where the file does not say
    tracks: tuple[int, ...] = (1,)  # the sound tracks that can be decoded, counted from 1


class Decoder(Protocol):
    """An open audio file, read block by block."""

    @property
    def header(self) -> Header:
        """The file's format, sample rate, channels and stated length."""

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        """The frames from `start` to `stop` or the end, as float32 blocks [n, channels]."""

    def count_frames(self, enough: int) -> int:
        """About how many frames there are, without decoding them. Counting may stop past `enough`."""

    def close(self) -> None:
        """Release the file."""


def cut(blocks: Iterable[Floats], start: int, stop: int | None) -> Iterator[Floats]:
    """The frames from `start` to `stop` of consecutive blocks."""
    position = 0
    for block in blocks:
        if position + len(block) > start:
            yield block[max(0, start - position) : None if stop is None else stop - position]
        position += len(block)
        check_samples(position * block.shape[1])  # the frames before `start` take time too
        if stop is not None and position >= stop:
            return

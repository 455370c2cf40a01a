"""From blocks of any rate and channel count to the one channel that is analysed."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.sides import levels_of, only_voice
from crossvoice.errors import AudioError

BLOCK_FRAMES = 1 << 20
MAX_HOURS = 6
MAX_MAGNITUDE = 2.0**32  # floats scaled like 32-bit PCM pass; their squares still fit in float32


def working_rate(native_rate: int) -> int:
    """The sample rate, in Hz, at which audio of this native rate is analysed."""
    return 8000 if native_rate <= 8000 else 16000


def check_length(name: str, seconds: float) -> None:
    """Refuse a recording that is longer than the limit."""
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"{name} is longer than the limit of {MAX_HOURS} hours. Select a part of it.")


def to_mono(
    blocks: Callable[[], Iterable[Floats]], rate: int, channels: int, *, side: int | None, name: str, remedy: str
) -> Floats:
    """One side (counted from 1) of float32 blocks [n, channels], at the working rate.

    Without a side, a first pass finds the channel with the voice, so that only one is ever held in memory.
    Channels are never averaged: a delay or an inverted phase between them would filter or cancel the voice.
    """
    if side is not None and side > channels:
        raise AudioError(f"{name} has no side {side}: its number of channels is {channels}. Choose another.")
    channel = 0 if channels == 1 else side - 1 if side else only_voice(levels(blocks(), rate, name))
    if channel is None:
        raise AudioError(f"{name} has different talkers on its {channels} channels. {remedy}")
    pieces = _checked((np.ascontiguousarray(block[:, channel]) for block in blocks()), rate, name)
    kept = list(pieces if rate == working_rate(rate) else _resampled(pieces, rate))
    return kept[0] if len(kept) == 1 else np.concatenate(kept)


def levels(blocks: Iterable[Floats], rate: int, name: str) -> Floats:
    """Frame powers in dB, [channels, frames], of blocks whose samples are checked on the way."""
    return levels_of(_checked(blocks, rate, name), rate)


def _checked(blocks: Iterable[Floats], rate: int, name: str) -> Iterator[Floats]:
    frames = 0
    for block in filter(len, blocks):
        if not (block.min() >= -MAX_MAGNITUDE and block.max() <= MAX_MAGNITUDE):
            raise AudioError(f"{name} has samples that are NaN, infinite or far out of range. Export it again.")
        frames += len(block)
        check_length(name, frames / rate)
        yield block
    if frames == 0:
        raise AudioError(f"{name} holds no samples. Give a recording with a few seconds of speech.")


def _resampled(pieces: Iterable[Floats], rate: int) -> Iterator[Floats]:
    import soxr

    resampler = soxr.ResampleStream(rate, working_rate(rate), 1, dtype="float32")
    yield from map(resampler.resample_chunk, pieces)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)

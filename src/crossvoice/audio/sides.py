"""Whether the channels of a recording hold one voice or several, judged from their loudness over time.

One voice rises and falls alike on every channel, whatever the gain, delay or phase. With two talkers, each
channel has stretches far louder than the other channel can account for, even through crosstalk.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crossvoice.arrays import Bools, Floats

# Judgement, for all of these: they decide which channel is analysed, or that the user must choose one.
FRAME_SECONDS = 0.04
MAX_DELAY_FRAMES = 12
SILENCE_POWER = 1e-14
ABOVE_NOISE_DB = 9.0  # steady hiss or hum never rises this far above its own floor
BELOW_PEAK_DB = 30.0
UNEXPLAINED_DB = 9.0
MIN_TALK_FRAMES = 6  # more than a click
MIN_TALK_SHARE = 0.04


def only_voice(levels: Floats) -> int | None:
    """The loudest channel with speech, from levels [channels, frames] in dB, or None if their talkers differ."""
    if levels.shape[1] < MIN_TALK_FRAMES:
        return int(levels.sum(axis=1).argmax())
    talking = [channel for channel, level in enumerate(levels) if _active(level).sum() >= MIN_TALK_FRAMES]
    best = max(talking or range(len(levels)), key=lambda channel: _peak(levels[channel]))
    for other in talking:
        if _has_own_sound(levels[other], levels[best]) and _has_own_sound(levels[best], levels[other]):
            return None
    return best


def levels_of(blocks: Iterable[Floats], rate: int) -> Floats:
    """The frame powers of blocks [n, channels] in dB, as [channels, frames]."""
    width, powers = max(1, round(FRAME_SECONDS * rate)), []
    rest: Floats | None = None
    for block in blocks:
        samples = np.ascontiguousarray(block.T) if rest is None else np.hstack([rest, block.T])
        count = samples.shape[1] // width
        powers.append(samples[:, : count * width].reshape(len(samples), count, width).var(axis=2))
        rest = samples[:, count * width :]
    return np.asarray(10 * np.log10(np.hstack(powers) + SILENCE_POWER))


def _peak(level: Floats) -> float:
    """The highest level that lasts longer than a click."""
    return float(np.sort(level)[-MIN_TALK_FRAMES])


def _active(level: Floats) -> Bools:
    return level > max(float(np.quantile(level, 0.05)) + ABOVE_NOISE_DB, _peak(level) - BELOW_PEAK_DB)


def _has_own_sound(level: Floats, reference: Floats) -> bool:
    """Whether a channel holds sound that is no delayed and scaled copy of the reference channel."""
    reference = _aligned(reference, level)
    gain = np.quantile((level - reference)[reference >= np.median(reference[_active(reference)])], 0.25)
    # A delay of part of a frame spills into the neighbours.
    explained = sliding_window_view(np.pad(reference, 1, mode="edge"), 3).max(axis=1) + gain
    active = _active(level)
    own = active & (level > explained + UNEXPLAINED_DB)
    return bool(own.sum() >= max(MIN_TALK_FRAMES, MIN_TALK_SHARE * active.sum()))


def _aligned(reference: Floats, level: Floats) -> Floats:
    """The reference at the delay where it is most like `level`."""
    delays = range(-MAX_DELAY_FRAMES, MAX_DELAY_FRAMES + 1)
    amplitude, target = 10 ** (reference / 20), 10 ** (level / 20)
    return np.roll(reference, max(delays, key=lambda delay: float(np.roll(amplitude, delay) @ target)))

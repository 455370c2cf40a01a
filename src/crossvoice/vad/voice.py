"""A small network that knows a voice from music, noise and animals, and the stretches in which it hears one.

`python -m training.voice` makes its weights.
"""

from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.runtime.layers import Convolution, Residual
from crossvoice.runtime.packing import unpack
from crossvoice.runtime.records import Record
from crossvoice.vad.spectrogram import HOP_SECONDS

_WEIGHTS = Path(__file__).with_name("voice.msgpack")

# Judgement, for all of these. A trained network works only with the values that it was trained with.
STEP_HOPS = 4  # it answers every 80 ms
_LEVEL_HOPS = 51  # power is measured against its mean over this second
_FLOOR = 1e-4  # of that mean
_CONTEXT_HOPS = 112  # no answer depends on sound further away

_BLOCK_HOPS = 2000  # heard at a time, which bounds the memory

# Measured: on the tuning sets that docs/speech-detection.md names.
_ODDS_RANGE = -1.5, 6.0  # log odds count no further, so that a clear word outweighs the noise around it
_CHANGE_COST = 2.0  # log odds times seconds, for each change between a voice and other sound
_CLEAR_ODDS, _CLEAR_HOPS = 2.0, 25  # the mean log odds that the clearest half second of a voice must reach
_WRONG_PACE_ODDS = 0.5  # mean log odds against a natural pace


class Sound(IntEnum):
    """What the network tells apart."""

    VOICE = 0
    OTHER = 1
    SLOWED_VOICE = 2
    HURRIED_VOICE = 3


class VoiceNetwork(Record, frozen=True):
    """Convolutions over bands and hops, then residual blocks over time."""

    layers: tuple[Convolution | Residual, ...]
    verdict: Convolution

    def __call__(self, fine_bands: Floats) -> Floats:
        """[steps, Sound] logits for a spectrogram's `fine_bands`, of any length."""
        blocks = []
        for first in range(0, len(fine_bands), _BLOCK_HOPS):
            before = min(first, _CONTEXT_HOPS)
            maps = relative_levels(fine_bands[first - before : first + _BLOCK_HOPS + _CONTEXT_HOPS]).T[:, :, None]
            for layer in self.layers:
                maps = layer(maps)
            blocks.append(self.verdict.linear(maps)[0, before // STEP_HOPS :][: _BLOCK_HOPS // STEP_HOPS])
        return np.concatenate(blocks)


@cache
def voice_network() -> VoiceNetwork:
    """The network that comes with the package."""
    return unpack(_WEIGHTS.read_bytes(), VoiceNetwork)


def relative_levels(fine_bands: Floats) -> Floats:
    """[hops, FINE_BANDS] the network's input: log power against the sound nearby, and 0 for silence."""
    power = np.pad(fine_bands.mean(axis=1), _LEVEL_HOPS // 2, "symmetric")
    level = np.convolve(power, np.full(_LEVEL_HOPS, _FLOOR / _LEVEL_HOPS, np.float32), "valid")
    return np.asarray(np.log(1 + fine_bands / (level[:, None] + 1e-30)) / 4)


def voice_stretches(logits: Floats, active: Bools) -> Bools:
    """[hops] the stretches that hold a voice at any pace, with their pauses. Only `active` hops tell against one."""
    voices = np.logaddexp.reduce(np.delete(logits, Sound.OTHER, axis=1), axis=1)
    odds = voices - logits[:, Sound.OTHER]
    activity = np.add.reduceat(active, np.arange(0, len(active), STEP_HOPS), dtype=np.float32)
    path = _best_path(odds.clip(*_ODDS_RANGE) * np.where(odds > 0, STEP_HOPS, activity) * HOP_SECONDS)
    voice = np.repeat(path, STEP_HOPS)[: len(active)]
    return voice & _is_ever_clear(odds[np.flatnonzero(voice & active) // STEP_HOPS], active.sum() * HOP_SECONDS)


def wrong_pace(logits: Floats, speaking: Bools) -> str | None:
    """How the speech in these hops is played, if that is far from its own speed."""
    steps = logits[np.flatnonzero(speaking) // STEP_HOPS]
    for sound, pace in (Sound.SLOWED_VOICE, "slowly"), (Sound.HURRIED_VOICE, "fast"):
        if (steps[:, sound] - steps[:, Sound.VOICE]).mean() > _WRONG_PACE_ODDS:
            return pace
    return None


def _is_ever_clear(odds: Floats, seconds_of_sound: float) -> bool:
    """Whether the clearest of these hops leave no doubt. More sound has more chances to mislead, so it needs more."""
    needed = _CLEAR_ODDS + np.log(seconds_of_sound) / 2
    return bool(len(odds) and np.sort(odds)[-_CLEAR_HOPS:].mean() > needed)


def _best_path(evidence: Floats) -> Bools:
    """The steps whose evidence has the largest sum, less the cost of each change: Viterbi's search with two states."""
    lead, leads = 0.0, []  # of the best path that ends in a voice over the best that does not
    for gain in evidence.tolist():
        leads.append(lead := gain + min(max(lead, -_CHANGE_COST), _CHANGE_COST))
    settled = np.append(np.flatnonzero(np.abs(leads) > _CHANGE_COST), len(leads) - 1)
    return np.asarray(np.take(leads, settled[np.searchsorted(settled, np.arange(len(leads)))]) > 0)

"""A recording passed through a simulated channel, rendered whenever it is read."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from crossvoice.audio.signal import Audio, Source
from crossvoice.audio.simulation.channels import CHANNELS
from crossvoice.errors import AudioError, CrossvoiceError

VERSION = 4  # Raise it whenever a channel's output changes, or caches will serve the old sound.


@dataclass(frozen=True)
class Simulated:
    """A `Source` played through a simulated channel. The same source, channel and seed always give the same audio.

    Raises `CrossvoiceError`, with the names of the channels, for an unknown one.

    >>> cv.Simulated(cv.AudioFile("ana-1.opus"), "landline", seed=0).read().rate
    8000
    """

    source: Source
    channel: str
    seed: int
    shared: bool = False  # every source with this channel and seed gets the same device and place

    def __post_init__(self) -> None:
        if self.channel not in CHANNELS:
            raise CrossvoiceError(f"There is no channel {self.channel!r}. Choose from {', '.join(CHANNELS)}.")

    @property
    def name(self) -> str:
        return f"{self.source.name} (simulated {self.channel})"

    def read(self) -> Audio:
        audio = _decoded(_Content(self.source.fingerprint(), self.source))
        if audio.seconds < 0.01:
            raise AudioError(f"{self.source.name} is too short to simulate. Give a recording of speech.")
        rng = np.random.default_rng(int(self._digest("" if self.shared else self.source.fingerprint()), 16))
        return CHANNELS[self.channel](Audio(audio.samples.copy(), audio.rate), rng)

    def fingerprint(self) -> str:
        return self._digest(self.source.fingerprint())

    def _digest(self, content: str) -> str:
        recipe = f"simulated {VERSION} {self.channel} {self.seed} {self.shared} {content}"
        return hashlib.sha256(recipe.encode()).hexdigest()


@dataclass(frozen=True)
class _Content:
    """A source that compares by what it holds."""

    fingerprint: str
    source: Source = field(compare=False)


@lru_cache(maxsize=2)
def _decoded(content: _Content) -> Audio:
    """Decoding can cost more than a channel does, and a recording's renditions are read in a row."""
    return content.source.read()

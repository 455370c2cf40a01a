"""A simulated collection: one device, place and noise, which every recording that is made there shares."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crossvoice.audio.signal import Audio, Source
from crossvoice.audio.simulation import noise
from crossvoice.audio.simulation.channels import far, landline, mic, mobile
from crossvoice.audio.simulation.dynamics import clipped
from crossvoice.audio.simulation.filters import colouring, filtered, low_pass, tilt
from crossvoice.audio.simulation.source import VERSION

_VERSION = 4  # Raise it whenever a studio's sound changes, or caches will serve the old one.
_NOISES = noise.coloured, noise.music, noise.ambient, noise.hum, noise.swelling, noise.whine, noise.clatter


def _noisy(audio: Audio, rng: Generator) -> Audio:
    return noise.with_noise(audio, _NOISES[rng.integers(len(_NOISES))], rng.uniform(0, 20), rng)


def _hissing(audio: Audio, rng: Generator) -> Audio:
    return noise.with_noise(audio, noise.coloured, rng.uniform(0, 20), rng)


def _overdriven(audio: Audio, rng: Generator) -> Audio:
    return clipped(audio, 2 ** rng.uniform(-6, -2.5))


def _band_limited(audio: Audio, rng: Generator) -> Audio:
    """Clean sound at a low sample rate, as many collections are stored."""
    return filtered(audio, low_pass(rng.uniform(3400, 4600), 30))


# In this order, so that the first eight studios hold every kind.
_TROUBLES = (
    _noisy,
    landline,
    _overdriven,
    far,
    _hissing,
    _band_limited,
    mobile,
    mic,
    _noisy,
    _band_limited,
    _overdriven,
    _noisy,
)


@dataclass(frozen=True)
class InStudio:
    """A `Source` as if recorded in the simulated studio with this number."""

    source: Source
    studio: int

    @property
    def name(self) -> str:
        return f"{self.source.name} (simulated studio)"

    def read(self) -> Audio:
        rng = np.random.default_rng(self.studio)
        coloured = filtered(self.source.read(), colouring(rng, 5) + tilt(rng.uniform(-1, 1)))
        return _TROUBLES[self.studio % len(_TROUBLES)](coloured, rng)

    def fingerprint(self) -> str:
        return hashlib.sha256(
            f"studio {VERSION} {_VERSION} {self.studio} {self.source.fingerprint()}".encode()
        ).hexdigest()

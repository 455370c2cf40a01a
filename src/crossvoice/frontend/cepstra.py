"""Mel-frequency cepstral coefficients with their deltas."""

from functools import cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.spectrum import Framing, log_band_energies, mel_filters
from crossvoice.frontend import normalisation
from crossvoice.runtime.records import Settings

# Judgement: about 70 dB under speech at the level that `detect_speech` gives it. Empty bands rest here, so it does
# not matter what a resampler or a quantiser left in them.
_ENERGY_FLOOR = 1e-6

Share = Annotated[float, Meta(ge=0, le=0.9)]


class FilterBank(Settings, frozen=True, kw_only=True):
    """A front end that gives log mel filter-bank energies."""

    # Judgement: the usual frames, and nearly the whole band of 16 kHz audio.
    rate: Literal[8000, 16000] = 16000
    frame_ms: Annotated[float, Meta(ge=5, le=100)] = 25.0
    hop_ms: Annotated[float, Meta(ge=2, le=50)] = 10.0
    low_hz: Annotated[float, Meta(ge=0)] = 50.0
    high_hz: float = 7800.0
    bands: Annotated[int, Meta(ge=4, le=128)] = 48
    masking: Share = 0.01  # of each band's mean power is added to it, to hide noise in the spectral valleys

    def __post_init__(self) -> None:
        if not self.low_hz < self.high_hz <= self.rate / 2:
            raise ValueError("the band must have low_hz < high_hz <= rate / 2")

    @property
    def key(self) -> str:
        """Its settings, for the cache."""
        return repr(self)

    def extract(self, audio: Audio) -> Floats:
        """Log energies [frames, bands]."""
        framing = Framing(round(self.frame_ms * self.rate / 1000), round(self.hop_ms * self.rate / 1000))
        filters = mel_filters(self.bands, framing.fft_size, self.rate, self.low_hz, self.high_hz)
        return log_band_energies(audio.resampled(self.rate).samples, framing, filters, _ENERGY_FLOOR, self.masking)


class Cepstrum(Settings, frozen=True, kw_only=True):
    """From log energies to normalised cepstra and their deltas."""

    # Paper: Wu, Zheng and Xu (2006), section 4.2, as are `deltas` and `normalise`
    cepstra: Annotated[int, Meta(ge=1)] = 16
    with_c0: bool = False  # the zeroth coefficient, a frame's loudness, in addition
    deltas: Literal[0, 1, 2] = 1
    delta_reach: Annotated[int, Meta(ge=1, le=10)] = 3  # Judgement: frames on each side
    # The share of the frames that is dropped, as the quietest say more of the channel than of the voice. Measured: this
    # and `masking` together lowered the error of every GMM system on held-out training speakers.
    quiet_share: Share = 0.3
    rasta: bool = False
    normalise: normalisation.Method = "mean"

    def static(self, energies: Floats) -> Floats:
        """Plain cepstra [frames, cepstra], as Kaldi's without liftering."""
        return energies @ _cosine_transform(energies.shape[1], 0 if self.with_c0 else 1, self.cepstra)

    def frames(self, energies: Floats) -> Floats:
        """Normalised cepstra and deltas [frames, dimensions] of the louder frames of log energies [frames, bands]."""
        static = self.static(energies)
        orders = [normalisation.rasta(static) if self.rasta else static]
        for _ in range(self.deltas):
            orders.append(deltas(orders[-1], self.delta_reach))
        return normalisation.METHODS[self.normalise](np.hstack(orders)[self.loud(energies)])

    def loud(self, energies: Floats) -> Bools:
        """Whether each frame is kept, [frames]: all are but the quietest `quiet_share`."""
        loudness = energies @ np.ones(energies.shape[1], np.float32)
        return np.asarray(loudness >= np.sort(loudness)[int(self.quiet_share * len(loudness))])

    def check_fit(self, bands: int) -> None:
        """Refuse settings that cannot be applied, untrained, to so many bands of a filter bank."""
        if self.cepstra >= bands:
            raise ValueError("there must be more bands than cepstra")
        if self.normalise == "gaussianise":
            raise ValueError("these features cannot be gaussianised; choose warp")


class Mfcc(Cepstrum, frozen=True, kw_only=True, tag="mfcc", tag_field="kind"):
    """An MFCC front end. Its default frames, cepstra and mean subtraction are Wu, Zheng and Xu's (section 4.2)."""

    rate: Literal[8000, 16000] = 8000
    frame_ms: Annotated[float, Meta(ge=5, le=100)] = 20.0  # Paper, as is `hop_ms`
    hop_ms: Annotated[float, Meta(ge=2, le=50)] = 10.0
    low_hz: Annotated[float, Meta(ge=0)] = 200.0  # Judgement, as are `high_hz` and `bands`: the paper gives none
    high_hz: float = 3700.0
    bands: Annotated[int, Meta(ge=4, le=128)] = 24
    masking: Share = 0.05  # Measured: see `quiet_share`

    def __post_init__(self) -> None:
        if self.cepstra >= self.filter_bank.bands:
            raise ValueError("there must be more bands than cepstra")

    @property
    def key(self) -> str:
        """Its settings, for the cache."""
        return repr(self)

    @property
    def filter_bank(self) -> FilterBank:
        """The filter bank under the cepstra."""
        return FilterBank(**{name: getattr(self, name) for name in FilterBank.__struct_fields__})

    def extract(self, audio: Audio) -> Floats:
        """Normalised cepstra and deltas, [frames, dimensions]."""
        return self.frames(self.filter_bank.extract(audio))


def deltas(frames: Floats, reach: int) -> Floats:
    """The slope sum_k k (x[t + k] - x[t - k]) / (2 sum_k k^2), k up to `reach`, with the end frames repeated."""
    count, scale = len(frames), 3 / (reach * (reach + 1) * (2 * reach + 1))
    padded = frames.take(np.arange(-reach, count + reach), axis=0, mode="clip")
    slopes = np.zeros(frames.shape, np.float32)
    for k in range(1, reach + 1):
        slopes += scale * k * (padded[reach + k :][:count] - padded[reach - k :][:count])
    return slopes


@cache
def _cosine_transform(bands: int, first: int, last: int) -> Floats:
    """Columns `first` to `last` of the orthonormal DCT-II."""
    orders = np.arange(first, last + 1)
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, orders))
    scaled: Floats = (basis * np.sqrt(np.where(orders == 0, 1, 2) / bands)).astype(np.float32)
    return scaled

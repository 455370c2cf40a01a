"""A coarse spectrogram of a whole recording, for its VAD, its bandwidth and its long-term spectral statistics."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.spectrum import Framing, mel_filters, power_spectra

# Judgement: these, and the limits in `tones`.
HOP_SECONDS = 0.02
WINDOW_SECONDS = 0.032
BANDS = 24
VOICE_BANDS = slice(2, 17)  # about 250 to 3,400 Hz, which every channel passes
BELOW_TELEPHONE_EDGE = slice(15, 17)  # about 2,400 to 3,400 Hz
ABOVE_TELEPHONE_EDGE = slice(20, 23)  # about 4,400 to 7,000 Hz
TOP_BAND = slice(23, 24)  # from about 6,300 Hz, which audio at 11 or 12 kHz cannot reach
FINE_BANDS = 64  # up to 3,700 Hz, so the same at both rates, and narrow enough to show harmonics

_FINE_BINS = 120
_LOWEST_TONE_BIN = 9  # 280 Hz: mains hum lies below, and is only noise


@dataclass(frozen=True)
class CoarseSpectrogram:
    """The mel band powers and the spectral peak of every 20 ms hop."""

    bands: Floats  # [hops, BANDS] mean power in mel bands from 50 to 7,800 Hz; zero above half the rate
    fine_bands: Floats  # [hops, FINE_BANDS] the same from 60 to 3,700 Hz
    peak_bin: Floats  # [hops] the strongest frequency bin
    peak_power: Floats  # [hops] power around that bin
    peak_share: Floats  # [hops] its share of all power

    @property
    def voice_power(self) -> Floats:
        """[hops] power in the band that every channel passes."""
        return self.bands[:, VOICE_BANDS] @ np.ones(VOICE_BANDS.stop - VOICE_BANDS.start, np.float32)

    def tones(self) -> Bools:
        """[hops] where one frequency holds a level for 100 ms, more steadily than a voice can."""
        held = (np.abs(np.diff(self.peak_bin)) <= 1) & (self.peak_share[1:] > 0.3)
        held &= np.abs(np.diff(self.peak_power)) < 0.02 * self.peak_power[1:]
        return widened(~widened(~np.append(held, False), 2), 5)


def coarse_spectrogram(audio: Audio) -> CoarseSpectrogram:
    """The spectrogram of audio at 8 or 16 kHz that is at least one window long."""
    framing = Framing(round(WINDOW_SECONDS * audio.rate), round(HOP_SECONDS * audio.rate), "hann", 0.0)
    filters = _filters(framing.fft_size)
    blocks = [
        (power @ filters, power[:, :_FINE_BINS] @ _fine_filters(), _peaks(power))
        for power in power_spectra(audio.samples, framing)
    ]
    bands, fine_bands, peaks = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return CoarseSpectrogram(bands, fine_bands, *peaks.T)


def widened(marks: Bools, hops: int) -> Bools:
    """Every run of marks, made longer by `hops` at each end."""
    return np.convolve(marks, np.ones(2 * hops + 1))[hops : hops + len(marks)] > 0


@cache
def _filters(fft_size: int) -> Floats:
    # Bins are 31.25 Hz wide at both rates, so 8 kHz audio takes the lower half of the same filters.
    filters = mel_filters(BANDS, 512, 16000, 50, 7800)
    scaled: Floats = (filters / filters.sum(axis=0))[: fft_size // 2 + 1] / fft_size**2
    return scaled


@cache
def _fine_filters() -> Floats:
    filters = mel_filters(FINE_BANDS, 512, 16000, 60, 3700)[:_FINE_BINS]
    return np.asarray(filters / filters.sum(axis=0))


def _peaks(power: Floats) -> Floats:
    """[hops, 3] the strongest bin, the power within two bins of it, and that power's share of the whole."""
    searched = power[:, _LOWEST_TONE_BIN:-2]
    top = _LOWEST_TONE_BIN + searched.argmax(axis=1)
    around = power[np.arange(len(power)), top + np.arange(-2, 3)[:, None]].sum(axis=0)
    return np.stack([top, around, around / (np.einsum("tk->t", searched) + 1e-30)], axis=1, dtype=np.float32)

"""The VAD. It compares each band with the recording's own noise, so it needs no fixed level and no pitch."""

from dataclasses import dataclass, replace

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.signal import Audio
from crossvoice.errors import AudioError
from crossvoice.vad import spectrogram as coarse
from crossvoice.vad.spectrogram import HOP_SECONDS, VOICE_BANDS, CoarseSpectrogram, widened

VAD_VERSION = 1  # each model records it: raise it when the speech found or its spectral statistics would differ
MINIMUM_SECONDS = 0.8  # Judgement: less speech says too little about a speaker
SPEECH_RMS = 0.05  # Judgement: -26 dB of full scale, the level that all speech is given

# Judgement: these, and the quantiles and numbers of hops in the functions below.
_NOISE_SPAN_HOPS = 3000  # the noise is measured afresh about every minute
_DYNAMIC_RANGE = 1e-4  # noise more than 40 dB under a band's mean power counts as being at that level
_LEAST_RISE_DB = 2.0  # of speech above the noise
_THRESHOLD_SHARE = 0.2  # of the way from the noise to loud speech
_LEAST_SHAPE_CHANGE_DB = 1.5  # a spectrum that changes its shape less is noise
_NARROW_BAND_DROP_DB = 18.0  # a larger fall above the telephone band makes a recording narrow-band
_EMPTY_BAND_DROP_DB = 40.0  # and so does a larger fall in the top band


@dataclass(frozen=True)
class Speech:
    """The speech that the VAD found in a recording."""

    audio: Audio  # the speech alone, at one level; at 8 kHz if it is narrow-band
    spans: Floats  # [spans, 2] start and end in the recording, in seconds
    spectral_statistics: Floats  # [4 * BANDS] long-term, and independent of the recording's level

    @property
    def narrow_band(self) -> bool:
        """Whether the speech has no more than telephone bandwidth."""
        return self.audio.rate <= 8000

    def middle(self, seconds: float) -> "Speech":
        """The same speech with only the `seconds` in the middle of its audio."""
        first = max(0, self.audio.seconds - seconds) / 2
        lengths = self.spans[:, 1:] - self.spans[:, :1]
        pauses = self.spans[:, 1:] - np.cumsum(lengths)[:, None]  # all that was left out before each span
        spans = np.clip(self.spans - pauses, first, first + seconds) + pauses
        return replace(self, audio=self.audio.between(first, first + seconds), spans=spans[spans[:, 1] > spans[:, 0]])


def detect_speech(audio: Audio, name: str) -> Speech:
    """Find the speech in audio at 8 or 16 kHz, or refuse the recording called `name` and say why."""
    remedy = f"Give a recording with at least {MINIMUM_SECONDS} s of speech."
    if audio.seconds < MINIMUM_SECONDS:
        raise AudioError(f"{name} is too short: it lasts {_rounded_down(audio.seconds)} s. {remedy}")
    spectrogram = coarse.coarse_spectrogram(audio)
    power = spectrogram.voice_power
    audible = ~widened(power <= 1e-10 * power.max(), 1)
    usable = audible & ~spectrogram.tones()
    speaking = _speaking(spectrogram, usable)
    if absence := _why_not_speech(spectrogram, audible, usable, speaking):
        raise AudioError(f"{name} holds {absence}. {remedy}")
    if audio.rate > 8000 and _is_narrow(spectrogram.bands[speaking]):
        return detect_speech(audio.resampled(8000), name)

    edges = np.flatnonzero(np.diff(speaking, prepend=False, append=False)).reshape(-1, 2)
    spans = edges * HOP_SECONDS + (coarse.WINDOW_SECONDS - HOP_SECONDS) / 2
    samples = np.concatenate([audio.samples[a:b] for a, b in np.rint(spans * audio.rate).astype(int)])
    samples -= samples.mean()
    samples *= SPEECH_RMS / np.sqrt(samples @ samples / len(samples))
    return Speech(
        Audio(samples, audio.rate), spans, _spectral_statistics(spectrogram.bands[speaking], spectrogram.bands[usable])
    )


def _speaking(spectrogram: CoarseSpectrogram, usable: Bools) -> Bools:
    """[hops] where the voice bands stand above their noise, with short pauses bridged."""
    if usable.sum() < 10:
        return np.zeros_like(usable)
    bands = spectrogram.bands[usable, VOICE_BANDS]
    stretches = np.array_split(bands, max(1, len(bands) // _NOISE_SPAN_HOPS))
    rise = np.concatenate([_rise_above_noise(stretch) for stretch in stretches])
    risen = rise[rise > _LEAST_RISE_DB]
    active = np.zeros_like(usable)
    if len(risen):
        active[usable] = rise > max(_LEAST_RISE_DB, _THRESHOLD_SHARE * float(_quantile(risen, 0.9)))
    without_clicks = widened(~widened(~active, 1), 1)
    return ~widened(~widened(without_clicks, 4), 2) & usable


def _rise_above_noise(bands: Floats) -> Floats:
    """[hops] decibels above the quietest moments, averaged over bands and over 60 ms."""
    smooth = _smoothed(bands)
    noise = np.maximum(_quantile(smooth, 0.1), _DYNAMIC_RANGE * smooth.mean(axis=0) + 1e-30)
    rise: Floats = 10 * np.log10(1 + smooth / noise).mean(axis=1)
    return rise - _quantile(rise, 0.1)


def _why_not_speech(spectrogram: CoarseSpectrogram, audible: Bools, usable: Bools, speaking: Bools) -> str | None:
    """What the recording holds instead of enough speech, or None if it has enough."""
    seconds = speaking.sum() * HOP_SECONDS
    if not audible.any():
        return "only silence"
    if seconds < MINIMUM_SECONDS:
        if usable.sum() < audible.sum() / 2:
            return "a tone but no speech"
        return f"only {_rounded_down(seconds)} s of speech" if seconds else "steady noise but no speech"
    if _quantile(spectrogram.peak_share[speaking], 0.25) > 0.97:
        return "tones but no speech"
    if _shape_change(spectrogram.bands[speaking, VOICE_BANDS]) < _LEAST_SHAPE_CHANGE_DB:
        return "noise but no speech: its loudness changes and its spectrum does not"
    return None


def _rounded_down(seconds: float) -> float:
    """So that a length just under the minimum is not written as the minimum."""
    return int(seconds * 100) / 100


def _shape_change(bands: Floats) -> float:
    """How much the shape of the spectrum moves, in decibels. Speech moves it; swelling noise does not."""
    levels = 10 * np.log10(_smoothed(_smoothed(bands)) + 1e-30)
    levels -= levels.mean(axis=1, keepdims=True)
    return float(levels.std(axis=0).mean())


def _is_narrow(bands: Floats) -> bool:
    """Whether the spectrum falls away above the telephone band, or stops short of the wide one."""

    def drop(above: slice) -> float:
        """Decibels from the mean power just under 4 kHz down to the peaks in these bands, which fricatives make."""
        peaks = _quantile(bands[:, above].mean(axis=1), 0.99)
        return float(10 * np.log10((bands[:, coarse.BELOW_TELEPHONE_EDGE].mean() + 1e-30) / (peaks + 1e-30)))

    return drop(coarse.ABOVE_TELEPHONE_EDGE) > _NARROW_BAND_DROP_DB or drop(coarse.TOP_BAND) > _EMPTY_BAND_DROP_DB


def _spectral_statistics(speech: Floats, everything: Floats) -> Floats:
    """Each band's mean, spread and speed of change in speech, and its noise floor."""
    level = speech[:, VOICE_BANDS].mean()
    logs = np.log(speech / level + 1e-6)
    noise = np.log(_quantile(everything, 0.05) / level + 1e-6)
    return np.concatenate([logs.mean(axis=0), logs.std(axis=0), np.abs(np.diff(logs, axis=0)).mean(axis=0), noise])


def _smoothed(rows: Floats) -> Floats:
    padded = np.concatenate([rows[:1], rows, rows[-1:]])
    return np.asarray((padded[:-2] + padded[1:-1] + padded[2:]) / 3)


def _quantile(rows: Floats, share: float) -> Floats:
    """The row that `share` of the rows lie below, column by column. Far quicker than `np.quantile`."""
    return np.asarray(np.sort(rows, axis=0)[int(share * len(rows))])

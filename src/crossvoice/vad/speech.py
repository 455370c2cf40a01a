"""The VAD. Speech is what stands above the recording's own noise, in the stretches where a voice is heard."""

from dataclasses import dataclass, replace

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.signal import Audio
from crossvoice.errors import AudioError
from crossvoice.vad import spectrogram as coarse
from crossvoice.vad.activity import active_hops, quantile
from crossvoice.vad.spectrogram import HOP_SECONDS, VOICE_BANDS, CoarseSpectrogram, widened
from crossvoice.vad.voice import voice_network, voice_stretches, wrong_pace

VAD_VERSION = 2  # each model records it: raise it when the speech found or its spectral statistics would differ
MINIMUM_SECONDS = 0.8  # Judgement: less speech says too little about a speaker
SPEECH_RMS = 0.05  # Judgement: -26 dB of full scale, the level that all speech is given

# Judgement: these, and the quantiles in the functions below.
_NARROW_BAND_DROP_DB = 18.0  # a larger fall above the telephone band makes a recording narrow-band
_EMPTY_BAND_DROP_DB = 40.0  # and so does a larger fall in the top band

_REMEDY = f"Give a recording with at least {MINIMUM_SECONDS} s of speech."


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
    if audio.seconds < MINIMUM_SECONDS:
        raise AudioError(f"{name} is too short: it lasts {_rounded_down(audio.seconds)} s. {_REMEDY}")
    spectrogram = coarse.coarse_spectrogram(audio)
    usable, speaking = _speech_hops(spectrogram, name)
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


def _speech_hops(spectrogram: CoarseSpectrogram, name: str) -> tuple[Bools, Bools]:
    """[hops] the speech with its pauses, and [hops] the speech alone. Refuses if there is not enough."""
    usable, speaking = _sound_above_noise(spectrogram, name)
    logits = voice_network()(spectrogram.fine_bands)
    voice = voice_stretches(logits, speaking)
    if (speaking & ~voice).any():  # other sound must have no part in the levels that speech is measured against
        usable &= voice
        speaking = active_hops(spectrogram, usable)
    if not speaking.any():
        raise AudioError(f"{name} holds noise, tones, music or other sound but no speech. {_REMEDY}")
    if (seconds := speaking.sum() * HOP_SECONDS) < MINIMUM_SECONDS:
        raise AudioError(f"{name} holds only {_rounded_down(seconds)} s of speech. {_REMEDY}")
    if pace := wrong_pace(logits, speaking):
        raise AudioError(
            f"{name} sounds like speech played far too {pace}, so it may have been saved with the wrong sample rate. "
            "Give it at the rate at which it was recorded."
        )
    return usable, speaking


def _sound_above_noise(spectrogram: CoarseSpectrogram, name: str) -> tuple[Bools, Bools]:
    """[hops] all but digital silence and tones, and [hops] what stands out in that. Refuses if nothing does."""
    power = spectrogram.voice_power
    audible = ~widened(power <= 1e-10 * power.max(), 1)
    usable = audible & ~spectrogram.tones()
    active = active_hops(spectrogram, usable)
    if not audible.any():
        raise AudioError(f"{name} holds only silence. {_REMEDY}")
    if not active.any():
        steady = "a tone" if usable.sum() < audible.sum() / 2 else "steady noise"
        raise AudioError(f"{name} holds {steady} but no speech. {_REMEDY}")
    return usable, active


def _rounded_down(seconds: float) -> float:
    """So that a length just under the minimum is not written as the minimum."""
    return int(seconds * 100) / 100


def _is_narrow(bands: Floats) -> bool:
    """Whether the spectrum falls away above the telephone band, or stops short of the wide one."""

    def drop(above: slice) -> float:
        """Decibels from the mean power just under 4 kHz down to the peaks in these bands, which fricatives make."""
        peaks = quantile(bands[:, above].mean(axis=1), 0.99)
        return float(10 * np.log10((bands[:, coarse.BELOW_TELEPHONE_EDGE].mean() + 1e-30) / (peaks + 1e-30)))

    return drop(coarse.ABOVE_TELEPHONE_EDGE) > _NARROW_BAND_DROP_DB or drop(coarse.TOP_BAND) > _EMPTY_BAND_DROP_DB


def _spectral_statistics(speech: Floats, everything: Floats) -> Floats:
    """Each band's mean, spread and speed of change in speech, and its noise floor."""
    level = speech[:, VOICE_BANDS].mean()
    logs = np.log(speech / level + 1e-6)
    noise = np.log(quantile(everything, 0.05) / level + 1e-6)
    return np.concatenate([logs.mean(axis=0), logs.std(axis=0), np.abs(np.diff(logs, axis=0)).mean(axis=0), noise])

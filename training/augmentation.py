"""All that may differ between two recordings of one person, drawn afresh for every crop.

Most training speakers were recorded once, on one device. Whatever is not varied here, the network takes for voice.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation import codecs, noise
from crossvoice.audio.simulation.channels import TELEPHONE_RATE
from crossvoice.audio.simulation.dynamics import clipped, gain_controlled, gated, overloaded
from crossvoice.audio.simulation.effort import Effort
from crossvoice.audio.simulation.filters import colouring, convolved, filtered, high_pass, low_pass, tilt
from crossvoice.audio.simulation.pitch import with_pitch
from crossvoice.audio.simulation.rooms import Room, near_reflections
from crossvoice.audio.simulation.whisper import Whisperer
from crossvoice.vad.speech import SPEECH_RMS
from training.settings import Settings
from training.speech import RATE, SpeechStore

_NOISE_SECONDS = 4
_RIPPLE = 0.35  # its mean depth in nats of power, which is 1.5 dB


def in_a_style(audio: Audio, rng: Generator) -> Audio:
    """The same words whispered, raised, lowered, at another pitch, or as they were."""
    draw = rng.random()
    if draw < 0.06:
        return Whisperer.drawn(rng).whispered(audio, rng)
    if draw < 0.18:
        return Effort.raised(rng).spoken(audio, rng)
    if draw < 0.22:
        return Effort.lowered(rng).spoken(audio, rng)
    if draw < 0.55:
        return with_pitch(audio, 2 ** rng.normal(0.03, 0.18), rng.uniform(0.5, 1.7))
    return audio


@dataclass(frozen=True)
class Scenes:
    """Places and devices. Noises and rooms cost more to make than to apply, so a stock of each is kept."""

    noises: dict[int, list[Floats]]  # by sample rate
    rooms: dict[int, list[Floats]]

    @classmethod
    def drawn(cls, speech: SpeechStore, recorded_noises: list[Audio], settings: Settings) -> "Scenes":
        rng = np.random.default_rng(settings.seed)
        noises = [_noise(speech, recorded_noises, rng) for _ in range(settings.noises)]
        rooms = [_room(rng) for _ in range(settings.rooms)]
        rates = RATE, TELEPHONE_RATE
        return cls(
            {rate: [sound.resampled(rate).samples for sound in noises] for rate in rates},
            {rate: [room.impulse_response(rate, rng)[: rate // 2] for room in rooms] for rate in rates},
        )

    def heard(self, audio: Audio, scene: int, rng: Generator) -> Audio:
        """The audio in the scene with this number. `rng` picks only the stretch of the scene's noise."""
        draws, noises, rooms = np.random.default_rng(scene), self.noises[audio.rate], self.rooms[audio.rate]
        if audio.rate > TELEPHONE_RATE and draws.random() < 0.12:
            return _levelled(audio)
        if (place := draws.random()) < 0.3:
            audio = convolved(audio, rooms[draws.integers(len(rooms))])
        elif place < 0.45:
            audio = convolved(audio, near_reflections(audio.rate, draws))
        sound = noises[draws.integers(len(noises))]
        stretch = np.resize(np.roll(sound, rng.integers(len(sound))), len(audio.samples))
        snr_db = draws.uniform(2, 22) if draws.random() < 0.5 else draws.uniform(22, 50)
        audio = noise.with_noise(audio, lambda *_: stretch, snr_db, rng)
        audio = filtered(audio, _response(audio.rate, draws))
        for effect, chance in (overloaded, 0.1), (_clipped, 0.08), (gain_controlled, 0.12), (gated, 0.1):
            if draws.random() < chance:
                audio = effect(audio, draws)
        return _levelled(_coded(_levelled(audio), draws))


def rate_of(scene: int) -> int:
    """Three scenes in ten are heard over a telephone."""
    return TELEPHONE_RATE if scene % 10 < 3 else RATE


def rippled_and_masked(crop: Floats, rng: Generator) -> Floats:
    """A filter bank [frames, bands] with the fine ripple of another microphone and place, and with SpecAugment."""
    bands = crop.shape[1]
    knots = rng.normal(0, rng.exponential(_RIPPLE), rng.integers(8, bands // 2))
    crop = np.asarray(crop + np.interp(np.arange(bands), np.linspace(0, bands - 1, len(knots)), knots), np.float32)
    if rng.random() < 0.5:
        means, first = crop.mean(axis=0), rng.integers(bands)
        hidden = slice(first, first + rng.integers(9))
        crop[:, hidden] = means[hidden]
        crop[rng.integers(len(crop)) :][: rng.integers(12)] = means
    return crop


def _noise(speech: SpeechStore, recorded: list[Audio], rng: Generator) -> Audio:
    count, draw = _NOISE_SECONDS * RATE, rng.random()
    if draw < 0.12:
        talkers = rng.integers(len(speech.recordings), size=rng.integers(4, 10))
        return Audio(np.sum([speech.read(talker, 0, count).samples for talker in talkers], axis=0), RATE)
    if draw < 0.45 and recorded:
        sound = recorded[rng.integers(len(recorded))].resampled(RATE).samples
        return Audio(np.resize(sound[rng.integers(max(1, len(sound) - count)) :], count), RATE)
    kinds = noise.ambient, noise.ambient, noise.coloured, noise.coloured, noise.music, noise.music, noise.hum
    return Audio(kinds[rng.integers(len(kinds))](count, RATE, rng).astype(np.float32), RATE)


def _room(rng: Generator) -> Room:
    side_m = rng.uniform(2.5, 8)
    return Room(side_m**3, side_m * rng.uniform(0.05, 0.14), side_m * 2 ** rng.uniform(-4, -0.4))


def _response(rate: int, rng: Generator) -> Floats:
    response = colouring(rng, 9) + tilt(rng.uniform(-1, 2))
    if rate == TELEPHONE_RATE:
        return response + high_pass(rng.uniform(60, 400), rng.uniform(2, 6)) + low_pass(rng.uniform(3100, 4000), 20)
    response += high_pass(2 ** rng.uniform(4.5, 8), rng.uniform(1, 4))
    return response + low_pass(rng.uniform(4500, 7800), rng.uniform(4, 30)) if rng.random() < 0.2 else response


def _clipped(audio: Audio, rng: Generator) -> Audio:
    return clipped(audio, rng.uniform(0.08, 0.6))


def _coded(audio: Audio, rng: Generator) -> Audio:
    draw = rng.random()
    if audio.rate == TELEPHONE_RATE:
        if draw < 0.2:
            return codecs.gsm(audio)
        if draw < 0.4:
            return codecs.opus(audio, int(rng.integers(6_000, 14_000)), "voip")
        return codecs.g711(audio, "ULAW") if draw < 0.8 else audio
    if draw < 0.06:
        return codecs.opus(audio, int(rng.integers(10_000, 24_000)), "voip")
    return codecs.mp3(audio, int(rng.choice([16_000, 24_000, 32_000]))) if draw < 0.1 else audio


def _levelled(audio: Audio) -> Audio:
    """At the level that speech detection gives an encoder."""
    return Audio(audio.samples * np.float32(SPEECH_RMS / max(audio.samples.std(), 1e-9)), audio.rate)

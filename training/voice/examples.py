"""Four-second examples of voices and other sounds. All pass through the same scenes, so no scene gives one away."""

from dataclasses import dataclass, replace

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation import codecs, noise
from crossvoice.audio.simulation.dynamics import at_level, gain_controlled, gated, speech_level
from crossvoice.audio.simulation.effort import Effort
from crossvoice.audio.simulation.filters import amplitude, colouring, convolved, filtered, high_pass, low_pass, tilt
from crossvoice.audio.simulation.pitch import with_pitch
from crossvoice.audio.simulation.rooms import Room
from crossvoice.audio.simulation.whisper import Whisperer
from crossvoice.vad.activity import active_hops
from crossvoice.vad.spectrogram import HOP_SECONDS, WINDOW_SECONDS, coarse_spectrogram, widened
from crossvoice.vad.voice import STEP_HOPS, Sound, relative_levels
from training.voice.synthesis import RATE, calls, melody, syllables

HOPS = 200
UNSURE = -100  # the label at the edges of speech, from which nothing is learnt

_HOP = round(HOP_SECONDS * RATE)
_COUNT = (HOPS - 1) * _HOP + round(WINDOW_SECONDS * RATE)
_WORDS_SHARE = 0.35
_SYNTHETIC = calls, calls, calls, melody, melody
_NOISES = noise.coloured, noise.coloured, noise.swelling, noise.clatter, noise.hum, noise.whine, noise.music


@dataclass(frozen=True)
class Examples:
    """Recorded material, from which any number of examples is drawn."""

    speech: list[Audio]
    sounds: list[list[Audio]]  # by kind: each kind is drawn equally often

    def drawn(self, rng: Generator) -> tuple[Floats, Ints]:
        """The network's input [HOPS, FINE_BANDS], and the `Sound` of each of its steps."""
        sound = Sound(rng.choice(len(Sound), p=[0.42, 0.48, 0.05, 0.05]))
        if sound == Sound.OTHER:
            samples, labels = self._other(rng), np.full(HOPS, sound)
        else:
            samples, labels = self._voice(sound, rng)
        if rng.random() < 0.5:
            samples = samples + self._background(rng) * amplitude(-rng.uniform(0, 25))
        if rng.random() < 0.15:  # as when a call is put on hold, or taken up
            hop = rng.integers(HOPS // 4, 3 * HOPS // 4)
            start, end = (0, hop) if rng.random() < 0.5 else (hop, HOPS)
            samples[start * _HOP : end * _HOP] = self._other(rng)[: (end - start) * _HOP] * amplitude(rng.normal(0, 6))
            labels[start:end] = Sound.OTHER
        spectrogram = coarse_spectrogram(_recorded(samples, rng))
        return relative_levels(spectrogram.fine_bands), labels[::STEP_HOPS]

    def _voice(self, sound: Sound, rng: Generator) -> tuple[Floats, Ints]:
        octaves = {Sound.VOICE: rng.normal(0.02, 0.13), Sound.SLOWED_VOICE: -1, Sound.HURRIED_VOICE: 1}[sound]
        speed = 2 ** (octaves * (1 if sound == Sound.VOICE else rng.triangular(0.9, 1, 1.7)))
        if sound == Sound.VOICE and rng.random() < 0.025:
            audio = spoken = Audio(syllables(_COUNT, rng), RATE)
        else:
            audio = Audio(_strung(self.speech, speed, 0.1, rng), RATE)
            if sound == Sound.VOICE and rng.random() < _WORDS_SHARE:
                audio = _single_words(audio, rng)
            spoken = _in_a_style(audio, rng) if sound == Sound.VOICE else audio
        active = _active(audio)
        labels = np.where(widened(active, 20), UNSURE, Sound.OTHER)
        labels[~widened(~widened(active, 8), 8)] = sound
        return _unit(spoken.samples), labels

    def _other(self, rng: Generator) -> Floats:
        draw = rng.random()
        if draw < 0.15:
            return _unit(_SYNTHETIC[rng.integers(len(_SYNTHETIC))](_COUNT, rng))
        if draw < 0.2:
            return _noise(rng)
        kind = self.sounds[rng.integers(len(self.sounds))]
        if rng.random() < 0.4:  # one sound again and again
            kind = [kind[rng.integers(len(kind))]]
        samples = _strung(kind, 2 ** rng.normal(0, 0.45), rng.exponential(0.3), rng)
        if rng.random() < 0.15:  # the rhythm of syllables alone makes no voice
            knots = np.arange(0, _COUNT, int(RATE * rng.uniform(0.05, 0.2)))
            samples *= np.interp(np.arange(_COUNT), knots, rng.random(len(knots)) ** 3)
        return _unit(samples[::-1] if rng.random() < 0.15 else samples)

    def _background(self, rng: Generator) -> Floats:
        return _noise(rng) if rng.random() < 0.25 else self._other(rng)


def _strung(recordings: list[Audio], speed: float, pause_seconds: float, rng: Generator) -> Floats:
    """A stretch of a recording at about this speed. If it is too short, others follow it."""
    pieces: list[Floats] = []
    while (missing := _COUNT - sum(map(len, pieces))) > 0:
        audio = recordings[rng.integers(len(recordings))]
        rate = audio.rate * speed * 2 ** rng.normal(0, 0.04)
        needed = int(missing * rate / RATE) + 8
        stretch = audio.samples[rng.integers(max(1, len(audio.samples) - needed)) :][:needed]
        pause = np.zeros(int(rng.exponential(pause_seconds) * RATE), np.float32)
        pieces += [_unit(soxr.resample(stretch, rate, RATE, "MQ")) * rng.uniform(0.5, 1), pause]
    return np.roll(np.concatenate(pieces)[:_COUNT], rng.integers(_COUNT) * (len(pieces) > 2))


def _active(audio: Audio) -> Bools:
    spectrogram = coarse_spectrogram(audio)
    return active_hops(spectrogram, np.ones(HOPS, bool))


def _single_words(audio: Audio, rng: Generator) -> Audio:
    """The openings of phrases, far apart and often repeated. Without them, whatever is sparse is taken for barking."""
    phrases = np.flatnonzero(np.diff(_active(audio), prepend=False, append=False)).reshape(-1, 2) * _HOP
    words = [audio.samples[start:end][: int(rng.uniform(0.25, 0.9) * RATE)] for start, end in phrases]
    words = [word * signal.windows.tukey(len(word), 0.25) for word in words if word.std() > 0.4 * audio.samples.std()]
    if not words:
        return audio
    chosen = [Audio(word.astype(np.float32), RATE) for word in words[: rng.choice([1, len(words)])]]
    return Audio(_strung(chosen, 1, rng.uniform(0.4, 2), rng), RATE)


def _in_a_style(audio: Audio, rng: Generator) -> Audio:
    draw = rng.random()
    if draw < 0.27:
        return _whispered(audio, rng)
    if draw < 0.42:
        return Effort.raised(rng).spoken(audio, rng)
    return with_pitch(audio, rng.uniform(1.1, 1.8), rng.uniform(0.5, 2)) if draw < 0.6 else audio


def _whispered(audio: Audio, rng: Generator) -> Audio:
    """Real whisper varies more than the simulator's, and is often so near the microphone that onsets pop."""
    whisperer = replace(Whisperer.drawn(rng), blur_hz=rng.uniform(20, 130), vowel_loss_db=rng.uniform(0, 20))
    samples = _unit(whisperer.whispered(audio, rng).samples)
    if rng.random() < 0.6:
        levels = np.log(np.square(audio.samples[: HOPS * _HOP]).reshape(HOPS, -1).mean(axis=1) + 1e-3)
        for onset in rng.choice(np.argsort(np.diff(levels))[-25:], rng.integers(2, 14)):
            burst = rng.standard_normal(_HOP * 2) * np.exp(-np.arange(_HOP * 2) / rng.uniform(15, 120))
            pop = _unit(signal.lfilter([1], [1, -rng.choice([0, 0.7, 0.9, 0.98])], burst)) * rng.lognormal(0.3, 0.7)
            samples[onset * _HOP :][: len(pop)] += pop
    return Audio(samples, RATE)


def _recorded(samples: Floats, rng: Generator) -> Audio:
    """The sound in some room, through some device."""
    audio = Audio(samples + rng.standard_normal(_COUNT, np.float32) * amplitude(-rng.uniform(20, 80)), RATE)
    if rng.random() < 0.25:
        side_m = rng.uniform(2.5, 10)
        room = Room(side_m**3, side_m * rng.uniform(0.05, 0.14), side_m * 2 ** rng.uniform(-4, -0.4))
        audio = convolved(audio, room.impulse_response(RATE, rng))
    response = colouring(rng, 9) + tilt(rng.normal(0, 1.5))
    if rng.random() < 0.35:
        response += high_pass(rng.uniform(100, 450), rng.uniform(2, 8)) + low_pass(rng.uniform(2400, 3800), 15)
    audio = filtered(audio, response)
    for effect, chance in (_clipped, 0.15), (gain_controlled, 0.1), (gated, 0.1):
        if rng.random() < chance:
            audio = effect(audio, rng)
    audio, draw = at_level(audio, 0.05), rng.random()
    if draw < 0.04:
        return codecs.opus(audio, int(rng.integers(6_000, 16_000)), "voip")
    return codecs.gsm(audio) if draw < 0.12 else audio


def _clipped(audio: Audio, rng: Generator) -> Audio:
    limit = speech_level(audio) * amplitude(rng.uniform(-15, 8))
    return Audio(audio.samples.clip(-limit, limit), RATE)


def _noise(rng: Generator) -> Floats:
    return _unit(_NOISES[rng.integers(len(_NOISES))](_COUNT, RATE, rng))


def _unit(samples: Floats) -> Floats:
    """At one level, which pauses do not lower."""
    return np.asarray(samples / (np.sqrt(np.average(samples**2, weights=np.abs(samples) + 1e-12)) + 1e-9), np.float32)

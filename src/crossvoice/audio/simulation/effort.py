"""Raised and lowered vocal effort from normal speech.

A raised voice is higher, opens the jaw and so lifts the first formant, and closes the glottis more sharply, which
strengthens the upper harmonics of its vowels. A lowered voice does the opposite, and leaks breath. Timing, which
a real talker changes too, stays. docs/simulation.md compares the sizes of the changes with those of real voices.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.dynamics import at_level, speech_level
from crossvoice.audio.simulation.filters import amplitude, high_pass, peak, tilt
from crossvoice.audio.simulation.pitch import with_pitch
from crossvoice.audio.simulation.vocoder import Frames, Spectra, resynthesised

_BLUR_HZ = 60
_BREATH_FROM_HZ = 1200


@dataclass(frozen=True)
class Effort:
    """How one way of speaking differs from the talker's normal one."""

    pitch_ratio: float
    pitch_spread: float  # Multiplies the intervals of the intonation.
    formant_ratios: tuple[float, float, float]  # Around F1, F2 and F3.
    vowel_tilt_db: float  # Per octave.
    presence_hz: float  # Where the vowels gain or lose most.
    presence_db: float
    breath_share: float  # The amplitude of aspiration, against that of the harmonics that it lies among.
    level_db: float

    @classmethod
    def raised(cls, rng: Generator) -> "Effort":
        """A raised voice, drawn at random."""
        # One degree of effort drives every effect, and talkers differ in how far each follows it.
        pitch, first, second, slope, presence, level = rng.uniform(0.25, 1) * rng.uniform(0.4, 1, 6)
        return cls(
            pitch_ratio=2**pitch,
            pitch_spread=rng.uniform(0.8, 1.5),
            formant_ratios=(1 + 0.3 * first, 1 + 0.06 * second, 1),
            vowel_tilt_db=4 * slope,
            presence_hz=rng.uniform(1000, 2800),
            presence_db=12 * presence,
            breath_share=0,
            level_db=15 * level,
        )

    @classmethod
    def lowered(cls, rng: Generator) -> "Effort":
        """A lowered voice, drawn at random."""
        pitch, first, slope, presence, breath, level = rng.uniform(0.4, 1) * rng.uniform(0.3, 1, 6)
        return cls(
            pitch_ratio=2 ** (-0.25 * pitch),
            pitch_spread=rng.uniform(0.4, 1),
            formant_ratios=(1 - 0.08 * first, 1, 1),
            vowel_tilt_db=-3 * slope,
            presence_hz=rng.uniform(1000, 2800),
            presence_db=-8 * presence,
            breath_share=breath,
            level_db=-15 * level,
        )

    def spoken(self, audio: Audio, rng: Generator) -> Audio:
        """The speech as it would sound with this effort."""
        changed = resynthesised(with_pitch(audio, self.pitch_ratio, self.pitch_spread), self._spectra, _BLUR_HZ, rng)
        return at_level(changed, speech_level(audio) * amplitude(self.level_db))

    def _spectra(self, frames: Frames) -> Spectra:
        before, after = frames.envelopes(), frames.envelopes(self.formant_ratios)
        source = frames.speech / np.sqrt(before)
        if self.breath_share:
            aspiration = frames.gains(after, on_vowels=high_pass(_BREATH_FROM_HZ, 2)) * self.breath_share
            source += frames.breath * (aspiration / np.abs(frames.breath).mean())
        response = tilt(self.vowel_tilt_db) + peak(self.presence_hz, self.presence_db, 1)
        spectra: Spectra = source * (np.sqrt(after) * frames.gains(after, on_vowels=response))
        return spectra

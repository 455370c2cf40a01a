"""Whisper from voiced speech: noise shaped, frame by frame, by the speech's all-pole envelope.

Real whisper also has higher formants, the first above all, a weak first formant, and vowels that lose
much more level than fricatives do. Timing and articulation, which a real whisperer changes too, stay.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation.filters import high_pass, tilt
from crossvoice.audio.simulation.vocoder import Frames, Spectra, resynthesised


@dataclass(frozen=True)
class Whisperer:
    """One way of whispering."""

    formant_ratios: tuple[float, float, float]  # Whispered over voiced frequency, around F1, F2 and F3.
    blur_hz: float
    low_edge_hz: float
    low_order: float
    vowel_tilt_db: float  # Per octave.
    vowel_loss_db: float  # At 1 kHz, against unvoiced sounds.

    @classmethod
    def drawn(cls, rng: Generator) -> "Whisperer":
        """A way of whispering, drawn at random."""
        first, second, third = 1 + rng.uniform(0.2, 1) * rng.uniform([0.2, 0.06, 0], [0.4, 0.14, 0.07])
        return cls(
            formant_ratios=(first, second, third),
            blur_hz=rng.uniform(30, 80),
            low_edge_hz=rng.uniform(200, 800),
            low_order=rng.uniform(1, 3),
            vowel_tilt_db=rng.uniform(0, 4.5),
            vowel_loss_db=rng.uniform(0, 12),
        )

    def whispered(self, audio: Audio, rng: Generator) -> Audio:
        """The speech as this talker would whisper it. Its level is left to the caller."""
        return resynthesised(audio, self._spectra, self.blur_hz, rng)

    def _spectra(self, frames: Frames) -> Spectra:
        envelopes = frames.envelopes(self.formant_ratios)
        gains = frames.gains(
            envelopes,
            on_vowels=tilt(self.vowel_tilt_db) - self.vowel_loss_db,
            on_all=high_pass(self.low_edge_hz, self.low_order),
        )
        spectra: Spectra = frames.breath * (np.sqrt(envelopes) * gains)
        return spectra

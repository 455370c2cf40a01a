"""Front ends: what turns the speech of a recording into features."""

from typing import Protocol

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.frontend.observation import Observation
from crossvoice.runtime.records import Record
from crossvoice.transcript.record import Transcript
from crossvoice.transcript.transcriber import Transcriber

_USUALLY_ALIGNED = 0.5  # Judgement: with true words, more than this share of the speech lies in phones


class FrontEnd(Protocol):
    """What turns speech into features."""

    @property
    def key(self) -> str:
        """Its part of a cache key: text that differs whenever its features would."""

    def extract(self, audio: Audio) -> Floats:
        """Features [rows, dimensions] of speech, in order of time."""


class FilterBankFrontEnd(Record, frozen=True, tag="energies", tag_field="kind"):
    """A front end that gives the output of a filter bank."""

    filter_bank: FilterBank

    @property
    def key(self) -> str:
        """The filter bank's settings, for the cache."""
        return self.filter_bank.key

    def extract(self, audio: Audio) -> Floats:
        """Log energies [frames, bands]."""
        return self.filter_bank.extract(audio)


class TranscribedFrontEnd(FilterBankFrontEnd, frozen=True, tag="transcribed"):
    """A filter bank whose observations also hold a transcript, which is cached under a key of its own."""

    transcriber: Transcriber

    def annotated(self, observation: Observation, transcript: Transcript, *, given: bool = False) -> Observation:
        """The observation with its recording's transcript, retimed to the speech alone, and how well the words fit.

        Words that were `given` may be those of another recording altogether, which recognised ones never are.
        """
        retimed = transcript.joined_up(observation.spans)
        aligned = float(np.diff(retimed.phone_spans).sum()) / observation.seconds
        word_fit = min(aligned / _USUALLY_ALIGNED, transcript.plausibility if given else 1.0)
        word_fit = word_fit if self.transcriber.phones else float(bool(retimed.words))
        return replace(observation, transcript=retimed, word_fit=word_fit)

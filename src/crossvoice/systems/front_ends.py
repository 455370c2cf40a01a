"""From a recording to an observation, through a front end and the cache."""

from typing import Protocol

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats
from crossvoice.audio.signal import Audio, Source
from crossvoice.corpus.recording import Wording
from crossvoice.corpus.vectors import StoredVector
from crossvoice.features.cepstra import FilterBank
from crossvoice.features.speech import Speech, find_speech
from crossvoice.runtime.cache import cached
from crossvoice.runtime.records import Record
from crossvoice.systems.observation import Observation
from crossvoice.transcript.record import Transcript
from crossvoice.transcript.transcriber import Transcriber

VERSION = 3  # part of every cache key: raise it when anything that is cached would come out differently

_USUALLY_ALIGNED = 0.5  # the share of speech that lies in phones is nearly always above this


class FrontEnd(Protocol):
    @property
    def key(self) -> str:
        """Text that differs whenever the output would."""

    def extract(self, audio: Audio) -> Floats:
        """Features [rows, dimensions] of speech, in order of time."""


class Energies(Record, frozen=True, tag="energies", tag_field="kind"):
    """A front end that gives the output of a filter bank."""

    filter_bank: FilterBank

    @property
    def key(self) -> str:
        return self.filter_bank.key

    def extract(self, audio: Audio) -> Floats:
        return self.filter_bank.extract(audio)


class Transcribed(Energies, frozen=True, tag="transcribed"):
    """Its observations also hold what was said. That has its own place in the cache, and so no part in the key."""

    transcriber: Transcriber

    def annotated(self, observation: Observation, transcript: Transcript, *, given: bool = False) -> Observation:
        """The observation with a transcript that is timed as its recording is.

        Words that were `given` may be those of another recording altogether, which recognised ones never are.
        """
        said = transcript.joined_up(observation.spans)
        aligned = float(np.diff(said.phone_spans).sum()) / (observation.seconds or 1)
        understood = min(aligned / _USUALLY_ALIGNED, transcript.plausibility if given else 1.0)
        understood = understood if self.transcriber.phones else float(bool(said.words))
        return replace(observation, transcript=said, understood=understood)


class Utterance(Protocol):
    """Audio, and its words if they are known."""

    @property
    def source(self) -> Source: ...

    @property
    def wording(self) -> Wording | None: ...


def observation_of(speech: Speech, front_end: FrontEnd) -> Observation:
    features = front_end.extract(speech.audio)
    return Observation(features, speech.audio.seconds, speech.narrow_band, speech.profile, speech.spans)


def observe(utterance: Utterance, front_end: FrontEnd, *, excerpt: float | None = None) -> Observation:
    """Measure the speech of a recording, or only the `excerpt` seconds in the middle of it, through the cache."""
    source = utterance.source
    if isinstance(source, StoredVector):
        return Observation(source.vector[None], source.seconds, False, np.empty(0, np.float32), np.empty((0, 2)))

    def measure() -> Observation:
        speech = find_speech(source.read(), source.name)
        return observation_of(speech if excerpt is None else speech.middle(excerpt), front_end)

    observation = cached(
        f"observation {VERSION} {source.fingerprint()} {excerpt} {front_end.key}", Observation, measure
    )
    if not isinstance(front_end, Transcribed):
        return observation
    transcript = front_end.transcriber.transcript(source, utterance.wording)
    transcript = transcript if excerpt is None else transcript.within(observation.spans)
    return front_end.annotated(observation, transcript, given=utterance.wording is not None)

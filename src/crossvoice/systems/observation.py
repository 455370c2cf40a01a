"""From a recording to what a front end measures in its speech."""

from typing import Protocol

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Audio, Source
from crossvoice.corpus.recording import Wording
from crossvoice.corpus.vectors import StoredVector
from crossvoice.errors import CrossvoiceError
from crossvoice.features.cepstra import FilterBank
from crossvoice.features.speech import Speech, find_speech
from crossvoice.runtime.cache import cached
from crossvoice.runtime.records import Record
from crossvoice.transcript.record import Transcript
from crossvoice.transcript.transcriber import Transcriber

VERSION = 2  # part of every cache key: raise it when anything that is cached would come out differently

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

    def annotated(self, observation: "Observation", transcript: Transcript, *, given: bool = False) -> "Observation":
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


class Observation(Record, frozen=True):
    """One recording through one front end."""

    features: Floats  # [rows, dimensions]
    seconds: float | None  # of speech; a stored vector may not say
    narrow_band: bool
    profile: Floats  # how the recording sounds; empty for a stored vector
    spans: Floats  # [spans, 2] where this speech lies in the recording, in seconds
    transcript: Transcript | None = None  # timed as the features are, with the pauses taken out
    understood: float = 1.0  # less, down to 0, if its words are needed and few could be found

    @property
    def is_stored_vector(self) -> bool:
        return not len(self.profile)

    @property
    def frames(self) -> Floats:
        """The features, for a system that cannot do with a stored vector."""
        if self.is_stored_vector:
            raise CrossvoiceError("This system needs audio, not stored vectors. To train on vectors, choose neural.")
        return self.features

    @property
    def said(self) -> Transcript:
        """The transcript, for a system whose front end is `Transcribed`."""
        return self.transcript or Transcript.of([])

    @property
    def phone_of_frame(self) -> Ints:
        """[rows] the number of each frame's phone in the transcript, or -1."""
        rows = len(self.frames)
        return self.said.phone_at((np.arange(rows) + 1) * (self.seconds or 0) / (rows + 1))

    def opening(self, seconds: float) -> "Observation":
        """At most about its first `seconds`."""
        count = round((self.seconds or 0) / seconds)
        return self if count < 2 else self.part(np.zeros(1, int), count)

    def part(self, pieces: Ints, count: int) -> "Observation":
        """Only some of its `count` equal pieces, which are numbered in rising order."""
        rows, length = np.array_split(self.features, count), (self.seconds or 0) / count
        spans = length * np.column_stack([pieces, pieces + 1])
        return replace(
            self,
            features=np.concatenate([rows[i] for i in pieces]),
            seconds=length * len(pieces),
            transcript=self.transcript and self.transcript.within(spans).joined_up(spans),
        )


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

"""From a recording to its transcript: the words come from its corpus or a recogniser, their phones from alignment."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import TypeVar

import numpy as np

from crossvoice.audio.signal import Source
from crossvoice.corpus.recording import Wording
from crossvoice.runtime.cache import cached
from crossvoice.runtime.hub import locate
from crossvoice.runtime.networks import runtime_version
from crossvoice.runtime.packing import pack
from crossvoice.runtime.records import Record
from crossvoice.transcript.alignment import align
from crossvoice.transcript.recognition import open_recogniser, recogniser_hash
from crossvoice.transcript.record import Passage, Transcript, spread_evenly
from crossvoice.transcript.stretches import stretches
from crossvoice.transcript.words import spoken_words
from crossvoice.vad.speech import detect_speech

T = TypeVar("T")

_VERSION = 3  # part of the cache keys: raise it when recognition or alignment would come out differently


class _Script(Record, frozen=True):
    passages: tuple[Passage, ...]


class Transcriber(Record, frozen=True):
    """A speech recogniser and, if phones are wanted, a forced aligner."""

    recogniser: str  # a folder, or OWNER/REPOSITORY on the Hugging Face hub
    phones: bool  # without them, words have only rough times
    sha256: str | None = None  # of the recogniser. Not every stored model has it

    @classmethod
    def of(cls, recogniser: str, *, phones: bool = True) -> "Transcriber":
        """A transcriber that records where its recogniser is and its hash, so that it can refuse another."""
        location = locate(recogniser)
        return cls(location, phones, recogniser_hash(location))

    def transcript(self, source: Source, wording: Wording | None = None, *, use_cache: bool = True) -> Transcript:
        """The transcript of a source, with the words given or else recognised."""
        audio = cache(source.read)

        def maybe_cached(what: str, kind: type[T], compute: Callable[[], T]) -> T:
            return cached(f"{what} {_VERSION} {source.fingerprint()}", kind, compute) if use_cache else compute()

        def recognised() -> _Script:
            recogniser = partial(open_recogniser, self.recogniser, self.sha256)
            return maybe_cached(
                f"words {self.sha256 or recogniser().sha256} {runtime_version()}",
                _Script,
                lambda: _Script(recogniser().recognise(audio(), detect_speech(audio(), source.name).spans)),
            )

        words = recognised() if wording is None else wording

        def timed() -> Transcript:
            passages = words.passages if isinstance(words, _Script) else _given(words, audio().seconds)
            parts = (
                align(audio(), passage) if self.phones else spread_evenly(passage.words, passage.start, passage.end)
                for passage in passages
            )
            return Transcript.of(chain.from_iterable(parts))

        return maybe_cached(f"transcript {self.phones} {hashlib.sha256(pack(words)).hexdigest()}", Transcript, timed)


def _given(wording: Wording, seconds: float) -> tuple[Passage, ...]:
    """Plain text may lie anywhere in the recording. Timed words are looked for near their times."""
    if isinstance(wording, str):
        return (Passage(tuple(spoken_words(wording)), 0.0, seconds),)
    words = [word for word in wording if word.start < seconds]
    if not words:
        return ()
    starts = np.array([word.start for word in words])
    ends = np.minimum([word.end for word in words], np.append(starts[1:], seconds))
    spans = stretches(np.column_stack([starts, ends]), seconds)
    firsts = np.searchsorted(starts, [start for start, _ in spans]).tolist()
    return tuple(
        Passage(tuple(spoken_words(" ".join(word.text for word in words[first:stop]))), *span)
        for span, first, stop in zip(spans, firsts, [*firsts[1:], len(words)], strict=True)
    )

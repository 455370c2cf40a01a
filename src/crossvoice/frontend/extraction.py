"""The one path from a recording to its features: decoding, voice activity detection (VAD), and the front ends."""

from collections.abc import Sequence
from functools import cache, partial

from crossvoice.audio.signal import Source
from crossvoice.corpus.recording import Wording
from crossvoice.frontend.front_ends import FrontEnd, TranscribedFrontEnd
from crossvoice.frontend.observation import Observation, crest_factor
from crossvoice.runtime.cache import cached
from crossvoice.vad.speech import detect_speech

VERSION = 7  # part of every cache key: raise it when anything that is cached would come out differently

Utterance = Sequence[Observation]  # the speech of one recording, through each of several front ends


def extract(
    source: Source,
    front_ends: Sequence[FrontEnd],
    wording: Wording | None = None,
    *,
    excerpt: float | None = None,
    use_cache: bool = True,
) -> Utterance:
    """Measure the speech of a recording, or only the `excerpt` seconds in the middle of it, with every front end.

    The audio is decoded once for all of them, and not at all if the cache has their features. A front end that
    needs words takes `wording`, or else recognises them. Without `use_cache`, nothing is read from it or written.
    """
    recording = _DecodedOnce(source)
    speech_of_whole = cache(lambda: detect_speech(recording.read(), source.name))
    transcribe = cache(lambda transcriber: transcriber.transcript(recording, wording, use_cache=use_cache))

    def measure(front_end: FrontEnd) -> Observation:
        speech = speech_of_whole() if excerpt is None else speech_of_whole().middle(excerpt)
        features = front_end.extract(speech.audio)
        measured = speech.audio.seconds, speech.narrow_band, speech.spectral_statistics, speech.spans
        return Observation(features, *measured, crest=crest_factor(speech.audio.samples))

    utterance = []
    for front_end in front_ends:
        if use_cache:
            key = f"observation {VERSION} {source.fingerprint()} {excerpt} {front_end.key}"
            observation = cached(key, Observation, partial(measure, front_end))
        else:
            observation = measure(front_end)
        if isinstance(front_end, TranscribedFrontEnd):
            transcript = transcribe(front_end.transcriber)
            transcript = transcript if excerpt is None else transcript.within(observation.spans)
            observation = front_end.annotated(observation, transcript, given=wording is not None)
        utterance.append(observation)
    return utterance


class _DecodedOnce:
    """A source that keeps its audio once it has been read."""

    def __init__(self, source: Source) -> None:
        self.name, self.fingerprint, self.read = source.name, source.fingerprint, cache(source.read)

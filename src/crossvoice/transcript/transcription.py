"""The transcripts of a whole corpus, and their word error rates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from crossvoice.corpus.recording import Corpus, Recording, TimedWord
from crossvoice.corpus.text import some_of
from crossvoice.runtime.extras import require
from crossvoice.runtime.failures import attempted, report_unusable
from crossvoice.runtime.grouping import by_key
from crossvoice.runtime.progress import note
from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
from crossvoice.transcript.record import PHONES, Transcript
from crossvoice.transcript.syllables import syllables
from crossvoice.transcript.transcriber import Transcriber
from crossvoice.transcript.words import spoken_words

_DOUBTFUL = 0.8  # Judgement: a transcript that is less plausible is pointed out

Unit = Literal["words", "syllables", "phones"]


@dataclass(frozen=True)
class Transcription:
    """One recording with what is said in it. `timed` gives its words, syllables or phones.

    >>> cv.transcribe_corpus(cv.Corpus("one", test.recordings[:1]))[0].timed("phones")[0]
    TimedWord(text=..., start=..., end=...)
    """

    recording: Recording
    transcript: Transcript
    reference: str | None  # what was truly said, if that is known and is not where the words came from

    def timed(self, unit: Unit = "words") -> list[TimedWord]:
        """Its words, syllables (as phones joined by `_`) or phones, in seconds."""
        transcript = self.transcript
        if unit == "words":
            return list(map(TimedWord, transcript.words, *transcript.word_spans.round(3).T.tolist()))
        starts, ends = transcript.phone_spans.round(3).T.tolist()
        parts = syllables(transcript) if unit == "syllables" else [range(i, i + 1) for i in range(len(starts))]
        return [
            TimedWord("_".join(PHONES[transcript.phones[i]] for i in part), starts[part[0]], ends[part[-1]])
            for part in parts
        ]


@dataclass(frozen=True)
class WordErrors:
    """The word error rate in one condition, as `word_error_rates` gives it.

    >>> cv.WordErrors("mic", recordings=1, words=20, errors=1, wer=0.05).wer
    0.05
    """

    condition: str | None
    recordings: int
    words: int  # in the references
    errors: int  # substitutions, deletions and insertions
    wer: float | None  # a fraction; None if there are no words


def transcribe_corpus(
    corpus: Corpus,
    *,
    recogniser: str = DEFAULT_RECOGNISER,
    recognise: bool = False,
    phones: bool = True,
    skip_unusable: bool = False,
) -> list[Transcription]:
    """Find the timed English words of each recording, and with `phones` its phones and syllables too.

    A recording's `text` label is aligned with its audio. Without one, or with `recognise`, the words come from
    `recogniser`, and the text is only a reference to measure against. Unusable recordings raise one `CrossvoiceError`
    that names them, unless `skip_unusable` leaves them out.

    >>> len(cv.transcribe_corpus(cv.Corpus("one", test.recordings[:1])))
    1
    """
    transcriber = Transcriber.of(recogniser, phones=phones)

    def transcript(recording: Recording) -> Transcript:
        return transcriber.transcript(recording.source, None if recognise else recording.wording)

    def reference(recording: Recording) -> str | None:
        text_is_unused = recognise or recording.timed_words is not None
        return recording.labels.get("reference", recording.labels.get("text") if text_is_unused else None)

    done, failures = attempted(transcript, corpus.recordings, "Transcribing")
    report_unusable(failures, skip=skip_unusable, finished=len(done))
    if phones and (doubtful := [corpus.recordings[i].id for i, said in done.items() if said.plausibility < _DOUBTFUL]):
        note(f"The words fit the audio badly in {some_of(doubtful)}. They may be wrong, or the speech not English.")
    return [Transcription(corpus.recordings[i], said, reference(corpus.recordings[i])) for i, said in done.items()]


def word_error_rates(transcriptions: Sequence[Transcription], by: Sequence[str] = ("condition",)) -> list[WordErrors]:
    """The word error rate in each condition that the labels `by` form, over the recordings that have a reference.

    >>> cv.word_error_rates(cv.transcribe_corpus(cv.Corpus("one", test.recordings[:1])))  # aligned, so no reference
    []
    """
    with_reference = (transcription for transcription in transcriptions if transcription.reference)
    groups = by_key(with_reference, lambda transcription: transcription.recording.condition(by))
    rates = []
    for condition in sorted(groups, key=str):
        words, errors = map(sum, zip(*_counts(groups[condition]), strict=True))
        rates.append(WordErrors(condition, len(groups[condition]), words, errors, errors / words if words else None))
    return rates


def _counts(transcriptions: Sequence[Transcription]) -> Iterator[tuple[int, int]]:
    distance = require("rapidfuzz.distance.Levenshtein", "asr").distance
    for transcription in transcriptions:
        reference = spoken_words(transcription.reference or "")
        yield len(reference), distance(reference, transcription.transcript.words)

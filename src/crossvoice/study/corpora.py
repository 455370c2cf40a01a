"""Subsets and variants of a corpus: by speaker, by label, by duration, or regrouped by take."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossvoice.audio.signal import Audio, Source
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.text import some_of
from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.grouping import by_key


@dataclass(frozen=True)
class Opening:
    """The first seconds of a source, or all of a shorter one."""

    source: Source
    seconds: float

    @property
    def name(self) -> str:
        """The source's name with the length kept, for messages."""
        return f"{self.source.name} (first {self.seconds:g} s)"

    def read(self) -> Audio:
        """Decode the source and keep its first seconds."""
        return self.source.read().between(0, self.seconds)

    def fingerprint(self) -> str:
        """A hash of the source's content and the length kept, for the cache."""
        return hashlib.sha256(f"opening {self.seconds} {self.source.fingerprint()}".encode()).hexdigest()


def cut(corpus: Corpus, seconds: float) -> Corpus:
    """Keep the first `seconds` of each recording. Its text no longer fits, so is dropped. Timed words stay."""

    def opening(recording: Recording) -> Recording:
        labels = {name: value for name, value in recording.labels.items() if name not in ("text", "reference")}
        return replace(recording, source=Opening(recording.source, seconds), labels=labels)

    return Corpus(corpus.name, tuple(map(opening, corpus)))


def some_speakers(corpus: Corpus, count: int, seed: int) -> Corpus:
    """`count` speakers at random. With one seed, a smaller draw is part of every larger one."""
    speakers = corpus.speakers
    if count > len(speakers):
        raise CrossvoiceError(f"{corpus.name} has {len(speakers)} speakers, not {count}. Ask for fewer.")
    drawn = {speakers[i] for i in np.random.default_rng(seed).permutation(len(speakers))[:count]}
    return _where(corpus, lambda recording: recording.speaker in drawn)


def split_speakers(corpus: Corpus, share: float, seed: int) -> tuple[Corpus, Corpus]:
    """A corpus to train on, and one with the other `share` of the speakers to evaluate on."""
    total = len(corpus.speakers)
    count = round(share * total)
    if min(count, total - count) < 2:
        raise CrossvoiceError(
            f"A split of {share:g} leaves {total - count} speakers of {corpus.name} to train on and {count} "
            "to evaluate on. Each part needs two: change `split`, or add speakers."
        )
    evaluation = some_speakers(corpus, count, seed)
    return without_speakers(corpus, evaluation), evaluation


def without_speakers(corpus: Corpus, others: Corpus) -> Corpus:
    """The recordings of the speakers who are not in `others`."""
    unwanted = set(others.speakers)
    return _where(corpus, lambda recording: recording.speaker not in unwanted)


def with_labels(corpus: Corpus, wanted: Mapping[str, str | Sequence[str]]) -> Corpus:
    """The recordings that have, in each of these columns, one of its values."""
    allowed = {column: [value] if isinstance(value, str) else value for column, value in wanted.items()}
    for column, values in allowed.items():
        check_conditions(corpus, [column], values)
    return _where(corpus, lambda recording: all(recording.condition([key]) in allowed[key] for key in allowed))


def narrowed(
    enroll: Corpus, test: Corpus, trials: Trials, wanted: Mapping[str, str | Sequence[str]]
) -> tuple[Corpus, Corpus, Trials]:
    """The recordings of both corpora that have the `wanted` labels, and the trials that use only those."""
    enrolled, tested = with_labels(enroll, wanted), with_labels(test, wanted)
    enrolled_ids, tested_ids = ({recording.id for recording in corpus} for corpus in (enrolled, tested))
    enrolments = enroll.locate_models(trials.enroll_ids)
    models = np.array([enrolled_ids >= {recording.id for recording in group} for group in enrolments])
    tests = np.array([recording.id in tested_ids for recording in test.locate(trials.test_ids)])
    if not (kept := models[trials.enroll] & tests[trials.test]).any():
        raise CrossvoiceError(f"No trial of {test.name} has these labels on both sides. Change `corpora.only`.")
    return enrolled, tested, trials.select(kept)


def without_condition(corpus: Corpus, columns: Sequence[str], condition: str) -> Corpus:
    """The recordings whose labels in `columns` do not name this condition."""
    return _where(corpus, lambda recording: recording.condition(columns) != condition)


def check_conditions(corpus: Corpus, columns: Sequence[str], conditions: Sequence[str]) -> None:
    """Refuse any of `conditions` that no recording has in these label columns."""
    found = sorted({label for recording in corpus if (label := recording.condition(columns))})
    if missing := [condition for condition in conditions if condition not in found]:
        remedy = f"Choose from {some_of(found)}." if found else "Name a column that it has."
        raise CrossvoiceError(f"No recording of {corpus.name} has the {'/'.join(columns)} {missing[0]!r}. {remedy}")


def whole_takes(corpus: Corpus, ids: Sequence[str]) -> Corpus:
    """Wu's upper bound: under each enrolment id, the recordings of its takes in every condition.

    Speaking styles cannot share a take, so if no two recordings do, the session stands in for it.
    """
    shared = Counter((recording.speaker, recording.labels.get("take", recording.id)) for recording in corpus)
    label = "take" if max(shared.values()) > 1 else "session"

    def take_of(recording: Recording) -> tuple[str | None, str]:
        return recording.speaker, recording.labels.get(label, recording.id)

    takes, models = by_key(corpus, take_of), corpus.locate_models(ids)
    recordings = tuple(
        replace(recording, id=f"{id} ({recording.id})", labels={**recording.labels, "model": id})
        for id, own in zip(ids, models, strict=True)
        for take, members in by_key(own, take_of).items()
        for recording in takes.get(take, members)
    )
    if len(recordings) == sum(map(len, models)):
        raise CrossvoiceError(
            f"No enrolment of {corpus.name} shares its `take` or `session` with another recording, so there are no "
            "real models in other conditions. Label the takes, or remove `upper_bound` and `distances`."
        )
    return Corpus(corpus.name, recordings)


def _where(corpus: Corpus, wanted: Callable[[Recording], bool]) -> Corpus:
    return Corpus(corpus.name, tuple(filter(wanted, corpus)))

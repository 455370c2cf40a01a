"""From a corpus to a training set: reading every recording once, and settling its condition."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.conditions.detector import train_detector
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.text import some_of
from crossvoice.corpus.vectors import StoredVector
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.extraction import extract
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.training_set import Example, TrainingSet
from crossvoice.runtime.failures import attempted
from crossvoice.runtime.progress import note

ONLY_CONDITION = "any"
MOST_CONDITIONS = 32

_UNLABELLED = -1


def extract_corpus(
    corpus: Corpus, front_ends: Sequence[FrontEnd], columns: Sequence[str], conditions: tuple[str, ...] | None = None
) -> TrainingSet:
    """Extract and cache the features of every recording. One that cannot be used is named and left out.

    The labels in `columns` name each recording's condition, among `conditions` or else among those found.
    """
    if nameless := [recording.id for recording in corpus if recording.speaker is None]:
        raise CrossvoiceError(
            f"{corpus.name} gives no speaker for {some_of(nameless)}. Training needs each one's speaker."
        )

    def measure(recording: Recording) -> tuple[float, Floats, bool]:
        if isinstance(recording.source, StoredVector):
            return recording.source.seconds or 0.0, np.empty(0, np.float32), False
        observation = extract(recording.source, front_ends, recording.wording)[0]
        return observation.seconds, observation.spectral_statistics, observation.narrow_band

    usable, failures = attempted(measure, corpus.recordings, "Features")
    if not usable:
        raise CrossvoiceError(f"No recording of {corpus.name} can be used. {' '.join(failures[:1])}")
    for failure in failures:
        note(f"Left out: {failure}")
    recordings = [corpus.recordings[i] for i in usable]
    conditions = conditions or _conditions(recordings, columns, corpus.name)
    labels = known_conditions(recordings, conditions, columns, corpus.name)
    examples = (
        Example(
            source=recording.source,
            wording=recording.wording,
            speaker=str(recording.speaker),
            condition=_UNLABELLED if label is None else label,
            session=recording.labels.get("session"),
            take=recording.labels.get("take", recording.id),
            sex=recording.labels.get("sex"),
            population=recording.labels.get("population"),
            seconds=seconds,
            spectral_statistics=statistics,
            narrow_band=narrow,
        )
        for recording, label, (seconds, statistics, narrow) in zip(recordings, labels, usable.values(), strict=True)
    )
    data = TrainingSet(corpus.name, conditions, tuple(examples))
    return _with_detected_conditions(data) if None in labels else data


def _conditions(recordings: Sequence[Recording], columns: Sequence[str], name: str) -> tuple[str, ...]:
    """The conditions that these labels name. With no labels there is one."""
    found = sorted({label for recording in recordings if (label := recording.condition(columns))})
    if not found and tuple(columns) not in ((), ("condition",)):
        raise CrossvoiceError(f"No row of {name} has {some_of(columns)}. Correct `conditions` in the recipe.")
    if len(found) > MOST_CONDITIONS:
        raise CrossvoiceError(
            f"{name} has {len(found)} conditions ({some_of(found)}), and the limit is {MOST_CONDITIONS}. "
            "Join the ones that are alike."
        )
    return tuple(found) or (ONLY_CONDITION,)


def _with_detected_conditions(data: TrainingSet) -> TrainingSet:
    """Label the unlabelled recordings with a detector trained on the labelled ones."""
    labels = [None if example.condition == _UNLABELLED else example.condition for example in data.examples]
    labelled = data.subset([example for example in data.examples if example.condition != _UNLABELLED])
    if not labelled.spectral_statistics.size:
        raise CrossvoiceError(f"Label the recordings of {data.name} with one of {some_of(data.conditions)}.")
    note(f"{labels.count(None):,} recordings of {data.name} take the condition that they sound most like.")
    detected = (
        train_detector(labelled, labelled.spectral_statistics)
        .posteriors(data.spectral_statistics, labels)
        .argmax(axis=1)
        .tolist()
    )
    return data.subset([replace(example, condition=detected[i]) for i, example in enumerate(data.examples)])


def known_conditions(
    recordings: Sequence[Recording], conditions: tuple[str, ...], columns: Sequence[str], name: str
) -> list[int | None]:
    """The number of each recording's labelled condition, or None where it must be detected."""
    if len(conditions) == 1:
        return [0] * len(recordings)
    labels = [recording.condition(columns) for recording in recordings]
    if unknown := sorted({label for label in labels if label and label not in conditions}):
        note(
            f"{name}: the model knows {some_of(conditions)} but not {some_of(unknown)}, "
            "so it detects the condition there."
        )
    numbers: dict[str | None, int] = {condition: number for number, condition in enumerate(conditions)}
    return [numbers.get(label) for label in labels]

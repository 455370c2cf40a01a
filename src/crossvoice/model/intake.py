"""From a corpus to a training set: reading every recording once, and settling its condition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.compensation.discriminant import train_discriminant
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.failures import attempted
from crossvoice.runtime.progress import note
from crossvoice.systems.front_ends import FrontEnd, observe
from crossvoice.systems.training_set import Example, TrainingSet

ONLY_CONDITION = "any"
MOST_CONDITIONS = 32


@dataclass(frozen=True)
class Intake:
    """The usable recordings of a corpus."""

    name: str
    recordings: tuple[Recording, ...]
    seconds: Floats  # [recordings] of speech; 0 for a stored vector that does not say
    profiles: Floats  # [recordings, dimensions]; no columns for stored vectors

    def conditions(self, columns: Sequence[str]) -> tuple[str, ...]:
        """The conditions that these labels name. With no labels there is one."""
        found = sorted({label for each in self.recordings if (label := each.condition(columns))})
        if not found and tuple(columns) not in ((), ("condition",)):
            raise CrossvoiceError(f"No row of {self.name} has {some_of(columns)}. Correct `conditions` in the recipe.")
        if len(found) > MOST_CONDITIONS:
            raise CrossvoiceError(
                f"{self.name} has {len(found)} conditions ({some_of(found)}), and the limit is {MOST_CONDITIONS}. "
                "Join the ones that are alike."
            )
        return tuple(found) or (ONLY_CONDITION,)

    def training_set(self, conditions: tuple[str, ...], labels: Sequence[int]) -> TrainingSet:
        examples = (
            Example(
                source=each.source,
                wording=each.wording,
                speaker=str(each.speaker),
                condition=label,
                session=each.labels.get("session"),
                take=each.labels.get("take", each.id),
                sex=each.labels.get("sex"),
                population=each.labels.get("population"),
            )
            for each, label in zip(self.recordings, labels, strict=True)
        )
        return TrainingSet(self.name, conditions, tuple(examples))

    def labels(self, conditions: tuple[str, ...], columns: Sequence[str]) -> list[int]:
        """Each recording's condition. One without a known label takes that of the recordings it sounds like."""
        given = known_conditions(self.recordings, conditions, columns, self.name)
        labels = np.array([-1 if each is None else each for each in given])
        if (missing := labels < 0).any():
            if missing.all() or not self.profiles.size:
                raise CrossvoiceError(f"Label the recordings of {self.name} with one of {some_of(conditions)}.")
            note(f"{missing.sum():,} recordings of {self.name} take the condition that they sound most like.")
            detector = train_discriminant(self.profiles[~missing], labels[~missing], len(conditions))
            labels[missing] = detector.posteriors(self.profiles[missing]).argmax(axis=1)
        return list(labels.tolist())


def take_in(corpus: Corpus, front_ends: Sequence[FrontEnd]) -> Intake:
    """Measure and cache every recording. One that cannot be used is named and left out."""
    if nameless := [each.id for each in corpus if each.speaker is None]:
        raise CrossvoiceError(
            f"{corpus.name} gives no speaker for {some_of(nameless)}. Training needs each one's speaker."
        )

    def measure(recording: Recording) -> tuple[float, Floats]:
        first, *_ = (observe(recording, front_end) for front_end in front_ends)
        return first.seconds or 0.0, first.profile

    usable, failures = attempted(measure, corpus.recordings, "Features")
    if not usable:
        raise CrossvoiceError(f"No recording of {corpus.name} can be used. {' '.join(failures[:1])}")
    for failure in failures:
        note(f"Left out: {failure}")
    seconds, profiles = zip(*usable.values(), strict=True)
    return Intake(corpus.name, tuple(corpus.recordings[i] for i in usable), np.array(seconds), np.array(profiles))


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

"""Recordings with their labels, and corpora of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crossvoice.audio.file import AudioFile
from crossvoice.audio.selection import parse_side
from crossvoice.audio.signal import Audio, Source
from crossvoice.corpus.aliases import alias_key, aliases
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.text import some_of
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.grouping import by_key, grouped

_GROUPING_LABELS = {"model", "session", "take", "condition", "population"}  # these too are names
_SEXES = {
    **dict.fromkeys(("m", "male", "man", "male_masculine"), "m"),
    **dict.fromkeys(("f", "female", "woman", "w", "female_feminine"), "f"),
}


class TimedWord(NamedTuple):
    """A word, syllable or phone with its place in a recording.

    >>> cv.TimedWord("hello", start=0.5, end=0.9).text
    'hello'
    """

    text: str
    start: float  # seconds into the recording
    end: float


Wording = str | tuple[TimedWord, ...]  # what a corpus says was said


@dataclass(frozen=True)
class NoAudio:
    """The source of a recording that is known only by its labels."""

    name: str

    def read(self) -> Audio:
        """Raise an `AudioError`, as there is nothing to read."""
        raise self._refusal()

    def fingerprint(self) -> str:
        """Raise an `AudioError`, as there is no content."""
        raise self._refusal()

    def _refusal(self) -> AudioError:
        return AudioError(f"{self.name} has no audio. Give it a `path` in its corpus.")


@dataclass(frozen=True)
class Recording:
    """The speech of one speaker, with labels such as `condition`, `session`, `sex` and `text`.

    Label names become lower case, empty labels are dropped, and names are kept in one Unicode spelling.

    >>> cv.Recording("ana-1", cv.AudioFile("ana-1.opus"), "ana", {"Gender": "female"}).labels
    {'sex': 'f'}
    """

    id: str
    source: Source
    speaker: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    timed_words: tuple[TimedWord, ...] | None = None
    cut_from: str | None = None  # the id, in its corpus, of the whole audio that it is a segment of

    def __post_init__(self) -> None:
        labels = {name.lower(): value for name, value in self.labels.items() if value}
        if "sex" not in labels and "gender" in labels:
            labels["sex"] = labels.pop("gender")
        if "sex" in labels:
            labels["sex"] = _SEXES.get(labels["sex"].lower(), labels["sex"])
        for name in labels.keys() & _GROUPING_LABELS:
            labels[name] = normal_name(labels[name])
        object.__setattr__(self, "labels", labels)
        if isinstance(self.speaker, str) and (speaker := normal_name(self.speaker)) != self.speaker:
            object.__setattr__(self, "speaker", speaker or None)

    @property
    def wording(self) -> Wording | None:
        """None if its words must be recognised."""
        return self.labels.get("text") if self.timed_words is None else self.timed_words

    def condition(self, columns: Sequence[str] = ("condition",)) -> str | None:
        """The values of these labels joined with `/`, or None if any is missing."""
        values = [self.labels.get(column.lower(), "") for column in columns]
        return "/".join(values) if values and all(values) else None


@dataclass(frozen=True)
class Corpus:
    """Recordings to train on, enrol or test. It has a length and `speakers`, and iterates over its recordings.

    `thinned` gives a smaller one. Raises `CrossvoiceError` if two recordings have the same id.

    >>> cv.Corpus("mine", (cv.Recording("ana-1", cv.AudioFile("ana-1.opus"), "ana"),)).speakers
    ('ana',)
    """

    name: str
    recordings: tuple[Recording, ...]

    def __post_init__(self) -> None:
        if repeated := [id for id, count in Counter(recording.id for recording in self).items() if count > 1]:
            raise CrossvoiceError(
                f"{self.name} lists the same id more than once: {some_of(repeated)}. "
                "Remove the repeats, or give each recording its own id."
            )

    def __len__(self) -> int:
        return len(self.recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    @property
    def speakers(self) -> tuple[str, ...]:
        """The distinct speakers, sorted."""
        return tuple(sorted({recording.speaker for recording in self if recording.speaker is not None}))

    def models(self) -> dict[str, list[Recording]]:
        """The recordings of each voiceprint: those that share a `model` label, or else each under its id."""
        models = by_key(self, lambda recording: recording.labels.get("model", recording.id))
        for model, recordings in models.items():
            if len(speakers := {recording.speaker for recording in recordings if recording.speaker is not None}) > 1:
                raise CrossvoiceError(
                    f"{self.name}: model {model!r} mixes the speakers {some_of(sorted(speakers))}. "
                    "Give each speaker a model of their own."
                )
        return models

    def thinned(self, most: int, seed: int = 0) -> "Corpus":
        """At most `most` recordings of each speaker, at random."""
        rng = np.random.default_rng(seed)
        groups = grouped(self, lambda recording: recording.speaker)
        kept = {group[i].id for group in groups for i in rng.permutation(len(group))[:most]}
        return Corpus(self.name, tuple(recording for recording in self if recording.id in kept))

    def locate(self, ids: Sequence[str]) -> list[Recording]:
        """The recording for each id of a trial list: by its own id, or else by its file and side."""
        return [recordings[0] for recordings in self._resolve(ids, {}, "recording")]

    def locate_models(self, ids: Sequence[str]) -> list[list[Recording]]:
        """The recordings for each enrolment id of a trial list: a model's, or as in `locate`."""
        return self._resolve(ids, self.models(), "model or recording")

    def _resolve(self, ids: Sequence[str], models: dict[str, list[Recording]], kind: str) -> list[list[Recording]]:
        exact = {recording.id: [recording] for recording in self} | models
        ids = [id if id in exact or normal_name(id) not in exact else normal_name(id) for id in ids]
        found = [exact.get(id) or self._by_alias.get(alias_key(id), []) for id in ids]
        if missing := [id for id, matches in zip(ids, found, strict=True) if not matches]:
            raise CrossvoiceError(
                f"{self.name} has no {kind} for {some_of(list(dict.fromkeys(missing)))}. Its ids are "
                f"{some_of(list(models or exact))}. Check that the trials belong to this corpus."
            )
        for id, matches in zip(ids, found, strict=True):
            if id not in exact and len(matches) > 1:
                raise CrossvoiceError(
                    f"In {self.name}, {id!r} could be any of {some_of([match.id for match in matches])}. "
                    "Use one of these ids in the trials."
                )
        return [_on_side(id, matches) if id not in exact else matches for id, matches in zip(ids, found, strict=True)]

    @cached_property
    def _by_alias(self) -> dict[str, list[Recording]]:
        index: dict[str, list[Recording]] = defaultdict(list)
        for recording in self:
            for alias in aliases(recording.id, recording.source):
                index[alias].append(recording)
        return index


def _on_side(id: str, matches: list[Recording]) -> list[Recording]:
    """The one match, narrowed to the side that `id` names if the corpus lists the whole call."""
    (recording,) = matches
    file = recording.source
    _, mark, side = id.rpartition("#")
    if mark and side in ("a", "b") and isinstance(file, AudioFile) and file.side is None:
        return [replace(recording, id=id, source=replace(file, side=parse_side(side)))]
    return matches

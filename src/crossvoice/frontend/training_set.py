"""The labelled recordings that a system learns from."""

import hashlib
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from typing import TypeVar

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Source
from crossvoice.corpus.recording import Wording
from crossvoice.corpus.vectors import StoredVector, stored_vectors
from crossvoice.frontend.extraction import VERSION, extract
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.runtime.cache import cached
from crossvoice.runtime.grouping import by_key, grouped
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.packing import pack
from crossvoice.runtime.parallel import parallel_map

T = TypeVar("T")

MOST_TAKES = 6  # Judgement: of one speaker, in a sample or a fold


@dataclass(frozen=True, eq=False)
class Example:
    """A training recording with its labels, once VAD has found speech in it."""

    source: Source
    wording: Wording | None
    speaker: str
    condition: int
    session: str | None
    take: str  # recordings of one take are the same speech through different channels
    sex: str | None
    population: str | None  # speakers are compared only within one
    seconds: float  # of speech; 0 for a stored vector that does not say
    spectral_statistics: Floats  # its long-term spectral statistics; a stored vector has none
    narrow_band: bool

    @property
    def stratum(self) -> tuple[str | None, str | None]:
        """Its sex and population. Speakers of different strata are too easy to tell apart to make a fair trial."""
        return self.sex, self.population

    def observation(self, front_end: FrontEnd) -> Observation:
        """Its features from a front end, through the cache."""
        return extract(self.source, [front_end], self.wording)[0]


@dataclass(frozen=True)
class TrainingSet:
    """Training examples, and the names of the conditions that they are numbered by."""

    name: str
    conditions: tuple[str, ...]
    examples: tuple[Example, ...]

    @property
    def speakers(self) -> list[str]:
        """The distinct speakers, sorted."""
        return sorted({example.speaker for example in self.examples})

    @property
    def labels(self) -> Ints:
        """The number of each example's condition, [examples]."""
        return np.array([example.condition for example in self.examples])

    @property
    def spectral_statistics(self) -> Floats:
        """Each example's long-term spectral statistics, [examples, statistics]."""
        return np.array([example.spectral_statistics for example in self.examples])

    @property
    def seconds(self) -> Floats:
        """Each example's seconds of speech, [examples]."""
        return np.array([example.seconds for example in self.examples])

    @property
    def stored_vectors(self) -> list[StoredVector]:
        """Each example's precomputed embedding, or an empty list if the examples are audio."""
        return stored_vectors(example.source for example in self.examples)

    def observations(self, front_end: FrontEnd) -> Sequence[Observation]:
        """Each example's observation, read from the cache when it is asked for."""
        return Lazy(lambda example: example.observation(front_end), self.examples)

    def features(self, front_end: FrontEnd) -> Sequence[Floats]:
        """Each example's features [rows, dimensions], read from the cache when they are asked for."""
        return Lazy(lambda observation: observation.features, self.observations(front_end))

    def map(self, measure: Callable[[Observation], T], front_end: FrontEnd, label: str | None = None) -> Iterator[T]:
        """`measure` of each example's observation, in parallel."""
        return parallel_map(
            lambda example: measure(example.observation(front_end)), self.examples, label, anywhere=True
        )

    def sample(self, most: int, seed: int) -> "TrainingSet":
        """At most so many examples, drawn speaker by speaker so that each keeps several."""
        if len(self.examples) <= most:
            return self
        groups = grouped(self.examples, attrgetter("speaker"))
        share = max(MOST_TAKES * len(self.conditions), most // len(groups))  # so that a few cannot fill it
        rng = np.random.default_rng(seed)
        drawn = (groups[g][i] for g in rng.permutation(len(groups)) for i in rng.permutation(len(groups[g]))[:share])
        return self.subset(list(islice(drawn, most)))

    def cached(self, settings: object, kind: type[T], train: Callable[[], T]) -> T:
        """What `train` makes of these examples, from the cache if it has run on them with the same `settings`."""
        fingerprints = parallel_map(lambda example: example.source.fingerprint(), self.examples)
        contents = [
            (fingerprint, example.wording, example.speaker, example.sex, example.condition)
            for fingerprint, example in zip(fingerprints, self.examples, strict=True)
        ]
        digest = hashlib.sha256(pack((settings, contents))).hexdigest()
        return cached(f"{kind.__name__} {VERSION} {digest}", kind, train)

    def subset(self, examples: Sequence[Example]) -> "TrainingSet":
        """A training set of these examples, with the same name and conditions."""
        return replace(self, examples=tuple(examples))

    def without(self, speakers: Set[str]) -> "TrainingSet":
        """The examples of all but these speakers."""
        return self.subset([example for example in self.examples if example.speaker not in speakers])

    def in_condition(self, condition: int) -> "TrainingSet":
        """The examples of one condition."""
        return self.subset([example for example in self.examples if example.condition == condition])

    def by_speaker_and_condition(self) -> dict[tuple[str, int], "TrainingSet"]:
        """The examples, grouped by their speaker and the number of their condition."""
        groups = by_key(self.examples, lambda example: (example.speaker, example.condition))
        return {key: self.subset(examples) for key, examples in groups.items()}

    def unlinked_pairs(self) -> list[tuple[str, str]]:
        """The pairs of conditions that have no speaker in common."""
        speakers: list[set[str]] = [set() for _ in self.conditions]
        for example in self.examples:
            speakers[example.condition].add(example.speaker)
        pairs = zip(*np.triu_indices(len(speakers), 1), strict=True)
        return [(self.conditions[a], self.conditions[b]) for a, b in pairs if not speakers[a] & speakers[b]]

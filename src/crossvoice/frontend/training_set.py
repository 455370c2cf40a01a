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

MOST_TAKES = 6  # of one speaker, in a sample or a fold


@dataclass(frozen=True, eq=False)
class Example:
    """A recording that is known to hold speech."""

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

    @property
    def stratum(self) -> tuple[str | None, str | None]:
        """Speakers of different strata are too easy to tell apart to make a fair trial."""
        return self.sex, self.population

    def observation(self, front_end: FrontEnd) -> Observation:
        return extract(self.source, [front_end], self.wording)[0]


@dataclass(frozen=True)
class TrainingSet:
    name: str
    conditions: tuple[str, ...]
    examples: tuple[Example, ...]

    @property
    def speakers(self) -> list[str]:
        return sorted({example.speaker for example in self.examples})

    @property
    def labels(self) -> Ints:
        """[examples] the number of each one's condition."""
        return np.array([example.condition for example in self.examples])

    @property
    def spectral_statistics(self) -> Floats:
        """[examples, statistics] how each sounds."""
        return np.array([example.spectral_statistics for example in self.examples])

    @property
    def seconds(self) -> Floats:
        """[examples] of speech."""
        return np.array([example.seconds for example in self.examples])

    @property
    def stored_vectors(self) -> list[StoredVector]:
        """Empty if the examples are audio."""
        return stored_vectors(example.source for example in self.examples)

    def observations(self, front_end: FrontEnd) -> Sequence[Observation]:
        """Each example's observation, read from the cache when it is asked for."""
        return Lazy(lambda example: example.observation(front_end), self.examples)

    def features(self, front_end: FrontEnd) -> Sequence[Floats]:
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
        return replace(self, examples=tuple(examples))

    def without(self, speakers: Set[str]) -> "TrainingSet":
        return self.subset([example for example in self.examples if example.speaker not in speakers])

    def in_condition(self, condition: int) -> "TrainingSet":
        return self.subset([example for example in self.examples if example.condition == condition])

    def by_speaker_and_condition(self) -> dict[tuple[str, int], "TrainingSet"]:
        groups = by_key(self.examples, lambda example: (example.speaker, example.condition))
        return {key: self.subset(examples) for key, examples in groups.items()}

    def unlinked_pairs(self) -> list[tuple[str, str]]:
        """The pairs of conditions that no speaker was heard in."""
        speakers: list[set[str]] = [set() for _ in self.conditions]
        for example in self.examples:
            speakers[example.condition].add(example.speaker)
        pairs = zip(*np.triu_indices(len(speakers), 1), strict=True)
        return [(self.conditions[a], self.conditions[b]) for a, b in pairs if not speakers[a] & speakers[b]]

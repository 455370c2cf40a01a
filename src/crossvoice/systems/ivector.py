"""The i-vector system: total variability on our own mixtures, with no pretrained network."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats
from crossvoice.compensation.directions import unit
from crossvoice.compensation.discriminant import class_means
from crossvoice.corpus.recording import Corpus
from crossvoice.features.cepstra import FilterBank
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import Centred, Subspace, train_subspace
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.systems.back_ends import BackEndSettings, Embedded
from crossvoice.systems.embedders import Stream, TotalVariability, joined_ivectors, stream_statistics
from crossvoice.systems.observation import Observation
from crossvoice.systems.training_set import TrainingSet
from crossvoice.systems.vectors import VectorSystem, train_vector_system

_RECORDINGS_PER_GAUSSIAN = 8  # the background models learn from a sample this large
_BATCH = 128


class IvectorSettings(BackEndSettings, frozen=True, kw_only=True, tag="ivector", tag_field="kind"):
    features: FilterBank = FilterBank()
    streams: Annotated[tuple[Stream, ...], Meta(min_length=1)] = (
        Stream(),
        Stream(normalise="none"),
        Stream(bands=(0, 36)),  # up to 4 kHz
        Stream(bands=(0, 22)),  # up to 1.7 kHz, where harmonics show
        Stream(bands=(22, 48), normalise="mean-variance"),
        Stream(bands=(30, 48), cepstra=13, quiet_share=0.0),  # from 2.8 kHz, for fricatives
    )
    ubm: UbmSettings = UbmSettings(components=192, iterations=3)
    frame_weight: Annotated[float, Meta(gt=0, le=1)] = 0.15  # neighbouring frames are far from independent
    rank: Annotated[int, Meta(ge=1, le=1000)] = 120  # of each stream
    iterations: Annotated[int, Meta(ge=0)] = 2
    dimensions: Annotated[int, Meta(ge=1)] = 300  # of the joined vector

    def __post_init__(self) -> None:
        for stream in self.streams:
            first, last = stream.bands
            if not 0 <= first < last <= self.features.bands:
                raise ValueError("each stream's bands must lie within features.bands")
            stream.check_fit(last - first)

    def front_end(self, corpus: Corpus) -> FilterBank:
        return self.features

    def train(
        self, front_end: FilterBank, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> Callable[[Set[str]], VectorSystem]:
        """Train the system. The function returned trains all but its mixtures again without some speakers."""
        chosen = np.random.default_rng(seed).permutation(len(data.examples))
        sample = data.having([data.examples[i] for i in chosen[: _RECORDINGS_PER_GAUSSIAN * self.ubm.components]])
        observations = sample.observations(front_end)
        ubms = tuple(train_ubm(Lazy(stream.of, observations), self.ubm, seed).mixture for stream in self.streams)
        own = self._measure(data, ubms)
        others = own if cohort is data else self._measure(cohort, ubms)

        def fit(speakers: Set[str], like: VectorSystem | None = None) -> VectorSystem:
            kept = own.without(speakers)
            subspaces = tuple(
                train_subspace([each[i] for each in kept.statistics], self.rank, self.iterations, seed)
                for i in range(len(self.streams))
            )
            joined = kept.ivectors(subspaces)
            projection = _principal_axes(joined, kept.data, self.dimensions)
            embedded = cohort_embedded = Embedded(kept.data, unit(joined @ projection), kept.profiles)
            if others is not own:
                rest = others.without(speakers)
                cohort_embedded = Embedded(rest.data, unit(rest.ivectors(subspaces) @ projection), rest.profiles)
            embedder = TotalVariability(front_end, self.streams, ubms, self.frame_weight, subspaces, projection)
            return train_vector_system(self, embedder, embedded, cohort_embedded, seed, like)

        whole = fit(frozenset())
        return lambda speakers: fit(speakers, like=whole) if speakers else whole

    def _measure(self, data: TrainingSet, ubms: Sequence[Mixture]) -> "_Measured":
        def measure(observation: Observation) -> tuple[list[Centred], Floats]:
            return stream_statistics(observation, self.streams, ubms, self.frame_weight), observation.profile

        statistics, profiles = zip(*data.mapped(measure, self.features, "Statistics"), strict=True)
        return _Measured(data, statistics, np.array(profiles))


@dataclass(frozen=True)
class _Measured:
    """A training set with each example's statistics in every stream."""

    data: TrainingSet
    statistics: Sequence[Sequence[Centred]]
    profiles: Floats

    def without(self, speakers: Set[str]) -> "_Measured":
        kept = [i for i, each in enumerate(self.data.examples) if each.speaker not in speakers]
        return _Measured(self.data.without(speakers), [self.statistics[i] for i in kept], self.profiles[kept])

    def ivectors(self, subspaces: Sequence[Subspace]) -> Floats:
        parts = parallel_map(lambda batch: joined_ivectors(subspaces, batch), batches(self.statistics, _BATCH))
        return np.concatenate(list(parts))


def _principal_axes(vectors: Floats, data: TrainingSet, count: int) -> Floats:
    """The directions in which vectors of one condition differ most, [dimensions, count]."""
    conditions = np.array([each.condition for each in data.examples])
    centred = vectors - class_means(vectors, conditions, len(data.conditions))[conditions]
    return np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, -count:])

"""The i-vector system: total variability on our own mixtures, with no pretrained network."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from crossvoice.arrays import Floats
from crossvoice.backend.vectors import class_means, length_normalise
from crossvoice.corpus.recording import Corpus
from crossvoice.frontend.cepstra import FilterBank
from crossvoice.frontend.training_set import Example, TrainingSet
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import BaumWelchStatistics, train_subspace
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.systems.embedding.back_ends import BackEndSettings, EmbeddedSet
from crossvoice.systems.embedding.embedders import Stream, TotalVariability, joined_ivectors, stream_statistics
from crossvoice.systems.embedding.system import PreparedVectors

_RECORDINGS_PER_GAUSSIAN = 8  # Judgement: the UBMs learn from a sample this large
_HELD_RECORDINGS = 6000  # Judgement: the subspaces learn from one this large, at about 170 KB each
_BATCH = 128


class IvectorSettings(BackEndSettings, frozen=True, kw_only=True, tag="ivector", tag_field="kind"):
    """The settings of `ivector`. They follow `Trainer`."""

    # Judgement: the streams and sizes suit a corpus of some hundreds of speakers.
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
    frame_weight: Annotated[float, Meta(gt=0, le=1)] = 0.15  # Judgement: neighbouring frames are far from independent
    rank: Annotated[int, Meta(ge=1, le=1000)] = 120  # of each stream
    iterations: Annotated[int, Meta(ge=0)] = 2
    dimensions: Annotated[int, Meta(ge=1)] = 300  # of the joined vector

    def __post_init__(self) -> None:
        for stream in self.streams:
            first, last = stream.bands
            if not 0 <= first < last <= self.features.bands:
                raise ValueError("example stream's bands must lie within features.bands")
            stream.check_fit(last - first)

    def front_end(self, corpus: Corpus) -> FilterBank:
        return self.features

    def prepare(self, front_end: FilterBank, data: TrainingSet, cohort: TrainingSet, seed: int) -> "PreparedIvectors":
        chosen = np.random.default_rng(seed).permutation(len(data.examples))
        sample = data.subset([data.examples[i] for i in chosen[: _RECORDINGS_PER_GAUSSIAN * self.ubm.components]])
        ubms = tuple(self._ubm(sample, stream, seed) for stream in self.streams)
        own = self._statistics(data, ubms, seed)
        return PreparedIvectors(self, seed, ubms, own, own if cohort is data else self._statistics(cohort, ubms, seed))

    def _ubm(self, sample: TrainingSet, stream: Stream, seed: int) -> Mixture:
        frames, key = Lazy(stream.of, sample.observations(self.features)), (self.features, stream, self.ubm, seed)
        return sample.cached(key, Mixture, lambda: train_ubm(frames, self.ubm, seed).mixture)

    def _statistics(self, data: TrainingSet, ubms: Sequence[Mixture], seed: int) -> "_Statistics":
        measure = partial(stream_statistics, streams=self.streams, ubms=ubms, frame_weight=self.frame_weight)
        sample = data.sample(_HELD_RECORDINGS, seed)
        held = dict(zip(sample.examples, sample.map(measure, self.features, "Statistics"), strict=True))
        return _Statistics(data, held)


@dataclass(frozen=True)
class PreparedIvectors(PreparedVectors):
    """The UBMs and the Baum-Welch statistics. The total variability subspaces are trained for each fold."""

    settings: IvectorSettings
    ubms: tuple[Mixture, ...]
    data: "_Statistics"
    cohort: "_Statistics"

    def embed(self, exclude: Set[str]) -> tuple[TotalVariability, EmbeddedSet, EmbeddedSet]:
        settings, kept = self.settings, self.data.without(exclude)
        subspaces = tuple(
            train_subspace(stream, settings.rank, settings.iterations, self.seed)
            for stream in zip(*kept.statistics.values(), strict=True)
        )
        extractor = TotalVariability(
            settings.features, settings.streams, self.ubms, settings.frame_weight, subspaces, np.empty((0, 0))
        )
        joined = kept.ivectors(extractor)
        projection = _principal_axes(joined, kept.data, settings.dimensions)
        own = cohort = EmbeddedSet(kept.data, length_normalise(joined @ projection))
        if self.cohort is not self.data:
            rest = self.cohort.without(exclude)
            cohort = EmbeddedSet(rest.data, length_normalise(rest.ivectors(extractor) @ projection))
        return replace(extractor, projection=projection), own, cohort


@dataclass(frozen=True)
class _Statistics:
    """A training set, with the statistics in every stream of as many examples as are worth holding."""

    data: TrainingSet
    statistics: Mapping[Example, Sequence[BaumWelchStatistics]]

    def without(self, speakers: Set[str]) -> "_Statistics":
        statistics = {example: held for example, held in self.statistics.items() if example.speaker not in speakers}
        return _Statistics(self.data.without(speakers), statistics)

    def ivectors(self, extractor: TotalVariability) -> Floats:
        """Joined, but not yet reduced. Examples whose statistics are not held are read again."""
        held = batches(list(self.statistics.values()), _BATCH)
        rest = self.data.subset([example for example in self.data.examples if example not in self.statistics])
        parts = [
            *parallel_map(partial(joined_ivectors, extractor.subspaces), held),
            *parallel_map(extractor.joined, batches(rest.observations(extractor.front_end), _BATCH), anywhere=True),
        ]
        rows = {example: row for row, example in enumerate([*self.statistics, *rest.examples])}
        return np.concatenate(parts)[[rows[example] for example in self.data.examples]]


def _principal_axes(vectors: Floats, data: TrainingSet, count: int) -> Floats:
    """The directions in which vectors of one condition differ most, [dimensions, count]."""
    centred = vectors - class_means(vectors, data.labels, len(data.conditions))[data.labels]
    return np.ascontiguousarray(np.linalg.eigh(centred.T @ centred)[1][:, -count:])

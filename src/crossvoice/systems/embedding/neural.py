"""The neural system: a pretrained encoder, or vectors made elsewhere, under our back ends."""

from collections.abc import Callable, Set
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats
from crossvoice.compensation.directions import unit
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.features.encoder import DEFAULT_ENCODER, Encoder, Family, SampleRate, open_encoder
from crossvoice.systems.embedding.back_ends import BackEndSettings, Embedded
from crossvoice.systems.embedding.embedders import Elsewhere, WindowMean
from crossvoice.systems.embedding.system import VectorSystem, train_vector_system
from crossvoice.systems.observation import Observation
from crossvoice.systems.training_set import TrainingSet


class NeuralSettings(BackEndSettings, frozen=True, kw_only=True, tag="neural", tag_field="kind"):
    encoder: str = DEFAULT_ENCODER
    family: Family | None = None  # needed only if the file does not show it
    sample_rate: SampleRate | None = None  # likewise
    window_seconds: Annotated[float, Meta(ge=1, le=60)] = 4.0

    def open_encoder(self) -> Encoder:
        return open_encoder(
            self.encoder, window_seconds=self.window_seconds, family=self.family, sample_rate=self.sample_rate
        )

    def front_end(self, corpus: Corpus) -> Encoder | Elsewhere:
        origin = origin_of(corpus)
        return self.open_encoder() if origin is None else Elsewhere(origin)

    def train(
        self, front_end: Encoder | Elsewhere, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> Callable[[Set[str]], VectorSystem]:
        """Train the system. The function returned trains its back end again without some speakers."""
        embedder = WindowMean(front_end)

        def embedded(examples: TrainingSet) -> Embedded:
            def measure(observation: Observation) -> tuple[Floats, Floats]:
                return embedder.embed([observation])[0], observation.profile

            vectors, profiles = map(np.array, zip(*examples.mapped(measure, front_end), strict=True))
            return Embedded(examples, unit(vectors), profiles)

        own = embedded(data)
        others = own if cohort is data else embedded(cohort)
        whole = train_vector_system(self, embedder, own, others, seed)

        def without(speakers: Set[str]) -> VectorSystem:
            if not speakers:
                return whole
            return train_vector_system(
                self, embedder, own.without(speakers), others.without(speakers), seed, like=whole
            )

        return without

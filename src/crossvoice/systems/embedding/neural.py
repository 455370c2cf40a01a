"""The neural system: a pretrained encoder, or vectors made elsewhere, under our back ends."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.backend.vectors import length_normalise
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.frontend.encoder import DEFAULT_ENCODER, Encoder, Family, SampleRate, open_encoder
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.systems.embedding.back_ends import BackEndSettings, EmbeddedSet
from crossvoice.systems.embedding.custom import CustomEncoder
from crossvoice.systems.embedding.embedders import MeanPooling, Precomputed
from crossvoice.systems.embedding.system import PreparedVectors


class NeuralSettings(BackEndSettings, frozen=True, kw_only=True, tag="neural", tag_field="kind"):
    """The settings of `neural`. They follow `Trainer`."""

    encoder: str = DEFAULT_ENCODER
    family: Family | None = None  # needed only if the file does not show it
    sample_rate: SampleRate | None = None  # likewise
    window_seconds: Annotated[float, Meta(ge=1, le=60)] = 4.0  # Judgement

    def open_encoder(self) -> Encoder:
        """The ONNX encoder that these settings name."""
        return open_encoder(
            self.encoder, window_seconds=self.window_seconds, family=self.family, sample_rate=self.sample_rate
        )

    def front_end(self, corpus: Corpus) -> Encoder | Precomputed:
        origin = origin_of(corpus)
        return self.open_encoder() if origin is None else Precomputed(origin)

    def prepare(
        self, front_end: Encoder | CustomEncoder | Precomputed, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedNeural":
        embedder = MeanPooling(front_end)
        own = _embedded(data, embedder)
        return PreparedNeural(self, seed, embedder, own, own if cohort is data else _embedded(cohort, embedder))


@dataclass(frozen=True)
class PreparedNeural(PreparedVectors):
    """The vectors of all recordings, which are the same in every fold."""

    embedder: MeanPooling
    data: EmbeddedSet
    cohort: EmbeddedSet

    def embed(self, exclude: Set[str]) -> tuple[MeanPooling, EmbeddedSet, EmbeddedSet]:
        data = self.data.without(exclude)
        return self.embedder, data, data if self.cohort is self.data else self.cohort.without(exclude)


def _embedded(data: TrainingSet, embedder: MeanPooling) -> EmbeddedSet:
    vectors = [source.vector for source in data.stored_vectors] or list(
        data.map(lambda observation: embedder.embed([observation])[0], embedder.front_end)
    )
    return EmbeddedSet(data, length_normalise(np.array(vectors)))

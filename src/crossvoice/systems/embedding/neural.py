"""The neural system: a pretrained encoder, or vectors made elsewhere, under our back ends."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.backend.vectors import unit
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import origin_of
from crossvoice.frontend.encoder import DEFAULT_ENCODER, Encoder, Family, SampleRate, open_encoder
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.systems.embedding.back_ends import BackEndSettings, Embedded
from crossvoice.systems.embedding.embedders import Elsewhere, WindowMean
from crossvoice.systems.embedding.system import PreparedVectors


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

    def prepare(
        self, front_end: Encoder | Elsewhere, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> "PreparedNeural":
        embedder = WindowMean(front_end)
        own = _embedded(data, embedder)
        return PreparedNeural(self, seed, embedder, own, own if cohort is data else _embedded(cohort, embedder))


@dataclass(frozen=True)
class PreparedNeural(PreparedVectors):
    """The vectors of all recordings, which are the same in every fold."""

    embedder: WindowMean
    data: Embedded
    cohort: Embedded

    def embed(self, exclude: Set[str]) -> tuple[WindowMean, Embedded, Embedded]:
        data = self.data.without(exclude)
        return self.embedder, data, data if self.cohort is self.data else self.cohort.without(exclude)


def _embedded(data: TrainingSet, embedder: WindowMean) -> Embedded:
    vectors = [source.vector for source in data.stored_vectors] or list(
        data.mapped(lambda observation: embedder.embed([observation])[0], embedder.front_end)
    )
    return Embedded(data, unit(np.array(vectors)))

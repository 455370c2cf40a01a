"""A system that makes one vector of each recording, detects its condition, and hands both to a back end."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.compensation.directions import VectorProbe, unit
from crossvoice.compensation.discriminant import Discriminant, train_tempered_discriminant
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.records import Record
from crossvoice.systems.embedding.back_ends import BackEnd, BackEndSettings, Embedded, train_back_end
from crossvoice.systems.embedding.embedders import Embedder
from crossvoice.systems.front_ends import FrontEnd
from crossvoice.systems.observation import Observation

_NEGLIGIBLE = 0.005  # a condition less likely than this is not scored


class VectorVoiceprint(Record, frozen=True, tag="vector", tag_field="kind"):
    rows: Floats  # as the back end lays them out


class VectorSystem(Record, frozen=True, tag="vector", tag_field="kind"):
    embedder: Embedder
    by_vector: Discriminant  # detects the condition of a stored vector
    by_vector_and_sound: Discriminant  # far surer, where there is audio
    back_end: BackEnd

    block_size: ClassVar[int] = 2048

    @property
    def front_end(self) -> FrontEnd:
        return self.embedder.front_end

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[VectorProbe]:
        vectors, size = unit(self.embedder.embed(observations)), len(self.by_vector.whitener)
        if vectors.shape[1] != size:
            raise CrossvoiceError(
                f"These vectors have {vectors.shape[1]} dimensions and the model's have {size}. Embed with its encoder."
            )
        points = np.hstack([vectors, [each.profile for each in observations]])
        posteriors = (self.by_vector if points.shape[1] == size else self.by_vector_and_sound).posteriors(points)
        posteriors[posteriors < _NEGLIGIBLE] = 0
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        certain = np.eye(posteriors.shape[1], dtype=np.float32)
        return [
            VectorProbe(vector, detected if given is None else certain[given], each.seconds or 1.0)
            for vector, detected, given, each in zip(vectors, posteriors, conditions, observations, strict=True)
        ]

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[VectorVoiceprint]:
        return list(map(VectorVoiceprint, self.back_end.enrol(groups, speakers)))

    def score(self, voiceprints: Sequence[VectorVoiceprint], probes: Sequence[VectorProbe]) -> Floats:
        return self.back_end.score([each.rows for each in voiceprints], probes)

    def facts(self) -> dict[str, object]:
        return {**self.embedder.facts(), "dimensions": len(self.by_vector.whitener), **self.back_end.facts()}


def train_vector_system(
    settings: BackEndSettings,
    embedder: Embedder,
    data: Embedded,
    cohort: Embedded,
    seed: int,
    like: VectorSystem | None = None,
) -> VectorSystem:
    """Everything after the embedder. `like` lends its regularisation, to spare a second search."""
    labels = data.labelled
    detectors = (
        train_tempered_discriminant(points, labels.conditions, labels.condition_count, labels.speakers)
        for points in (data.vectors, np.hstack([data.vectors, data.profiles]))
    )
    back_end = train_back_end(settings, data, cohort, seed, like.back_end if like else None)
    return VectorSystem(embedder, next(detectors), next(detectors), back_end)

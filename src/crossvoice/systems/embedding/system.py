"""A system that makes one vector of each recording, detects its condition, and hands both to a back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.vectors import VectorProbe, length_normalise
from crossvoice.conditions.detector import Discriminant, train_detector
from crossvoice.corpus.vectors import StoredVector
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.runtime.records import Record
from crossvoice.systems.embedding.back_ends import BackEndSettings, EmbeddedSet, TrainedBackEnd, train_back_end
from crossvoice.systems.embedding.custom import BackEnd, CustomBackEnd
from crossvoice.systems.embedding.embedders import Embedder

_NEGLIGIBLE = 0.005  # Judgement: a condition less likely than this is not scored


class VectorVoiceprint(Record, frozen=True, tag="vector", tag_field="kind"):
    """A speaker as a back end holds them."""

    rows: Floats  # as the back end lays them out


class VectorSystem(Record, frozen=True, tag="vector", tag_field="kind"):
    """An embedder, detectors of the condition, and a back end. It follows `System`."""

    embedder: Embedder
    by_vector: Discriminant  # detects the condition of a stored vector
    by_vector_and_sound: Discriminant  # far more accurate, where there is audio
    back_end: TrainedBackEnd

    block_size: ClassVar[int] = 2048

    @property
    def front_end(self) -> FrontEnd:
        return self.embedder.front_end

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[VectorProbe]:
        vectors = self._normalised(self.embedder.embed(observations))
        points = np.hstack([vectors, [observation.spectral_statistics for observation in observations]])
        posteriors = self.by_vector_and_sound.posteriors(points, conditions)
        return _probes(vectors, posteriors, [observation.seconds for observation in observations])

    def probe_stored(self, stored: Sequence[StoredVector], conditions: Sequence[int | None]) -> list[VectorProbe]:
        """As `probe`, for recordings that were embedded already."""
        vectors = self._normalised(np.array([source.vector for source in stored]))
        posteriors = self.by_vector.posteriors(vectors, conditions)
        return _probes(vectors, posteriors, [source.seconds or 1.0 for source in stored])

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[VectorVoiceprint]:
        return list(map(VectorVoiceprint, self.back_end.enrol(groups, speakers)))

    def score(self, voiceprints: Sequence[VectorVoiceprint], probes: Sequence[VectorProbe]) -> Floats:
        return self.back_end.score([voiceprint.rows for voiceprint in voiceprints], probes)

    def facts(self) -> dict[str, object]:
        return {**self.embedder.facts(), "dimensions": len(self.by_vector.whitener), **self.back_end.facts()}

    def _normalised(self, vectors: Floats) -> Floats:
        if vectors.shape[1] != (size := len(self.by_vector.whitener)):
            raise CrossvoiceError(
                f"These vectors have {vectors.shape[1]} dimensions and the model's have {size}. Embed with its encoder."
            )
        return length_normalise(vectors)


def _probes(vectors: Floats, posteriors: Floats, seconds: Sequence[float]) -> list[VectorProbe]:
    posteriors[posteriors < _NEGLIGIBLE] = 0
    return list(map(VectorProbe, vectors, posteriors / posteriors.sum(axis=1, keepdims=True), seconds))


@dataclass(frozen=True)
class PreparedVectors(ABC):
    """Training of everything after the embedder. The back end and the detectors are trained for each fold."""

    settings: BackEndSettings
    seed: int
    custom_back_end: BackEnd | None = field(default=None, kw_only=True)  # replaces that of the settings

    @abstractmethod
    def embed(self, exclude: Set[str]) -> tuple[Embedder, EmbeddedSet, EmbeddedSet]:
        """The embedder, and its vectors of the training set and of the cohort, all without these speakers."""

    def fit(self, exclude: Set[str] = frozenset()) -> VectorSystem:
        # A fold takes its regularisation from the whole system, to spare a second search.
        return self._system(exclude, like=self._whole.back_end) if exclude else self._whole

    @cached_property
    def _whole(self) -> VectorSystem:
        return self._system(frozenset(), like=None)

    def _system(self, exclude: Set[str], like: TrainedBackEnd | None) -> VectorSystem:
        embedder, own, cohort = self.embed(exclude)
        by_vector = train_detector(own.data, own.vectors, own.labelled.speakers)
        by_both = train_detector(
            own.data, np.hstack([own.vectors, own.data.spectral_statistics]), own.labelled.speakers
        )
        back_end: TrainedBackEnd
        if self.custom_back_end is None:
            back_end = train_back_end(self.settings, own, cohort, self.seed, like)
        else:
            both = own.joined(cohort)
            back_end = CustomBackEnd.fitted(self.custom_back_end, both.labelled, both.data.seconds)
        return VectorSystem(embedder, by_vector, by_both, back_end)

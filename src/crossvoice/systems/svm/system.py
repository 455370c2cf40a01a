"""Scoring with support vector machines: a long vector of each recording, ranked, and a machine for each speaker."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.nap import project_out
from crossvoice.backend.rank_normalisation import RankTable
from crossvoice.backend.rows import Rows
from crossvoice.backend.svm import Background
from crossvoice.conditions.detector import Discriminant
from crossvoice.frontend.front_ends import TranscribedFrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record
from crossvoice.systems.svm.mllr import MllrExtractor
from crossvoice.systems.svm.ngrams import NgramExtractor


class SvmProbe(Record, frozen=True, tag="svm", tag_field="kind"):
    vector: Rows  # one row
    conditions: Floats  # [conditions] probabilities


class SvmVoiceprint(Record, frozen=True, tag="svm", tag_field="kind"):
    weights: Floats  # [features]
    bias: float


class SvmSystem(Record, frozen=True, tag="svm", tag_field="kind"):
    front_end: TranscribedFrontEnd
    detector: Discriminant
    vectoriser: MllrExtractor | NgramExtractor
    ranks: RankTable
    nuisance: Floats | None  # [directions, features]; None for sparse vectors, which a projection would fill
    background: Background

    block_size: ClassVar[int] = 256

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[SvmProbe]:
        def probe_of(i: int) -> SvmProbe:
            observation = observations[i]
            raw = self.vectoriser.vector(observation)
            if self.nuisance is None:
                vector = self.ranks.normalised(raw)
            else:
                vector = Rows.dense(project_out(self.ranks.centred(raw), self.nuisance))
            return SvmProbe(vector, self.detector.posteriors(observation.spectral_statistics[None], [conditions[i]])[0])

        return list(parallel_map(probe_of, range(len(observations))))

    def enrol(self, groups: Sequence[Sequence[SvmProbe]], speakers: Sequence[str | None]) -> list[SvmVoiceprint]:
        def machine(i: int) -> SvmVoiceprint:
            return SvmVoiceprint(
                *self.background.separate(Rows.joined([each.vector for each in groups[i]]), speakers[i])
            )

        return list(parallel_map(machine, range(len(groups))))

    def score(self, voiceprints: Sequence[SvmVoiceprint], probes: Sequence[SvmProbe]) -> Floats:
        tests, weights = (
            Rows.joined([probe.vector for probe in probes]),
            np.array([each.weights for each in voiceprints]),
        )
        return np.asarray((tests.matrix @ weights.T + [each.bias for each in voiceprints]).T)

    def facts(self) -> dict[str, object]:
        facts = {**self.vectoriser.facts(), "features": self.background.vectors.width}
        nuisance = {} if self.nuisance is None else {"nuisance_directions": len(self.nuisance)}
        return {**facts, **nuisance, "background_recordings": len(self.background.speakers)}

"""Scoring with support vector machines: a rank-normalised vector for each recording, and an SVM for each speaker."""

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
    """A recording as its rank-normalised vector, after NAP if the system uses it."""

    vector: Rows  # one row
    conditions: Floats  # [conditions] probabilities


class SvmVoiceprint(Record, frozen=True, tag="svm", tag_field="kind"):
    """The linear SVM that separates a speaker's recordings from the impostors'."""

    weights: Floats  # [features]
    bias: float


class SvmSystem(Record, frozen=True, tag="svm", tag_field="kind"):
    """A trained `mllr-svm` or `word-ngram`."""

    front_end: TranscribedFrontEnd
    detector: Discriminant
    vectoriser: MllrExtractor | NgramExtractor
    ranks: RankTable
    nuisance: Floats | None  # [directions, features]; None for sparse vectors, which a projection would fill
    background: Background

    block_size: ClassVar[int] = 256

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[SvmProbe]:
        """Each observation's normalised vector. Its condition is detected where it is None."""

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
        """Train an SVM for each group against the impostors, less any recordings of the named speaker."""

        def train_svm(i: int) -> SvmVoiceprint:
            targets = Rows.joined([probe.vector for probe in groups[i]])
            return SvmVoiceprint(*self.background.separate(targets, speakers[i]))

        return list(parallel_map(train_svm, range(len(groups))))

    def score(self, voiceprints: Sequence[SvmVoiceprint], probes: Sequence[SvmProbe]) -> Floats:
        """Raw scores [voiceprints, probes]: each SVM's decision value."""
        tests = Rows.joined([probe.vector for probe in probes])
        weights = np.array([voiceprint.weights for voiceprint in voiceprints])
        return np.asarray((tests.matrix @ weights.T + [voiceprint.bias for voiceprint in voiceprints]).T)

    def facts(self) -> dict[str, object]:
        """The numbers of features, nuisance directions and impostor recordings, for the model's summary."""
        facts = {**self.vectoriser.facts(), "features": self.background.vectors.width}
        nuisance = {} if self.nuisance is None else {"nuisance_directions": len(self.nuisance)}
        return {**facts, **nuisance, "background_recordings": len(self.background.speakers)}

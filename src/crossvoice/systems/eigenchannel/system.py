"""Scoring with eigenchannel GMMs: each subsystem compares MAP-adapted means from which the session is removed."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.combiner import Combiner
from crossvoice.backend.vectors import length_normalise
from crossvoice.conditions.detector import Discriminant
from crossvoice.frontend.front_ends import FilterBankFrontEnd, TranscribedFrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.gmm.eigenchannels import without_sessions
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import BaumWelchStatistics, Subspace
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.runtime.records import Record
from crossvoice.systems.eigenchannel.selections import Constrained, Selection

_BATCH = 16


class MapModel(Record, frozen=True, array_like=True):
    """A speaker's MAP-adapted means in one subsystem."""

    counts: Floats  # [components] frames
    offsets: Floats  # [components, dimensions] from the UBM's means, in its deviations and in half precision


class Subsystem(Record, frozen=True):
    """A UBM and its eigenchannels, for one selection of frames."""

    ubm: Mixture
    eigenchannels: Subspace | None  # None if no speaker was recorded twice
    relevance: float

    def adapt(self, recordings: Sequence[BaumWelchStatistics]) -> list[MapModel]:
        """Each recording's MAP model, from its Baum-Welch statistics with the session's effect removed."""
        if self.eigenchannels:
            recordings = without_sessions(recordings, self.eigenchannels, self.relevance)
        return [self._model(statistics.counts, statistics.sums) for statistics in recordings]

    def pooled(self, models: Sequence[MapModel]) -> MapModel:
        """The MAP model that the frames of all these models would give together."""
        sums = sum((model.counts[:, None] + self.relevance) * model.offsets for model in models)
        return self._model(np.sum([model.counts for model in models], axis=0), np.asarray(sums))

    def cosines(self, first: Sequence[MapModel], second: Sequence[MapModel]) -> Floats:
        """Cosines [first, second] of supervectors in the Kullback-Leibler metric, or NaN where one had no frames."""
        rows, columns = self._directions(first), self._directions(second)
        both = np.outer([model.counts.any() for model in first], [model.counts.any() for model in second])
        return np.where(both, rows @ columns.T, np.nan)

    def _model(self, counts: Floats, sums: Floats) -> MapModel:
        return MapModel(counts, (sums / (counts[:, None] + self.relevance)).astype(np.float16))

    def _directions(self, models: Sequence[MapModel]) -> Floats:
        offsets = np.array([model.offsets for model in models], np.float32)
        offsets *= np.sqrt(self.ubm.weights)[:, None]
        return length_normalise(offsets.reshape(len(models), -1))


class SupervectorProbe(Record, frozen=True, tag="supervector", tag_field="kind"):
    """A recording as its MAP model in each subsystem."""

    models: tuple[MapModel, ...]  # one for each subsystem
    conditions: Floats  # [conditions] probabilities


class SupervectorVoiceprint(Record, frozen=True, tag="supervector", tag_field="kind"):
    """A speaker's MAP model in each subsystem, from all their enrolment recordings."""

    models: tuple[MapModel, ...]


class SupervectorSystem(Record, frozen=True, tag="supervector", tag_field="kind"):
    """A trained `sri-gmm` or `constrained-gmm`.

    Measured: with AS-norm, the cosine of supervectors beat the linear approximation of the likelihood ratio by about a
    point of EER on held-out training speakers.
    """

    front_end: FilterBankFrontEnd | TranscribedFrontEnd
    detector: Discriminant
    selection: Selection
    subsystems: tuple[Subsystem, ...]
    combiner: Combiner

    block_size: ClassVar[int] = 512

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[SupervectorProbe]:
        """Adapt every subsystem to each observation. Its condition is detected where it is None."""
        ubms = [subsystem.ubm for subsystem in self.subsystems]

        def probes(batch: Sequence[int]) -> list[SupervectorProbe]:
            chosen = [observations[i] for i in batch]
            models = self.adapt([selected_statistics(observation, self.selection, ubms) for observation in chosen])
            spectra = np.array([observation.spectral_statistics for observation in chosen])
            detected = self.detector.posteriors(spectra, [conditions[i] for i in batch])
            return list(map(SupervectorProbe, models, detected))

        return [probe for part in parallel_map(probes, batches(range(len(observations)), _BATCH)) for probe in part]

    def enrol(
        self, groups: Sequence[Sequence[SupervectorProbe]], speakers: Sequence[str | None]
    ) -> list[SupervectorVoiceprint]:
        """Pool each group's models into a voiceprint."""

        def models(group: Sequence[SupervectorProbe]) -> tuple[MapModel, ...]:
            if len(group) == 1:
                return group[0].models
            return tuple(map(Subsystem.pooled, self.subsystems, zip(*(probe.models for probe in group), strict=True)))

        return [SupervectorVoiceprint(models(group)) for group in groups]

    def score(self, voiceprints: Sequence[SupervectorVoiceprint], probes: Sequence[SupervectorProbe]) -> Floats:
        """Raw scores [voiceprints, probes]: the subsystems' cosines, combined."""
        return self.combiner.combined(
            self.subsystem_scores([voiceprint.models for voiceprint in voiceprints], [probe.models for probe in probes])
        )

    def facts(self) -> dict[str, object]:
        """The size of each subsystem, and the weights of any constraints, for the model's summary."""
        subspaces = [subsystem.eigenchannels for subsystem in self.subsystems]
        facts: dict[str, object] = {
            "gaussians": [len(subsystem.ubm.weights) for subsystem in self.subsystems],
            "eigenchannels": [subspace.rank if subspace else 0 for subspace in subspaces],
        }
        if isinstance(self.selection, Constrained):
            facts |= {"constraints": self.selection.names, "combiner_weights": self.combiner.weights.tolist()}
        return facts

    def adapt(self, recordings: Sequence[Sequence[BaumWelchStatistics]]) -> list[tuple[MapModel, ...]]:
        """Each recording's models, from its `selected_statistics`."""
        models = (
            subsystem.adapt([recording[i] for recording in recordings]) for i, subsystem in enumerate(self.subsystems)
        )
        return list(zip(*models, strict=True))

    def subsystem_scores(self, first: Sequence[Sequence[MapModel]], second: Sequence[Sequence[MapModel]]) -> Floats:
        """The cosines [first, second, subsystems] between two lists of recordings' or speakers' models."""
        return np.dstack(
            [
                subsystem.cosines([models[i] for models in first], [models[i] for models in second])
                for i, subsystem in enumerate(self.subsystems)
            ]
        )


def selected_statistics(
    observation: Observation, selection: Selection, ubms: Sequence[Mixture]
) -> list[BaumWelchStatistics]:
    """For each subsystem, the Baum-Welch statistics of its own frames of the recording under its own UBM."""
    return list(map(BaumWelchStatistics.of, ubms, selection.frames(observation)))

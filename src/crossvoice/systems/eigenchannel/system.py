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
    """A speaker's MAP model in one subsystem."""

    counts: Floats  # [components] frames
    offsets: Floats  # [components, dimensions] from the UBM's means, in its deviations and in half precision


class Subsystem(Record, frozen=True):
    ubm: Mixture
    eigenchannels: Subspace | None  # None if no speaker was recorded twice
    relevance: float

    def adapt(self, recordings: Sequence[BaumWelchStatistics]) -> list[MapModel]:
        if self.eigenchannels:
            recordings = without_sessions(recordings, self.eigenchannels, self.relevance)
        return [self._model(each.counts, each.sums) for each in recordings]

    def pooled(self, models: Sequence[MapModel]) -> MapModel:
        """The model that all their frames together would give."""
        sums = sum((each.counts[:, None] + self.relevance) * each.offsets for each in models)
        return self._model(np.sum([each.counts for each in models], axis=0), np.asarray(sums))

    def cosines(self, first: Sequence[MapModel], second: Sequence[MapModel]) -> Floats:
        """[first, second] under the Kullback-Leibler metric, or NaN where either had no frames."""
        rows, columns = self._directions(first), self._directions(second)
        both = np.outer([each.counts.any() for each in first], [each.counts.any() for each in second])
        return np.where(both, rows @ columns.T, np.nan)

    def _model(self, counts: Floats, sums: Floats) -> MapModel:
        return MapModel(counts, (sums / (counts[:, None] + self.relevance)).astype(np.float16))

    def _directions(self, models: Sequence[MapModel]) -> Floats:
        offsets = np.array([each.offsets for each in models], np.float32)
        offsets *= np.sqrt(self.ubm.weights)[:, None]
        return length_normalise(offsets.reshape(len(models), -1))


class SupervectorProbe(Record, frozen=True, tag="supervector", tag_field="kind"):
    models: tuple[MapModel, ...]  # one for each subsystem
    conditions: Floats  # [conditions] probabilities


class SupervectorVoiceprint(Record, frozen=True, tag="supervector", tag_field="kind"):
    models: tuple[MapModel, ...]


class SupervectorSystem(Record, frozen=True, tag="supervector", tag_field="kind"):
    front_end: FilterBankFrontEnd | TranscribedFrontEnd
    detector: Discriminant
    selection: Selection
    subsystems: tuple[Subsystem, ...]
    combiner: Combiner

    block_size: ClassVar[int] = 512

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[SupervectorProbe]:
        ubms = [each.ubm for each in self.subsystems]

        def probes(batch: Sequence[int]) -> list[SupervectorProbe]:
            heard = [observations[i] for i in batch]
            models = self.adapt([selected_statistics(each, self.selection, ubms) for each in heard])
            profiles = np.array([observation.spectral_statistics for observation in heard])
            detected = self.detector.posteriors(profiles, [conditions[i] for i in batch])
            return list(map(SupervectorProbe, models, detected))

        return [probe for part in parallel_map(probes, batches(range(len(observations)), _BATCH)) for probe in part]

    def enrol(
        self, groups: Sequence[Sequence[SupervectorProbe]], speakers: Sequence[str | None]
    ) -> list[SupervectorVoiceprint]:
        def models(group: Sequence[SupervectorProbe]) -> tuple[MapModel, ...]:
            if len(group) == 1:
                return group[0].models
            return tuple(each.pooled([probe.models[i] for probe in group]) for i, each in enumerate(self.subsystems))

        return [SupervectorVoiceprint(models(group)) for group in groups]

    def score(self, voiceprints: Sequence[SupervectorVoiceprint], probes: Sequence[SupervectorProbe]) -> Floats:
        return self.combiner.combined(
            self.subsystem_scores([each.models for each in voiceprints], [each.models for each in probes])
        )

    def facts(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "gaussians": [len(each.ubm.weights) for each in self.subsystems],
            "eigenchannels": [each.eigenchannels.rank if each.eigenchannels else 0 for each in self.subsystems],
        }
        if isinstance(self.selection, Constrained):
            facts |= {"constraints": self.selection.names, "combiner_weights": self.combiner.weights.tolist()}
        return facts

    def adapt(self, recordings: Sequence[Sequence[BaumWelchStatistics]]) -> list[tuple[MapModel, ...]]:
        """Each recording's models, from its `selected_statistics`."""
        models = (each.adapt([recording[i] for recording in recordings]) for i, each in enumerate(self.subsystems))
        return list(zip(*models, strict=True))

    def subsystem_scores(self, first: Sequence[Sequence[MapModel]], second: Sequence[Sequence[MapModel]]) -> Floats:
        """[first, second, subsystems]"""
        return np.dstack(
            [
                each.cosines([models[i] for models in first], [models[i] for models in second])
                for i, each in enumerate(self.subsystems)
            ]
        )


def selected_statistics(
    observation: Observation, selection: Selection, ubms: Sequence[Mixture]
) -> list[BaumWelchStatistics]:
    return list(map(BaumWelchStatistics.of, ubms, selection.frames(observation)))

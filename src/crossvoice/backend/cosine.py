"""Cosine scoring: plain, about condition means (Wu's equation 1), or after cohort synthesis (equation 5)."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.backend.synthesis import Cohort, ConditionModels, synthesise
from crossvoice.backend.vectors import (
    LabelledVectors,
    VectorProbe,
    class_means,
    direction,
    group_means,
    length_normalise,
    posterior,
    stacked,
)
from crossvoice.runtime.grouping import by_key
from crossvoice.runtime.records import Record


class Cosine(Record, frozen=True, tag="cosine", tag_field="kind"):
    """A cosine back end. A voiceprint is a unit vector about the mean of each condition, [conditions, dimensions]."""

    means: Floats  # [conditions, dimensions]; one row of zeros for plain cosine
    cohort: Cohort | None

    def enrol(self, groups: Sequence[Sequence[VectorProbe]], speakers: Sequence[str | None]) -> list[Floats]:
        """A voiceprint for each group of probes, synthesised for the conditions that the group lacks."""
        models = synthesise(list(map(self._real_models, groups)), speakers, len(self.means), self.cohort, _distances)
        return list(length_normalise(np.array(models)))

    def score(self, voiceprints: Sequence[Floats], probes: Sequence[VectorProbe]) -> Floats:
        """Scores [voiceprints, probes]: the cosine in each condition, averaged by the probe's condition posterior."""
        vectors, posteriors = stacked(probes, len(self.means))
        tests = length_normalise(vectors[:, None] - self.means) * posteriors[:, :, None]
        return np.asarray(np.reshape(voiceprints, (len(voiceprints), -1)) @ tests.reshape(len(tests), -1).T)

    def facts(self) -> dict[str, object]:
        """The size of the cohort, if there is one, for the model's summary."""
        return {"cohort_speakers": len(self.cohort.speakers)} if self.cohort else {}

    def _real_models(self, probes: Sequence[VectorProbe]) -> ConditionModels:
        groups = by_key(probes, lambda probe: int(posterior(probe, len(self.means)).argmax()))
        seconds = {k: sum(probe.seconds for probe in group) for k, group in groups.items()}
        return {k: (direction(group, self.means[k]), seconds[k]) for k, group in groups.items()}


def plain_cosine(dimensions: int) -> Cosine:
    """The cosine of the embeddings as they are, which needs no training."""
    return Cosine(np.zeros((1, dimensions), np.float32), None)


def about_condition_means(data: LabelledVectors) -> Cosine:
    """The cosine after subtracting the mean embedding of each condition (Wu's equation 1)."""
    return Cosine(class_means(data.vectors, data.conditions, data.condition_count), None)


def with_cohort(data: LabelledVectors, cohort: LabelledVectors, names: Sequence[str], size: int) -> Cosine:
    """The cosine after cohort synthesis from the `size` nearest speakers (Wu's equation 5).

    The condition means come from `data`. The speaker numbers of `cohort` index `names`.
    """
    means, conditions = about_condition_means(data).means, data.condition_count
    groups, centres, _ = group_means(
        cohort.vectors - means[cohort.conditions], cohort.speakers * conditions + cohort.conditions
    )
    keys = [(names[group // conditions], group % conditions) for group in groups.tolist()]
    return Cosine(means, Cohort.of(keys, length_normalise(centres), conditions, size))


def _distances(_: int, first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
    """Half the squared distance between directions, to which equation 4 reduces for like Gaussians."""
    return np.asarray(1 - np.array(first) @ np.array(second).T)

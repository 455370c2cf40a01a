"""Embeddings for the back ends, which use only a vector's direction from its condition's mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record


class VectorProbe(Record, frozen=True, tag="vector", tag_field="kind"):
    """A recording as the embedding systems hold it."""

    vector: Floats  # [dimensions] of length 1
    conditions: Floats  # [conditions] posterior probabilities
    seconds: float  # of speech


@dataclass(frozen=True)
class LabelledVectors:
    """Length-normalised training embeddings, with the number of each one's speaker, condition and population."""

    vectors: Floats  # [recordings, dimensions]
    speakers: Ints
    conditions: Ints
    condition_count: int
    populations: Ints

    def __getitem__(self, rows: Ints) -> "LabelledVectors":
        return LabelledVectors(
            self.vectors[rows], self.speakers[rows], self.conditions[rows], self.condition_count, self.populations[rows]
        )

    def pooled(self) -> "LabelledVectors":
        """The same vectors, as if of one condition."""
        return LabelledVectors(self.vectors, self.speakers, np.zeros_like(self.conditions), 1, self.populations)


def length_normalise(vectors: Floats) -> Floats:
    """Each vector scaled to length 1. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-12))


def direction(probes: Sequence[VectorProbe], mean: Floats) -> Floats:
    """The length-normalised sum of the probes' embeddings less `mean`, each weighted by its seconds of speech."""
    return length_normalise(np.asarray(sum(probe.seconds * (probe.vector - mean) for probe in probes)))


def stacked(probes: Sequence[VectorProbe], conditions: int) -> tuple[Floats, Floats]:
    """Vectors [probes, dimensions] and `posterior`s [probes, conditions]."""
    return np.array([probe.vector for probe in probes]), np.array([posterior(probe, conditions) for probe in probes])


def posterior(probe: VectorProbe, conditions: int) -> Floats:
    """A probe's condition posterior [conditions]. For a back end with only one condition, it is 1."""
    return probe.conditions if conditions > 1 else np.ones(1, np.float32)


def group_means(vectors: Floats, groups: Ints) -> tuple[Ints, Floats, Ints]:
    """The distinct groups, the mean of each, and each vector's row among them."""
    distinct, rows, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(vectors[np.argsort(rows, kind="stable")], np.cumsum(sizes) - sizes)
    return distinct, sums / sizes[:, None], rows


def class_means(points: Floats, labels: Ints, conditions: int) -> Floats:
    """The mean of the points in each condition, [conditions, dimensions]. An empty one takes the mean of all."""
    return np.array([points[labels == k if k in labels else ...].mean(axis=0) for k in range(conditions)])

"""The condition detector of every system but Wu's, which detect conditions with their condition UBMs."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.vectors import class_means
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.records import Record

_SHRINKAGE = 0.05  # Judgement: the least shrinkage of correlations towards zero
_FOLDS = 6  # Judgement: groups of speakers to hold out in turn
_SHARPNESS = np.geomspace(0.02, 1, 25)  # Judgement: the inverse temperatures to try on the posteriors
_LOSS_TOLERANCE = 0.002  # Judgement: log losses within this many nats for each point count as equal


class Discriminant(Record, frozen=True):
    """A linear discriminant: conditions as Gaussian classes with one shared covariance."""

    whitener: Floats  # [dimensions, dimensions] makes the shared covariance the identity
    means: Floats  # [conditions, dimensions] after whitening

    def distances(self, points: Floats) -> Floats:
        """Squared Mahalanobis distances [points, conditions]."""
        white = points.astype(np.float64) @ self.whitener
        return np.asarray((white**2).sum(axis=1)[:, None] - 2 * white @ self.means.T + (self.means**2).sum(axis=1))

    def posteriors(self, points: Floats, given: Sequence[int | None] = ()) -> Floats:
        """The probabilities [points, conditions], with equal priors. A point's `given` condition is certain."""
        distances = self.distances(points)
        odds = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2)
        for row, condition in enumerate(given):
            if condition is not None:
                odds[row] = np.arange(odds.shape[1]) == condition
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def train_discriminant(points: Floats, labels: Ints, conditions: int) -> Discriminant:
    """Fit to `points` [points, dimensions] with condition `labels`. Fewer points shrink the correlations more."""
    points = points.astype(np.float64)
    means = class_means(points, labels, conditions)
    residuals = points - means[labels]
    scale = np.sqrt((residuals**2).mean(axis=0) + 1e-3 * points.var(axis=0).mean() + 1e-12)
    residuals /= scale
    shrinkage = max(_SHRINKAGE, points.shape[1] / (points.shape[1] + len(points)))
    correlation = (1 - shrinkage) * residuals.T @ residuals / len(points) + shrinkage * np.eye(len(scale))
    whitener = np.linalg.inv(np.linalg.cholesky(correlation)).T / scale[:, None]
    return Discriminant(whitener.astype(np.float32), means @ whitener)


def train_detector(data: TrainingSet, points: Floats, speakers: Ints | None = None) -> Discriminant:
    """Learn the conditions of the examples from `points` [examples, dimensions].

    The posteriors are softened by the temperature that does best on held-out speakers. The numbers of the `speakers`,
    by default in order of appearance, decide who is held out together.
    """
    speakers = numbered(example.speaker for example in data.examples) if speakers is None else speakers
    labels, conditions = data.labels, len(data.conditions)
    whole = train_discriminant(points, labels, conditions)
    distances = held_out_distances(points, labels, conditions, speakers)
    own = np.take_along_axis(distances, labels[:, None], axis=1)
    losses = [np.logaddexp.reduce(sharpness * (own - distances) / 2, axis=1).sum() for sharpness in _SHARPNESS]
    # Of settings that do as well as each other, the softest is the safest on new channels.
    scale = float(np.sqrt(_SHARPNESS[np.argmax(np.array(losses) <= min(losses) + _LOSS_TOLERANCE * len(points))]))
    return Discriminant(scale * whole.whitener, scale * whole.means)


def held_out_distances(points: Floats, labels: Ints, conditions: int, speakers: Ints) -> Floats:
    """Squared distances [points, conditions], each from a discriminant trained without its speaker if possible."""
    folds, distances = speakers % _FOLDS, np.empty((len(points), conditions))
    for held in (folds == fold for fold in np.unique(folds)):
        rest = held if held.all() else ~held
        distances[held] = train_discriminant(points[rest], labels[rest], conditions).distances(points[held])
    return distances

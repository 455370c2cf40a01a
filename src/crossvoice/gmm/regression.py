"""Maximum likelihood linear regression: affine transforms [dimensions, dimensions + 1] that fit a model to speech.

MLLR moves the model's means (Leggetter and Woodland, 1995), and constrained MLLR moves the frames (Gales, 1998).
A transform has more numbers than seconds of speech can settle, so each estimate has a prior, weighed in frames.
"""

from functools import cached_property

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.gmm.states import Aligned, StateModel
from crossvoice.runtime.compiled import kernel
from crossvoice.runtime.records import Record

_BLOCK_FRAMES = 512
_ROW_PASSES = 10  # Judgement: iterations of constrained MLLR's update


class Regression(Record, frozen=True):
    """A phone model with the regression class of each of its Gaussians. Each class gets a transform of its own."""

    model: StateModel
    classes: Ints  # [components]

    def mllr(self, speech: Aligned, prior: float) -> Floats:
        """MLLR transforms of the means, [classes, dimensions, dimensions + 1]. Row i of each solves G_i w = k_i.

        A class backs off to the transform of all classes together, and that to the identity: wholly if it has no
        frames, and less the more it has.
        """
        mixture, statistics = self.model.mixture, self.model.statistics(speech)
        weights = (statistics.counts[:, None] * mixture.precisions).astype(np.float32)
        scaled_sums = statistics.sums * mixture.precisions
        size = self._points.shape[1]
        grams = np.array([weights[rows].T @ outer for rows, outer in self._by_class]).reshape(-1, size - 1, size, size)
        targets = np.array([scaled_sums[rows].T @ self._points[rows] for rows, _ in self._by_class])
        ridge = prior * np.einsum("ijj->ij", self._typical_gram) + 1e-6

        def solved(gram: Floats, target: Floats, fallback: Floats) -> Floats:
            regularised = gram + ridge[:, :, None] * np.eye(size)
            return np.asarray(np.linalg.solve(regularised, (target + ridge * fallback)[..., None])[..., 0])

        return solved(grams, targets, solved(grams.sum(axis=0), targets.sum(axis=0), np.eye(size - 1, size)))

    def cmllr(self, speech: Aligned, prior: float) -> Floats:
        """The constrained MLLR transform [A, b] of the frames, which maximises log p(A x + b) + log |det A|.

        It is drawn towards the identity as if by `prior` more frames that the model fits as they are.
        """
        mixture, posteriors = self.model.mixture, self.model.posteriors(speech)[0]
        points, precisions = _with_ones(speech.frames), posteriors @ mixture.precisions
        scaled_means = mixture.means * mixture.precisions
        grams = prior * self._typical_frame_gram
        for first in range(0, len(points), _BLOCK_FRAMES):
            block = slice(first, first + _BLOCK_FRAMES)
            grams += (precisions[block].T @ _outer_products(points[block])).reshape(grams.shape)
        targets = (posteriors @ scaled_means).T @ points + prior * (mixture.weights * scaled_means.T) @ self._points
        return _row_by_row(np.linalg.inv(grams), targets.astype(np.float64), len(points) + prior)

    @cached_property
    def _points(self) -> Floats:
        return _with_ones(self.model.mixture.means)

    @cached_property
    def _by_class(self) -> list[tuple[Ints, Floats]]:
        classes = (np.flatnonzero(self.classes == label) for label in range(self.classes.max() + 1))
        return [(rows, _outer_products(self._points[rows])) for rows in classes]

    @cached_property
    def _typical_gram(self) -> Floats:
        """[dimensions, dimensions + 1, dimensions + 1] MLLR's G for one frame drawn from the model."""
        mixture, size = self.model.mixture, self._points.shape[1]
        grams = (mixture.weights * mixture.precisions.T) @ _outer_products(self._points)
        return np.asarray(grams, np.float64).reshape(-1, size, size)

    @cached_property
    def _typical_frame_gram(self) -> Floats:
        """The same for constrained MLLR, whose frames also spread about the means."""
        mixture, grams = self.model.mixture, self._typical_gram.copy()
        np.einsum("ijj->ij", grams)[:, :-1] += (mixture.weights * mixture.precisions.T) @ mixture.variances
        return grams


def _with_ones(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows), rows.dtype)])


def _outer_products(rows: Floats) -> Floats:
    return (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)


@kernel
def _row_by_row(inverse_grams: Floats, targets: Floats, frames: float) -> Floats:
    """Gales's update: w_i = (alpha p_i + k_i) G_i^-1, where p_i holds the cofactors of row i."""
    size = len(targets)
    transform, inverse = np.eye(size, size + 1), np.eye(size)
    cofactors = np.zeros(size + 1)
    for _ in range(_ROW_PASSES):
        for i in range(size):
            cofactors[:size] = inverse[:, i]
            lever = inverse_grams[i] @ cofactors
            square, linear = lever @ cofactors, lever @ targets[i]
            alpha = (np.sqrt(linear**2 + 4 * square * frames) - linear) / (2 * square)
            row = alpha * lever + inverse_grams[i] @ targets[i]
            change = (row - transform[i])[:size] @ inverse
            transform[i] = row
            for j in range(size):  # Sherman and Morrison
                scale = cofactors[j] / (1 + change[i])
                for k in range(size):
                    inverse[j, k] -= scale * change[k]
    return transform

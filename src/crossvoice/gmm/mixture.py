"""A mixture of Gaussians with diagonal covariances, and the statistics of frames under it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.gmm import kernels
from crossvoice.runtime.records import Record

_BLOCK_FRAMES = 1024
_SINGLE_PRECISION_BLOCKS = 16  # summed in float32 before the sums move to float64


@dataclass(frozen=True)
class Statistics:
    """Baum-Welch statistics of order 0, 1 and 2: sums over frames, weighted by each component's posterior."""

    counts: Floats  # [components]
    sums: Floats  # [components, dimensions]
    squares: Floats  # [components, dimensions]; no columns if they were not asked for
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


class Mixture(Record, frozen=True):
    """A Gaussian mixture model (GMM), p(x) = sum_i weights_i N(x; means_i, diag(variances_i)), in single precision."""

    weights: Floats  # [components]
    means: Floats  # [components, dimensions]
    variances: Floats  # [components, dimensions]

    @classmethod
    def of(cls, weights: Floats, means: Floats, variances: Floats) -> "Mixture":
        """A mixture from parameters of any precision, with weights of any sum."""
        return cls(*(np.ascontiguousarray(p, np.float32) for p in (weights / weights.sum(), means, variances)))

    @cached_property
    def precisions(self) -> Floats:
        """Inverse variances [components, dimensions]."""
        return 1 / self.variances

    @cached_property
    def deviations(self) -> Floats:
        """Standard deviations [components, dimensions]."""
        return np.sqrt(self.variances)

    def statistics(self, frames: Floats, *, squares: bool = True) -> Statistics:
        """The E step over frames [frames, dimensions]."""
        return self.pooled_statistics([frames], squares=squares)

    def pooled_statistics(self, recordings: Iterable[Floats], *, squares: bool = True) -> Statistics:
        """The E step over the frames of several recordings, taken one at a time."""
        components, dimensions = self.means.shape
        counts, totals = np.zeros(components), np.zeros((components, dimensions * (2 if squares else 1)))
        recent, log_likelihood = np.zeros(totals.shape, np.float32), 0.0
        for number, (terms, densities) in enumerate(self._log_densities(recordings), 1):
            log_likelihood += kernels.accumulate(densities, terms, counts, recent)
            if number % _SINGLE_PRECISION_BLOCKS == 0:
                totals += recent
                recent[:] = 0
        totals += recent
        return Statistics(counts, totals[:, :dimensions], totals[:, dimensions:], log_likelihood)

    def top_components(self, frames: Floats, count: int) -> Ints:
        """Each frame's `count` likeliest components [frames, count], best first."""
        size = min(count, len(self.weights))
        return np.concatenate([kernels.select(densities, size) for _, densities in self._log_densities([frames])])

    def top_posteriors(self, frames: Floats, top: Ints, *, offsets: Floats | None = None) -> tuple[Floats, Floats]:
        """Posteriors [frames, count] of the components in `top`, and log likelihoods [frames] over them."""
        means = self.means if offsets is None else self.means + offsets
        return kernels.top_posteriors(frames, top, means, self.precisions, self._log_peaks)

    @cached_property
    def _log_peaks(self) -> Floats:
        """log(weight * density) of each component at its mean."""
        return np.asarray(np.log(self.weights) - np.log(2 * np.pi * self.variances).sum(axis=1) / 2)

    @cached_property
    def _coefficients(self) -> Floats:
        """[1 + 2 dimensions, components], to multiply [x, x^2, 1]."""
        scaled = self.means * self.precisions
        constant = self._log_peaks - (scaled * self.means).sum(axis=1) / 2
        return np.ascontiguousarray(np.vstack([scaled.T, -self.precisions.T / 2, constant]))

    def _log_densities(self, recordings: Iterable[Floats]) -> Iterator[tuple[Floats, Floats]]:
        """Blocks of terms, and their log(weight * density) in a buffer that the next block reuses."""
        buffer = np.empty((_BLOCK_FRAMES, len(self.weights)), np.float32)
        for frames in recordings:
            for start in range(0, len(frames), _BLOCK_FRAMES):
                terms = kernels.expand(frames[start : start + _BLOCK_FRAMES])
                yield terms, np.matmul(terms, self._coefficients, out=buffer[: len(terms)])

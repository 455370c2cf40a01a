"""A low-rank model of how a recording moves all the means at once (Kenny, 2005; Dehak et al., 2011).

    means = ubm means + deviations * (loadings @ factor),   factor ~ N(0, I)

A recording's i-vector is the posterior mean of its factor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.mixture import Mixture
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.runtime.records import Record

_BATCH = 128
_COMPONENTS_AT_ONCE = 16
_START_RECORDINGS = 3000  # Judgement: the most that the principal components are taken from
_START_RELEVANCE = 4.0  # Judgement: damps the components with few frames, in that start only


@dataclass(frozen=True)
class BaumWelchStatistics:
    """A recording's zeroth- and first-order statistics, centred on the UBM's means and scaled by its deviations."""

    counts: Floats  # [components]
    sums: Floats  # [components, dimensions]

    @classmethod
    def of(cls, ubm: Mixture, frames: Floats, weight: float = 1.0) -> "BaumWelchStatistics":
        """The statistics of frames [frames, dimensions], each of which counts as `weight` of an observation."""
        statistics = ubm.statistics(frames, squares=False)
        sums = (statistics.sums - statistics.counts[:, None] * ubm.means) / ubm.deviations
        return cls((weight * statistics.counts).astype(np.float32), (weight * sums).astype(np.float32))


class Subspace(Record, frozen=True):
    """A total-variability or eigenchannel matrix T."""

    loadings: Floats  # [components, dimensions, rank]; half precision once trained

    @property
    def rank(self) -> int:
        """The number of factors."""
        return int(self.loadings.shape[2])

    def factors(self, recordings: Sequence[BaumWelchStatistics]) -> Floats:
        """Each recording's i-vector or session factors: their posterior means, [recordings, rank]."""
        precisions, projections = self.posterior_terms(*_stacked(recordings))
        return np.asarray(np.linalg.solve(precisions, projections[..., None])[..., 0])

    def offsets(self, factors: Floats) -> Floats:
        """How far these factors move the means, in deviations: [recordings, components, dimensions]."""
        return (factors @ self._single.reshape(-1, factors.shape[1]).T).reshape(-1, *self.loadings.shape[:2])

    def posterior_terms(self, counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """Each recording's posterior precision I + sum_c n_c T_c' T_c, and its T' f."""
        rank = self.rank
        precisions = (counts @ self._products).reshape(-1, rank, rank)
        precisions[:, range(rank), range(rank)] += 1
        return precisions, sums @ self._single.reshape(-1, rank)

    @cached_property
    def _single(self) -> Floats:
        return self.loadings.astype(np.float32, copy=False)

    @cached_property
    def _products(self) -> Floats:
        # NumPy multiplies by a copy several times faster than by a transposed view of the same array.
        return (self._single.transpose(0, 2, 1).copy() @ self._single).reshape(len(self._single), -1)


@dataclass(frozen=True)
class _Expectations:
    """Sums over recordings of what the M step needs."""

    weighted: Floats  # [components, rank^2] n_c E[w w']
    crossed: Floats  # [components * dimensions, rank] f E[w]'
    second: Floats  # [rank, rank] E[w w']

    def __add__(self, other: "_Expectations") -> "_Expectations":
        return _Expectations(self.weighted + other.weighted, self.crossed + other.crossed, self.second + other.second)


def train_subspace(recordings: Sequence[BaumWelchStatistics], rank: int, iterations: int, seed: int) -> Subspace:
    """Estimate T: start from principal components, then run EM with minimum-divergence steps."""
    subspace = _principal_subspace(recordings, rank, np.random.default_rng(seed))
    for number in range(1, iterations + 1):
        parts = parallel_map(partial(_expect, subspace), batches(recordings, _BATCH), f"Subspace, pass {number}")
        subspace = _maximise(reduce(add, parts), len(recordings))
    return Subspace(subspace.loadings.astype(np.float16))


def _expect(subspace: Subspace, recordings: Sequence[BaumWelchStatistics]) -> _Expectations:
    counts, sums = _stacked(recordings)
    precisions, projections = subspace.posterior_terms(counts, sums)
    moments = _inverted(precisions)
    factors = (moments @ projections[..., None])[..., 0]
    moments += factors[:, :, None] * factors[:, None, :]
    return _Expectations(counts.T @ moments.reshape(len(counts), -1), sums.T @ factors, moments.sum(axis=0))


def _maximise(expected: _Expectations, recordings: int) -> Subspace:
    components, rank = len(expected.weighted), len(expected.second)
    weighted = expected.weighted.reshape(components, rank, rank)
    crossed = expected.crossed.reshape(components, -1, rank)
    whitening = np.linalg.cholesky(expected.second / recordings)

    def loadings(part: Sequence[int]) -> Floats:
        # Solved in double precision, and not inverted: with repeated recordings these are nearly singular.
        columns = np.linalg.solve(weighted[part] + 1e-3 * np.eye(rank), crossed[part].transpose(0, 2, 1))
        return np.asarray(columns.transpose(0, 2, 1).astype(np.float32) @ whitening)

    return Subspace(np.concatenate(list(parallel_map(loadings, batches(range(components), _COMPONENTS_AT_ONCE)))))


def _inverted(matrices: Floats) -> Floats:
    """Inverses of positive definite matrices by halves, so that nearly all the work is matrix products."""
    half = matrices.shape[1] // 2
    if half < 8:
        return np.asarray(np.linalg.inv(matrices))
    first, coupling = _inverted(matrices[:, :half, :half]), matrices[:, :half, half:]
    solved = first @ coupling
    last = _inverted(matrices[:, half:, half:] - coupling.transpose(0, 2, 1) @ solved)
    corner = -solved @ last
    return np.block([[first - corner @ solved.transpose(0, 2, 1), corner], [corner.transpose(0, 2, 1), last]])


def _principal_subspace(recordings: Sequence[BaumWelchStatistics], rank: int, rng: np.random.Generator) -> Subspace:
    """The leading directions of f / sqrt(n), whose noise is the same in every component."""
    from sklearn.utils.extmath import randomized_svd

    counts, sums = _stacked([recordings[i] for i in rng.permutation(len(recordings))[:_START_RECORDINGS]])
    by_component = sums.reshape(*counts.shape, -1)
    by_component /= np.sqrt(counts + _START_RELEVANCE)[..., None]
    _, singular_values, directions = randomized_svd(sums, rank, n_iter=2, random_state=int(rng.integers(2**31)))
    loadings = (directions.T * singular_values).reshape(counts.shape[1], -1, len(singular_values))
    return Subspace((loadings / np.sqrt(counts.sum(axis=0) + _START_RELEVANCE)[:, None, None]).astype(np.float32))


def _stacked(recordings: Sequence[BaumWelchStatistics]) -> tuple[Floats, Floats]:
    counts = np.array([recording.counts for recording in recordings])
    return counts, np.array([recording.sums.ravel() for recording in recordings])

"""Models of aligned speech: each frame's state is known, and each state has a few Gaussians of one mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.gmm.adaptation import adapt
from crossvoice.gmm.mixture import Mixture, Statistics
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RELEVANCE = 10.0  # Judgement: MAP's relevance factor, which holds a starved Gaussian where it was


@dataclass(frozen=True)
class Aligned:
    """Frames with the state, such as a third of a phone, that forced alignment gave each."""

    frames: Floats  # [frames, dimensions]
    states: Ints  # [frames]

    def transformed(self, matrix: Floats, offset: Floats | float = 0.0) -> "Aligned":
        """The same alignment, with each frame x replaced by matrix @ x + offset."""
        return replace(self, frames=(self.frames @ matrix.T + offset).astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Aligned"]) -> "Aligned":
        """Several recordings end to end."""
        return cls(np.concatenate([part.frames for part in parts]), np.concatenate([part.states for part in parts]))


class StateModel(Record, frozen=True):
    """A mixture of `size` Gaussians for each state."""

    mixture: Mixture  # state s owns the components from s * size
    size: int

    def posteriors(self, speech: Aligned) -> tuple["csr_array", float]:
        """Sparse posteriors [frames, components], and the joint log likelihood of the frames and their states."""
        from scipy.sparse import csr_array

        components = (speech.states[:, None] * self.size + np.arange(self.size)).astype(np.int32)
        shares, log_likelihoods = self.mixture.top_posteriors(speech.frames, components)
        rows = np.arange(0, components.size + 1, self.size)
        shape = len(components), len(self.mixture.weights)
        posteriors = csr_array((shares.ravel(), components.ravel(), rows), shape)
        return posteriors, float(log_likelihoods.sum(dtype=np.float64))

    def statistics(self, speech: Aligned) -> Statistics:
        """Baum-Welch statistics, with each frame shared among the Gaussians of its own state."""
        posteriors, log_likelihood = self.posteriors(speech)
        frames = speech.frames.astype(np.float64)
        sums, squares = posteriors.T @ frames, posteriors.T @ frames**2
        return Statistics(posteriors.sum(axis=0, dtype=np.float64), sums, squares, log_likelihood)

    def refined(self, recordings: Sequence[Aligned], passes: int) -> "StateModel":
        """The model after passes of EM, each a MAP update of the one before."""
        model = self
        for _ in range(passes):
            statistics = reduce(add, parallel_map(model.statistics, recordings))
            model = StateModel(adapt(model.mixture, statistics, _RELEVANCE), self.size)
        return model


def train_state_model(recordings: Sequence[Aligned], states: int, size: int, passes: int, seed: int) -> StateModel:
    """Train on frames of about unit variance: one Gaussian for each state, then `size` copies that EM draws apart."""
    shape = states, recordings[0].frames.shape[1]
    single = StateModel(Mixture.of(np.ones(states), np.zeros(shape), np.ones(shape)), 1).refined(recordings, 1).mixture
    weights, means, variances = (np.repeat(p, size, axis=0) for p in (single.weights, single.means, single.variances))
    # Judgement: the copies start close together.
    steps = 0.3 * np.sqrt(variances) * np.random.default_rng(seed).standard_normal(means.shape)
    return StateModel(Mixture.of(weights, means + steps, variances), size).refined(recordings, passes)

"""Maximum a posteriori adaptation (Reynolds, Quatieri and Dunn, 2000). Component i stays component i."""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.mixture import Mixture, Statistics

_VARIANCE_FLOOR = 0.1  # Judgement: as a share of the prior's variance


def mean_offsets(prior: Mixture, statistics: Statistics, relevance: float) -> Floats:
    """How far adaptation moves each mean: n / (n + r) * (E[x] - mean), as [components, dimensions]."""
    counts = statistics.counts[:, None]
    return ((statistics.sums - counts * prior.means) / (counts + relevance)).astype(np.float32)


def adapt(prior: Mixture, statistics: Statistics, relevance: float) -> Mixture:
    """Adapt weights, means and variances, each with the share n / (n + r) given to the data."""
    counts = statistics.counts
    alpha = counts / (counts + relevance)
    weights = alpha * counts / counts.sum() + (1 - alpha) * prior.weights
    means = prior.means.astype(np.float64) + mean_offsets(prior, statistics, relevance)
    prior_squares = prior.variances + prior.means.astype(np.float64) ** 2
    squares = (statistics.squares + relevance * prior_squares) / (counts[:, None] + relevance)
    return Mixture.of(weights, means, np.maximum(squares - means**2, _VARIANCE_FLOOR * prior.variances))

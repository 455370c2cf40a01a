"""Symmetric Kullback-Leibler distances between models that were mean-adapted from one UBM."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.scoring import Frames, log_likelihood_ratios
from crossvoice.runtime.parallel import batches, parallel_map

_MODELS_SAMPLED_AT_ONCE = 512


def monte_carlo_distances(
    ubm: Mixture, first: Sequence[Floats], second: Sequence[Floats], *, samples: int, top: int, seed: int
) -> Floats:
    """Wu's equation 4, E_f[log f/g] + E_g[log g/f], estimated from samples of each model: [first, second].

    Every model is sampled with the same random numbers. They visit components in proportion to their
    weights and come in mirrored pairs, which removes most of the estimate's noise.
    """
    rng = np.random.default_rng(seed)
    pairs = max(1, samples // 2)
    positions = (np.arange(pairs) + rng.random()) / pairs
    drawn = np.tile(np.searchsorted(np.cumsum(ubm.weights[:-1], dtype=np.float64), positions), 2)
    noise = rng.standard_normal((pairs, ubm.means.shape[1]), np.float32)
    centred = ubm.means[drawn] + ubm.deviations[drawn] * np.concatenate([noise, -noise])

    # An offset moves a sample little, so one shortlist serves all models. It holds the sample's own component.
    shortlist = ubm.top_components(centred, top)
    absent = (shortlist != drawn[:, None]).all(axis=1)
    shortlist[absent, -1] = drawn[absent]

    def sampled(offsets: Floats) -> tuple[Frames, float]:
        """A model's samples, and their mean log likelihood ratio under that model."""
        values = centred + offsets[drawn]
        own = ubm.top_posteriors(values, shortlist, offsets=offsets)[1] - ubm.top_posteriors(values, shortlist)[1]
        return Frames(values, shortlist), float(own.mean(dtype=np.float64))

    def one_way(sources: Sequence[Floats], others: Sequence[Floats]) -> Floats:
        parts = []
        for batch in batches(sources, _MODELS_SAMPLED_AT_ONCE):
            draws, own = zip(*parallel_map(sampled, batch), strict=True)
            parts.append(np.array(own)[:, None] - log_likelihood_ratios(ubm, others, draws).T)
        return np.concatenate(parts)

    return one_way(first, second) + one_way(second, first).T


def bound_distances(ubm: Mixture, first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
    """The closed-form upper bound on equation 4, sum_i w_i |(f_i - g_i) / deviation_i|^2: [first, second]."""
    scale = np.sqrt(ubm.weights)[:, None] / ubm.deviations
    f, g = (np.stack([(offsets * scale).ravel() for offsets in models]) for models in (first, second))
    return np.asarray(np.maximum((f * f).sum(axis=1)[:, None] + (g * g).sum(axis=1) - 2 * f @ g.T, 0))

"""Top-C scoring of many mean-adapted models at once.

With z = (x - mean_i) / deviation_i and u = offset_i / deviation_i, a model's likelihood ratio for a frame is

    sum_i posterior_i(x) exp(z . u - |u|^2 / 2)

over the frame's C best components. Frames are grouped by component, so that one matrix product per
component serves every model.
"""

from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.gmm.kernels import exp
from crossvoice.gmm.mixture import Mixture
from crossvoice.runtime.compiled import kernel
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.runtime.records import Record

_BATCH_FRAMES = 12_000
_LANES = 8  # models come in multiples of this, so that vector instructions leave no remainder
_TILE_MODELS = 256  # with the batch, this sizes the running sums to a processor's last cache


class Frames(Record, frozen=True):
    """A recording's frames, each with its top C components of the UBM."""

    values: Floats  # [frames, dimensions]
    top: Ints  # [frames, C]


def log_likelihood_ratios(ubm: Mixture, offsets: Sequence[Floats], tests: Sequence[Frames]) -> Floats:
    """Each test's mean over frames of log p(x | model) - log p(x | ubm), as [models, tests].

    Each model is the UBM with `offsets[m]`, [components, dimensions], added to its means.
    """
    import_module("scipy.linalg.cython_blas")  # the kernels' BLAS: a map can limit its threads only once it is loaded
    banks = list(parallel_map(lambda tile: _bank(ubm, tile), batches(offsets, _TILE_MODELS)))
    bounds = np.cumsum([0, *(len(test.top) for test in tests)])
    cuts = np.linspace(0, bounds[-1], 1 + -(-bounds[-1] // _BATCH_FRAMES)).astype(int)

    def score_batch(span: tuple[int, int]) -> tuple[list[int], Floats]:
        starts, stops = np.clip(span[0] - bounds[:-1], 0, None), np.minimum(span[1], bounds[1:]) - bounds[:-1]
        present = np.flatnonzero(stops > starts).tolist()
        values = np.concatenate([tests[t].values[starts[t] : stops[t]] for t in present])
        top = np.concatenate([tests[t].top[starts[t] : stops[t]] for t in present])
        return present, _summed_log_ratios(ubm, banks, Frames(values, top), np.cumsum((stops - starts)[present]))

    totals = np.zeros((len(offsets), len(tests)))
    for present, sums in parallel_map(score_batch, list(pairwise(cuts))):
        totals[:, present] += sums[: len(offsets)]
    return np.asarray(totals / np.diff(bounds))


def _bank(ubm: Mixture, offsets: Sequence[Floats]) -> Floats:
    """[components, models, dimensions + 1]: each model's u, then -|u|^2 / 2. Empty models fill the last lanes."""
    components, dimensions = ubm.means.shape
    bank = np.zeros((components, -(-len(offsets) // _LANES) * _LANES, dimensions + 1), np.float32)
    for model, offset in enumerate(offsets):
        _fill_bank(np.ascontiguousarray(offset, np.float32), ubm.deviations, model, bank)
    return bank


def _summed_log_ratios(ubm: Mixture, banks: Sequence[Floats], frames: Frames, ends: Ints) -> Floats:
    """[models, stretches] for stretches of frames that stop at `ends`."""
    posteriors, _ = ubm.top_posteriors(frames.values, frames.top)
    bounds, owners, shares, rows = _group(frames.values, frames.top, posteriors, ubm.means, ubm.deviations)
    return np.hstack(
        [_sum_logs(_ratios(bounds, owners, shares, rows, bank, len(posteriors)), ends) for bank in banks]
    ).T


@kernel
def _fill_bank(offset: Floats, deviations: Floats, model: int, bank: Floats) -> None:
    for c in range(len(offset)):
        length = np.float32(0)
        for d in range(offset.shape[1]):
            u = offset[c, d] / deviations[c, d]
            bank[c, model, d] = u
            length += u * u
        bank[c, model, offset.shape[1]] = np.float32(-0.5) * length


@kernel
def _group(
    frames: Floats, top: Ints, posteriors: Floats, means: Floats, deviations: Floats
) -> tuple[Ints, Ints, Floats, Floats]:
    """Sort (frame, component) pairs by component: their bounds, frames, posteriors and rows [z, 1]."""
    bounds = np.zeros(len(means) + 1, np.int64)
    for component in top.ravel():
        bounds[component + 1] += 1
    for c in range(len(means)):
        bounds[c + 1] += bounds[c]
    free = bounds.copy()
    owners, shares = np.empty(top.size, np.uint32), np.empty(top.size, np.float32)
    for t in range(len(top)):
        for k in range(top.shape[1]):
            owners[free[top[t, k]]], shares[free[top[t, k]]] = t, posteriors[t, k]
            free[top[t, k]] += 1
    rows = np.empty((top.size, frames.shape[1] + 1), np.float32)
    for c in range(len(means)):
        for place in range(bounds[c], bounds[c + 1]):
            frame, row = frames[owners[place]], rows[place]
            for d in range(len(frame)):
                row[d] = (frame[d] - means[c, d]) / deviations[c, d]
            row[len(frame)] = 1
    return bounds, owners, shares, rows


@kernel
def _ratios(bounds: Ints, owners: Ints, shares: Floats, rows: Floats, bank: Floats, frames: int) -> Floats:
    """Each frame's likelihood ratio under each model, [frames, models]."""
    ratios = np.zeros((frames, bank.shape[1]), np.float32)
    for c in range(len(bank)):
        if bounds[c + 1] > bounds[c]:
            exponents = rows[bounds[c] : bounds[c + 1]] @ bank[c].T
            for i in range(len(exponents)):
                frame, share = owners[bounds[c] + i], shares[bounds[c] + i]
                for m in range(exponents.shape[1]):
                    ratios[frame, m] += share * exp(exponents[i, m])
    return ratios


@kernel
def _sum_logs(ratios: Floats, ends: Ints) -> Floats:
    """One logarithm serves eight frames: a product of eight float32 values always fits a float64."""
    sums = np.zeros((len(ends), ratios.shape[1]))
    product = np.empty(ratios.shape[1])
    start = 0
    for stretch in range(len(ends)):
        for first in range(start, ends[stretch], 8):
            product[:] = 1
            for t in range(first, min(first + 8, ends[stretch])):
                for m in range(len(product)):
                    product[m] *= ratios[t, m]
            for m in range(len(product)):
                sums[stretch, m] += np.log(product[m])
        start = ends[stretch]
    return sums

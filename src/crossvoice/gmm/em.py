"""Training a universal background model by expectation-maximisation, in bounded memory."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats
from crossvoice.gmm.mixture import Mixture, Statistics
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Record, Settings

FRAMES_PER_COMPONENT = 50  # Judgement: with fewer, the mixture is made smaller
STARVED_COUNT = 3.0  # Judgement: a component with fewer frames is moved to where there are more

# Judgement: the mixture is grown on a sample, for speed, and only refined on all frames.
_SAMPLE_FRAMES_PER_COMPONENT = 200
_ITERATIONS_PER_SIZE = 4
_MOST_SAMPLED_RECORDINGS = 10_000
_RECORDINGS_PER_TASK = 16
_SMALLEST_VARIANCE = 1e-4  # Judgement: keeps a constant feature from giving an infinite likelihood


class UbmSettings(Settings, frozen=True, kw_only=True):
    """The size of a universal background model (UBM), and how it is trained."""

    components: Annotated[int, Meta(ge=1, le=16384)] = 1024  # Paper: Wu, Zheng and Xu (2006), section 4.2
    # Judgement, for the rest:
    iterations: Annotated[int, Meta(ge=1)] = 6  # passes over all frames, after growing on a sample
    tolerance: float = 0.002  # stop when a pass gains less log likelihood per frame
    variance_floor: Annotated[float, Meta(gt=0)] = 0.01  # as a share of the variance of all frames


class Ubm(Record, frozen=True):
    """A trained universal background model, with the course of its training."""

    mixture: Mixture
    log_likelihoods: tuple[float, ...]  # per frame, at the start of each pass
    converged: bool


def train_ubm(recordings: Sequence[Floats], settings: UbmSettings, seed: int) -> Ubm:
    """Grow a mixture by splitting on a sample of frames, then refine it on all of them.

    `recordings` may load each [frames, dimensions] on demand; only a few are held at a time.
    """
    rng = np.random.default_rng(seed)
    sample = sample_frames(recordings, _SAMPLE_FRAMES_PER_COMPONENT * settings.components, rng)
    components = min(settings.components, max(1, len(sample) // FRAMES_PER_COMPONENT))
    if components < settings.components:
        note(f"{len(sample):,} frames support only {components} of the {settings.components} Gaussians asked for.")
    variance = np.maximum(sample.var(axis=0, dtype=np.float64), _SMALLEST_VARIANCE)

    mixture = Mixture.of(np.ones(1), sample.mean(axis=0, dtype=np.float64)[None], variance[None])
    while len(mixture.weights) < components:
        size = min(2 * len(mixture.weights), components)
        mixture = split(mixture, size, rng)
        pieces = np.array_split(sample[: max(size, 64) * _SAMPLE_FRAMES_PER_COMPONENT], 8 * _RECORDINGS_PER_TASK)
        for _ in range(_ITERATIONS_PER_SIZE):
            mixture = maximise(total_statistics(mixture, pieces), settings.variance_floor, rng)
    return refine(mixture, recordings, settings, settings.iterations, seed)


def refine(mixture: Mixture, recordings: Sequence[Floats], settings: UbmSettings, passes: int, seed: int) -> Ubm:
    """Run EM over all frames, stopping early once a pass gains too little."""
    rng = np.random.default_rng(seed)
    history: list[float] = []
    for number in range(1, passes + 1):
        statistics = total_statistics(mixture, recordings, f"Background model, pass {number}")
        history.append(statistics.log_likelihood / float(statistics.counts.sum()))
        mixture = maximise(statistics, settings.variance_floor, rng)
        if number > 1 and history[-1] - history[-2] < settings.tolerance:
            return Ubm(mixture, tuple(history), converged=True)
    return Ubm(mixture, tuple(history), converged=False)


def total_statistics(mixture: Mixture, recordings: Sequence[Floats], label: str | None = None) -> Statistics:
    """The E step over many recordings. The sum does not depend on the number of workers."""
    parts, on_demand = batches(recordings, _RECORDINGS_PER_TASK), isinstance(recordings, Lazy)
    return reduce(add, parallel_map(mixture.pooled_statistics, parts, label, anywhere=on_demand))


def maximise(statistics: Statistics, variance_floor: float, rng: np.random.Generator) -> Mixture:
    """The M step. Starved components give way to halves of the heaviest, so their number never changes."""
    frames = statistics.counts.sum()
    variance = statistics.squares.sum(axis=0) / frames - (statistics.sums.sum(axis=0) / frames) ** 2
    floor = np.maximum(variance_floor * variance, _SMALLEST_VARIANCE)
    occupied = statistics.counts >= min(STARVED_COUNT, statistics.counts.max())
    counts = statistics.counts[occupied, None]
    means = statistics.sums[occupied] / counts
    variances = np.maximum(statistics.squares[occupied] / counts - means**2, floor)
    return split(Mixture.of(counts[:, 0], means, variances), len(occupied), rng)


def split(mixture: Mixture, size: int, rng: np.random.Generator) -> Mixture:
    """Split the heaviest components in two until there are `size`."""
    while (missing := size - len(mixture.weights)) > 0:
        parents = np.argsort(-mixture.weights, kind="stable")[:missing]
        # Judgement: the halves start close together, and EM draws them apart.
        step = 0.2 * mixture.deviations[parents] * rng.choice([-1, 1], mixture.means[parents].shape)
        weights, means = mixture.weights.copy(), mixture.means.copy()
        weights[parents] /= 2
        means[parents] -= step
        mixture = Mixture.of(
            np.concatenate([weights, weights[parents]]),
            np.concatenate([means, mixture.means[parents] + step]),
            np.concatenate([mixture.variances, mixture.variances[parents]]),
        )
    return mixture


def sample_frames(recordings: Sequence[Floats], count: int, rng: np.random.Generator) -> Floats:
    """About `count` frames in random order, as evenly from each recording as their lengths allow."""
    order = rng.permutation(len(recordings))[: min(count, _MOST_SAMPLED_RECORDINGS)]
    taken = []
    for position, index in enumerate(order):
        frames = recordings[index]
        taken.append(frames[rng.permutation(len(frames))[: count // (len(order) - position)]])
        count -= len(taken[-1])
    return rng.permutation(np.concatenate(taken))

"""The inner loops of the mixture code. Matrix products stay in NumPy; what lies between them is here."""

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.compiled import kernel

POSTERIOR_FLOOR = 2e-3  # Judgement: as a share of the frame's largest. docs/speed.md compares the counts with Kaldi's

_GOLDEN_RATIO = 0.6180339887498949  # its multiples cover the unit interval evenly


@kernel
def exp(x: np.float32) -> np.float32:
    """e^x for |x| < 80, within 4e-6, in a form that the compiler turns into vector instructions."""
    doublings = min(max(x, np.float32(-80)), np.float32(80)) * np.float32(1.4426950408889634)
    whole = np.rint(doublings)
    f = doublings - whole
    tail = np.float32(0.0555041087) + f * (np.float32(0.0096181291) + f * np.float32(0.0013333558))
    fraction = np.float32(1) + f * (np.float32(0.6931471806) + f * (np.float32(0.2402265070) + f * tail))
    power: np.float32 = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return np.float32(fraction * power)


@kernel
def expand(frames: Floats) -> Floats:
    """[x, x^2, 1] for each frame: a Gaussian's log density is linear in these."""
    dimensions = frames.shape[1]
    terms = np.empty((len(frames), 1 + 2 * dimensions), np.float32)
    for t in range(len(frames)):
        frame, plain, squared = frames[t], terms[t], terms[t, dimensions:]
        terms[t, -1] = 1
        for d in range(dimensions):
            plain[d] = frame[d]
            squared[d] = frame[d] * frame[d]
    return terms


@kernel
def accumulate(log_densities: Floats, terms: Floats, counts: Floats, sums: Floats) -> float:
    """Add posteriors to `counts` and posterior * terms to `sums`, and return the log likelihood.

    Most posteriors are tiny. One that is a share s of the floor is counted as the floor in a share s of the
    frames, and skipped in the rest, which saves the work and leaves the sums unbiased.
    """
    chosen = np.empty(log_densities.shape[1] + 1, np.uint32)
    shares = np.empty(log_densities.shape[1] + 1, np.float32)
    log_likelihood = 0.0
    for t in range(len(terms)):
        row, term = log_densities[t], terms[t]
        best = _largest(row)
        bar = np.float32(POSTERIOR_FLOOR * (1 - (0.5 + t * _GOLDEN_RATIO) % 1))
        count = _above(row, best + np.log(bar), chosen)
        for i in range(count):
            shares[i] = row[chosen[i]] - best
        total = np.float32(0)
        for i in range(count):
            shares[i] = max(exp(shares[i]), np.float32(POSTERIOR_FLOOR))
            total += shares[i]
        log_likelihood += best + np.log(total)
        for i in range(count):
            component, posterior = chosen[i], shares[i] / total
            counts[component] += posterior
            for d in range(sums.shape[1]):
                sums[component, d] += posterior * term[d]
    return log_likelihood


@kernel
def select(log_densities: Floats, size: int) -> Ints:
    """Each frame's `size` best components, best first."""
    components, top = log_densities.shape[1], np.empty((len(log_densities), size), np.int32)
    chosen = np.empty(components + 1, np.uint32)
    values = np.empty(size + 1, np.float32)
    slots = np.empty(size + 1, np.int32)
    stride = components // size
    for t in range(len(top)):
        row = log_densities[t]
        # Each of `size` stretches holds a value this high, so the best `size` are all at or above it.
        bar = _largest(row[:stride])
        for k in range(1, size):
            bar = min(bar, _largest(row[k * stride : (k + 1) * stride]))
        for i in range(_above(row, bar, chosen)):
            value, place = row[chosen[i]], min(i, size)
            while place > 0 and values[place - 1] < value:
                values[place], slots[place] = values[place - 1], slots[place - 1]
                place -= 1
            values[place], slots[place] = value, chosen[i]
        for k in range(size):
            top[t, k] = slots[k]
    return top


@kernel
def top_posteriors(
    frames: Floats, top: Ints, means: Floats, precisions: Floats, peaks: Floats
) -> tuple[Floats, Floats]:
    """The posteriors of each frame's listed components, and each frame's log likelihood over them."""
    posteriors = np.empty(top.shape, np.float32)
    log_likelihoods = np.empty(len(top), np.float32)
    for t in range(len(top)):
        row = posteriors[t]
        for k in range(len(row)):
            component, distance = np.uint32(top[t, k]), np.float32(0)
            for d in range(frames.shape[1]):
                gap = frames[t, d] - means[component, d]
                distance += gap * gap * precisions[component, d]
            row[k] = peaks[component] - np.float32(0.5) * distance
        best, total = _largest(row), np.float32(0)
        for k in range(len(row)):
            row[k] = exp(row[k] - best)
            total += row[k]
        for k in range(len(row)):
            row[k] /= total
        log_likelihoods[t] = best + np.log(total)
    return posteriors, log_likelihoods


@kernel
def _largest(values: Floats) -> np.float32:
    """The maximum, taken over the bits as integers, which the compiler turns into vector instructions."""
    best = np.int32(-(2**31))
    for i in range(len(values)):
        best = max(best, _in_order(np.float32(values[i]).view(np.int32)))
    largest: np.float32 = np.int32(_in_order(best)).view(np.float32)
    return largest


@kernel
def _in_order(bits: np.int32) -> np.int32:
    """Map a float's bits to an integer that sorts as the float does, and back again."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def _lowest_bit(bits: np.uint64) -> np.uint64:
    """The position of the lowest set bit, read from its exponent as a float."""
    alone = np.float32(np.int64(bits & (~bits + np.uint64(1))))
    return np.uint64(((np.float32(alone).view(np.int32) >> 23) & 0xFF) - 127)


@kernel
def _above(values: Floats, bar: np.float32, indices: Ints) -> int:
    """List the indices of the values from `bar` up and return their number, comparing 64 at a time."""
    count, whole = 0, np.uint64(len(values) // 64 * 64)
    for first in range(np.uint64(0), whole, np.uint64(64)):
        hits = np.uint64(0)
        for i in range(np.uint64(64)):
            hits |= np.uint64(values[first + i] >= bar) << i
        while hits:
            indices[np.uint64(count)] = first + _lowest_bit(hits)
            count += 1
            hits &= hits - np.uint64(1)
    for i in range(whole, len(values)):
        indices[count] = i
        count += values[i] >= bar
    return count

"""The network of our own encoder, run with NumPy so that it needs no runtime and travels inside a model.

It is a thin 2-D ResNet over the filter bank, gated 1-D blocks over time, and attentive statistics pooling.
It is given the long-term spectrum apart from the frames, and that spectrum, whitened, is also part of the vector.
"""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.runtime.layers import Bottleneck, Convolution, Residual
from crossvoice.runtime.records import Record

# Judgement, for all of these. A trained network works only with the values that it was trained with.
HEIGHT_RANGE = 2  # A second input channel runs from minus this in the lowest band to plus this in the highest.
LEAST_VARIANCE = 1e-4
TELEPHONE_BANDS = slice(10, 55)  # The long-term spectrum is measured from its level here, which every channel keeps.
SPECTRUM_FLOOR = -8.0  # In nats of power. A band so far down holds only what a codec or a filter left.


class Network(Record, frozen=True):
    """The layers of the encoder, in the order that they run."""

    planes: tuple[Convolution | Residual, ...]  # the last of them merges all bands into one
    blocks: tuple[Residual, ...]
    gather: Convolution  # over the outputs of all blocks
    attention: Bottleneck
    timbre: Convolution  # over the long-term spectrum
    embedding: Convolution  # over each channel's mean and standard deviation, and the timbre
    whitening: Convolution  # of the long-term spectrum
    spectrum_share: float  # of a vector's squared length

    def __call__(self, features: Floats) -> Floats:
        """The vector [dimensions], of length 1, of a filter bank [frames, bands]."""
        heights = np.linspace(-HEIGHT_RANGE, HEIGHT_RANGE, features.shape[1], dtype=np.float32)
        means = features.mean(axis=0)
        spectrum = (means - means[TELEPHONE_BANDS].mean()).clip(min=SPECTRUM_FLOOR)
        maps = np.stack(np.broadcast_arrays((features - means).T, heights[:, None], spectrum[:, None]), axis=2)
        for layer in self.planes:
            maps = layer(maps)
        depths = []
        for block in self.blocks:
            depths.append(maps := block(maps))
        pooled = self._statistics(self.gather(np.concatenate(depths, axis=2))), self.timbre(spectrum[None, None])
        parts = self.embedding.linear(np.concatenate(pooled, axis=2)), self.whitening.linear(spectrum[None, None])
        scales = np.sqrt([1 - self.spectrum_share, self.spectrum_share]) / list(map(np.linalg.norm, parts))
        return np.concatenate([part[0, 0] * scale for part, scale in zip(parts, scales, strict=True)], dtype=np.float32)

    def _statistics(self, maps: Floats) -> Floats:
        logits = self.attention.wide.linear(np.tanh(self.attention.narrow.linear(maps)))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        weighted = maps * weights / weights.sum(axis=1, keepdims=True)
        mean = weighted.sum(axis=1, keepdims=True)
        variance = (weighted * maps).sum(axis=1, keepdims=True) - mean * mean
        return np.concatenate([mean, np.sqrt(variance.clip(min=LEAST_VARIANCE))], axis=2)

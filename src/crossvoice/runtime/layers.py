"""The layers of our own networks, run with NumPy so that they need no runtime.

Batch normalisation is folded into the convolutions. Feature maps are [bands, frames, channels].
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from crossvoice.arrays import Floats
from crossvoice.runtime.records import Record


class Convolution(Record, frozen=True, tag="convolution", tag_field="kind"):
    """A 2-D convolution, followed by a ReLU when it is called. Each pair of numbers is for bands and then frames."""

    kernel: Floats  # [bands, frames, inputs, outputs], stored in half precision
    bias: Floats  # [outputs]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    dilation: tuple[int, int] = (1, 1)

    def linear(self, maps: Floats) -> Floats:
        """The convolution without its ReLU, as one matrix product of every patch of the maps with the kernel."""
        patches = self._patches(maps)
        outputs = patches.reshape(-1, len(self._matrix)) @ self._matrix
        outputs += self.bias
        return outputs.reshape(*patches.shape[:2], -1)

    def __call__(self, maps: Floats) -> Floats:
        return _rectified(self.linear(maps))

    def _patches(self, maps: Floats) -> Floats:
        """A view [bands, frames, kernel bands, kernel frames, inputs]."""
        if self.kernel.shape[:2] == (1, 1):
            return maps
        (above, before), (bands, frames, channels) = self.padding, maps.shape
        padded = np.zeros((bands + 2 * above, frames + 2 * before, channels), np.float32)
        padded[above : above + bands, before : before + frames] = maps
        axes = zip(padded.shape, self.kernel.shape[:2], self.dilation, self.stride, strict=False)
        counts = [(length - gap * (size - 1) - 1) // step + 1 for length, size, gap, step in axes]
        band, frame, channel = padded.strides
        steps = band * self.stride[0], frame * self.stride[1], band * self.dilation[0], frame * self.dilation[1]
        return as_strided(padded, (*counts, *self.kernel.shape[:3]), (*steps, channel))

    @cached_property
    def _matrix(self) -> Floats:
        return self.kernel.reshape(-1, len(self.bias)).astype(np.float32)


class Bottleneck(Record, frozen=True):
    """Two pointwise layers, the first of them narrow."""

    narrow: Convolution
    wide: Convolution


class Residual(Record, frozen=True, tag="residual", tag_field="kind"):
    """A residual block of two convolutions."""

    first: Convolution
    second: Convolution
    gate: Bottleneck | None  # scales each channel by the means of all over time (squeeze and excitation)

    def __call__(self, maps: Floats) -> Floats:
        change = self.second.linear(self.first(maps))
        if self.gate:
            logits = self.gate.wide.linear(self.gate.narrow(change.mean(axis=1, keepdims=True)))
            change *= (1 + np.tanh(logits / 2)) / 2  # the logistic function, without overflow
        change += maps
        return _rectified(change)


def _rectified(maps: Floats) -> Floats:
    np.maximum(maps, 0, out=maps)
    return maps

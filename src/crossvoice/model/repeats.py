"""Whether a recording is one that the speaker was enrolled from, by fingerprints and probes alone."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from crossvoice.arrays import Floats
from crossvoice.audio.file import AudioFile
from crossvoice.audio.signal import Source
from crossvoice.model.model import Probe

_SAME_SPECTRUM = 0.01  # Judgement: in the logarithm of any band's power
_SAME_SECONDS = 0.1  # Judgement
# A relative distance. Measured with the built-in encoder on three of the demo's voices: a quieter 16-bit copy lay
# within 0.07, and the same voice's other words no nearer than 0.39.
_SAME_SOUND = 0.1


@dataclass(frozen=True)
class Sound:
    """As much of a probe as shows that another is of a copy of its recording."""

    seconds: float  # of speech
    spectral_statistics: Floats
    measurements: Floats  # all the real numbers in the probe's arrays, whatever systems made them

    @classmethod
    def of(cls, probe: Probe) -> "Sound":
        """The sound of a probe."""
        arrays: list[NDArray[Any]] = []
        msgspec.to_builtins(probe.parts, enc_hook=arrays.append)
        measurements = np.concatenate([array.ravel() for array in arrays if array.dtype.kind == "f"], dtype=np.float32)
        return cls(probe.seconds, probe.quality.spectral_statistics, measurements)

    def is_copy_of(self, other: "Sound") -> bool:
        """Whether the two have the same long-term spectrum, or the same length and nearly the same measurements."""
        statistics = self.spectral_statistics, other.spectral_statistics
        if all(map(len, statistics)) and np.allclose(*statistics, atol=_SAME_SPECTRUM):
            return True
        first, second = self.measurements, other.measurements
        if abs(self.seconds - other.seconds) > _SAME_SECONDS or first.shape != second.shape:
            return False
        return bool(np.linalg.norm(first - second) < _SAME_SOUND * np.linalg.norm(first))


def is_repeat(source: Source, probe: Probe, fingerprints: Set[str], probes: Iterable[Probe]) -> bool:
    """Whether a recording is one of those with these fingerprints and probes, a part of one, or a copy."""
    return bool(file_fingerprints(source) & fingerprints) or any(map(Sound.of(probe).is_copy_of, map(Sound.of, probes)))


def file_fingerprints(source: Source) -> set[str]:
    """The fingerprint of the source and, for a file, of every way to select it without times."""
    if not isinstance(source, AudioFile):
        return {source.fingerprint()}
    wholes = (replace(source, side=side, spans=()) for side in (None, 1, 2, source.side))
    return {selection.fingerprint() for selection in (source, *wholes)}

"""Whether a recording is one that the speaker was enrolled from, by fingerprints and probes alone."""

from collections.abc import Iterable, Set
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from crossvoice.audio.file import AudioFile
from crossvoice.audio.signal import Source
from crossvoice.model.model import Probe
from crossvoice.verification.clips import ProbedClip

_SAME_SPECTRUM = 0.01  # Judgement: in the logarithm of any band's power
_SAME_SECONDS = 0.1  # Judgement
# A relative distance. Measured with the built-in encoder on three of the demo's voices: a quieter 16-bit copy lay
# within 0.07, and the same voice's other words no nearer than 0.39.
_SAME_SOUND = 0.1


def is_repeat(test: ProbedClip, fingerprints: Set[str], probes: Iterable[Probe]) -> bool:
    """Whether `test` is one of the recordings with these fingerprints and probes, a part of one, or a copy."""
    return bool(file_fingerprints(test.source) & fingerprints) or any(
        _same_sound(test.probe, probe) for probe in probes
    )


def file_fingerprints(source: Source) -> set[str]:
    """The fingerprint of the source and, for a file, of every way to select it without times."""
    if not isinstance(source, AudioFile):
        return {source.fingerprint()}
    wholes = (replace(source, side=side, spans=()) for side in (None, 1, 2, source.side))
    return {selection.fingerprint() for selection in (source, *wholes)}


def _same_sound(one: Probe, other: Probe) -> bool:
    statistics = one.quality.spectral_statistics, other.quality.spectral_statistics
    if all(map(len, statistics)) and np.allclose(*statistics, atol=_SAME_SPECTRUM):
        return True
    if abs(one.seconds - other.seconds) > _SAME_SECONDS:
        return False
    first, second = _measurements(one), _measurements(other)
    return first.shape == second.shape and bool(np.linalg.norm(first - second) < _SAME_SOUND * np.linalg.norm(first))


def _measurements(probe: Probe) -> NDArray[Any]:
    """All the real numbers in a probe's arrays, whatever systems made them."""
    arrays: list[NDArray[Any]] = []
    msgspec.to_builtins(probe.parts, enc_hook=arrays.append)
    return np.concatenate([array.ravel() for array in arrays if array.dtype.kind == "f"], dtype=float)

"""Whether a recording is one that a speaker was enrolled from. A gallery keeps neither paths nor sound."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from crossvoice.answers.hearing import Heard
from crossvoice.audio.file import AudioFile
from crossvoice.audio.signal import Source
from crossvoice.model.model import Probe

_SAME_SECONDS = 0.1
_SAME_SOUND = 0.005  # of the measurements' length: above a quieter copy, and far below the speaker's other speech


def was_enrolled(heard: Heard, enrolled: Mapping[str, Probe]) -> bool:
    """Whether it is an enrolled recording, a part of one, or the same sound in another file."""
    return any(each.fingerprint() in enrolled for each in _wholes(heard.source)) or any(
        _same_sound(heard.probe, probe) for probe in enrolled.values()
    )


def _wholes(source: Source) -> list[Source]:
    """The source, and for a file the ways to select it without times."""
    if not isinstance(source, AudioFile):
        return [source]
    return [source, *(replace(source, side=side, spans=()) for side in (None, 1, 2, source.side))]


def _same_sound(one: Probe, other: Probe) -> bool:
    if abs(one.seconds - other.seconds) > _SAME_SECONDS:
        return False
    first, second = _measurements(one), _measurements(other)
    return first.shape == second.shape and bool(np.linalg.norm(first - second) < _SAME_SOUND * np.linalg.norm(first))


def _measurements(probe: Probe) -> NDArray[Any]:
    """All the real numbers in a probe's arrays, whatever systems made them."""
    arrays: list[NDArray[Any]] = []
    msgspec.to_builtins(probe.parts, enc_hook=arrays.append)
    return np.concatenate([each.ravel() for each in arrays if each.dtype.kind == "f"], dtype=float)

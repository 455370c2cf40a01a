"""Whether a recording is one that the speaker was enrolled from, by fingerprints and probes alone."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.file import AudioFile
from crossvoice.audio.signal import Source
from crossvoice.model.model import Probe

_SAME_SPECTRUM = 0.01  # Judgement: in the logarithm of any band's power
_SAME_SECONDS = 0.1  # Judgement
# A relative distance. Measured with the built-in encoder on three of the demo's voices: a quieter 16-bit copy lay
# within 0.07, and the same voice's other words no nearer than 0.39.
_SAME_SOUND = 0.1
_MOST_TIES = 16  # Judgement: of the trials that share a test's highest score, so many are searched for a copy
_MOST_KEPT = 4096  # measurements of one enrolled recording: an embedding is kept, and frames are not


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


@dataclass(frozen=True)
class Traces:
    """What is kept of the recordings behind a voiceprint, to know them again among the tests of a trial list."""

    fingerprints: frozenset[str] = frozenset()
    sounds: tuple[Sound, ...] = ()  # none for stored vectors, whose copies have the same fingerprint

    @classmethod
    def of(cls, sources: Sequence[Source], probes: Sequence[Probe]) -> "Traces":
        """The traces of these recordings, which have these probes."""
        sounds = (Sound.of(probe) for probe in probes if len(probe.quality.spectral_statistics))
        return cls(
            frozenset().union(*map(file_fingerprints, sources)),
            tuple(
                sound if len(sound.measurements) <= _MOST_KEPT else replace(sound, measurements=np.empty(0))
                for sound in sounds
            ),
        )


class RepeatFinder:
    """Finds the tests that are tried against their own recording, in time that grows only as the trials do."""

    def __init__(self, enrolments: Sequence[Traces]) -> None:
        self._sounds = [traces.sounds for traces in enrolments]
        self._owners: dict[str, list[int]] = {}
        for number, traces in enumerate(enrolments):
            for fingerprint in traces.fingerprints:
                self._owners.setdefault(fingerprint, []).append(number)

    def repeated(self, tests: Sequence[Traces], rows: Ints, columns: Ints, scores: Floats) -> list[int]:
        """The numbers of such `tests`, given the enrolment, the test and the score of each trial.

        The same file is found in any trial. A copy would score highest, so it is sought only in a test's best trials.
        """
        shared = [
            row * len(tests) + column
            for column, traces in enumerate(tests)
            for row in {row for fingerprint in traces.fingerprints for row in self._owners.get(fingerprint, ())}
        ]
        found = set()
        if shared:
            found.update(columns[np.isin(rows.astype(np.int64) * len(tests) + columns, shared)].tolist())
        if any(traces.sounds for traces in tests):
            highest = np.full(len(tests), -np.inf, scores.dtype)
            np.maximum.at(highest, columns, scores)
            best = scores == highest[columns]
            tried: Counter[int] = Counter()
            for row, column in zip(rows[best].tolist(), columns[best].tolist(), strict=True):
                tried[column] += 1
                if column not in found and tried[column] <= _MOST_TIES:
                    pairs = product(tests[column].sounds, self._sounds[row])
                    if any(test.is_copy_of(enrolled) for test, enrolled in pairs):
                        found.add(column)
        return sorted(found)


def is_repeat(source: Source, probe: Probe, fingerprints: Set[str], probes: Iterable[Probe]) -> bool:
    """Whether a recording is one of those with these fingerprints and probes, a part of one, or a copy."""
    return bool(file_fingerprints(source) & fingerprints) or any(map(Sound.of(probe).is_copy_of, map(Sound.of, probes)))


def file_fingerprints(source: Source) -> set[str]:
    """The fingerprint of the source and, for a file, of every way to select it without times."""
    if not isinstance(source, AudioFile):
        return {source.fingerprint()}
    wholes = (replace(source, side=side, spans=()) for side in (None, 1, 2, source.side))
    return {selection.fingerprint() for selection in (source, *wholes)}

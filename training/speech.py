"""The speech of a corpus, decoded once and kept in a file that every process maps into memory."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Audio
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.frontend.encoder import Encoder, Family
from crossvoice.runtime.failures import attempt, report_unusable
from crossvoice.runtime.packing import pack
from crossvoice.runtime.parallel import parallel_map
from crossvoice.vad.speech import detect_speech

RATE = 16_000
BANDS = 80
FAMILY: Family = "crossvoice"

_FULL_SCALE = 2**14  # Speech is levelled, so its peaks may pass 1.
_FRONT_END = Encoder("", "", FAMILY, RATE, BANDS, window_seconds=0)


def features(audio: Audio) -> Floats:
    """[frames, BANDS] what crossvoice gives an encoder of this family."""
    return _FRONT_END.filter_bank(audio)


@dataclass(frozen=True)
class SpeechStore:
    """The usable recordings of a corpus, without their pauses."""

    recordings: list[Recording]
    bounds: Ints  # [recordings, 2] the first sample of each in the file, and the one after its last
    file: Path

    @classmethod
    def prepared(cls, corpus: Corpus, folder: Path) -> "SpeechStore":
        """Decode the corpus into `folder`, unless an earlier run has."""
        if unnamed := [recording.id for recording in corpus if recording.speaker is None]:
            raise CrossvoiceError(f"{corpus.name} names no speaker for {unnamed[0]}. Give every recording one.")
        content = " ".join(recording.source.fingerprint() for recording in corpus)
        file = folder / f"speech-{hashlib.sha256(content.encode()).hexdigest()[:16]}.pcm"
        index = file.with_suffix(".npy")
        if not index.exists():
            np.save(index, _decode(corpus, file))
        lengths = np.load(index)
        bounds = np.stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)], axis=1)
        return cls([corpus.recordings[i] for i in np.flatnonzero(lengths)], bounds[lengths > 0], file)

    @property
    def speakers(self) -> set[str | None]:
        return {recording.speaker for recording in self.recordings}

    @property
    def fingerprint(self) -> str:
        """Equal for two stores that hold the same sound under the same speakers and populations."""
        labels = [(recording.speaker, recording.labels.get("population")) for recording in self.recordings]
        return hashlib.sha256(pack((self.file.name, self.bounds, labels))).hexdigest()

    def without(self, speakers: Iterable[str]) -> "SpeechStore":
        kept = np.flatnonzero(~np.isin([str(recording.speaker) for recording in self.recordings], list(speakers)))
        return SpeechStore([self.recordings[i] for i in kept], self.bounds[kept], self.file)

    @cached_property
    def seconds(self) -> Floats:
        return np.diff(self.bounds)[:, 0] / RATE

    def opening(self, recording: int, seconds: float) -> Audio:
        """A recording's first `seconds` of speech, or all that it has."""
        return self.read(recording, 0, int(min(self.seconds[recording], seconds) * RATE))

    def read(self, recording: int, start: int, count: int) -> Audio:
        """`count` samples from `start`. Past the end of the recording, its beginning follows."""
        first, end = self.bounds[recording].tolist()
        whole = _mapped(self.file)[first:end]
        part = whole[start : start + count] if start + count <= len(whole) else np.resize(np.roll(whole, -start), count)
        return Audio(np.asarray(part, np.float32) / _FULL_SCALE, RATE)


@cache
def _mapped(file: Path) -> NDArray[np.int16]:
    return np.asarray(np.memmap(file, np.int16, "r"))


def _decode(corpus: Corpus, file: Path) -> Ints:
    """Write each recording's speech end to end, and return its length in samples, or 0 if it is unusable."""
    lengths, failures = [], []
    file.touch(0o600)
    with file.open("wb") as out:
        for speech in parallel_map(lambda recording: attempt(_speech, recording), corpus.recordings, "Decoding"):
            if isinstance(speech, AudioError):
                failures.append(str(speech))
            lengths.append(0 if isinstance(speech, AudioError) else out.write(speech) // 2)
    report_unusable(failures, skip=True, finished=len(corpus) - len(failures))
    return np.array(lengths)


def _speech(recording: Recording) -> bytes:
    samples = detect_speech(recording.source.read(), recording.source.name).audio.resampled(RATE).samples
    return (samples * _FULL_SCALE).round().clip(-(2**15), 2**15 - 1).astype(np.int16).tobytes()

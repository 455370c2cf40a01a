"""An audio file, or one side and some time ranges of it."""

import hashlib
import math
import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from crossvoice.arrays import Floats
from crossvoice.audio.decoder import MAX_DECODED_SAMPLES, Decoder, DecodingError, check_rate, check_samples
from crossvoice.audio.mono import MAX_HOURS, check_length, to_mono, working_rate
from crossvoice.audio.selection import Span, format_selection, merged, parse_selection, parse_side
from crossvoice.audio.signal import Audio
from crossvoice.audio.sndfile import SndfileDecoder
from crossvoice.errors import AudioError

MAX_OVERSHOOT_SECONDS = 0.5  # as in Kaldi's extract-segments: rounded end times pass


@dataclass(frozen=True)
class FileDescription:
    """A whole file as it is stored."""

    format: str
    codec: str
    rate: int  # Hz
    channels: int
    seconds: float
    sha256: str


@dataclass(frozen=True, init=False)
class AudioFile:
    """A source that decodes a file on demand."""

    path: Path
    side: int | None  # the channel, counted from 1
    spans: tuple[Span, ...]  # joined in order of time; none means all

    def __init__(self, path: Path | str, side: int | str | None = None, spans: tuple[Span, ...] = ()) -> None:
        object.__setattr__(self, "path", path if isinstance(path, Path) else Path(path))
        try:
            object.__setattr__(self, "side", None if side is None else parse_side(side))
            object.__setattr__(self, "spans", merged(spans))
        except AudioError as error:
            raise AudioError(f"{path}: {error}") from None

    @classmethod
    def parse(cls, text: str, folder: Path = Path()) -> "AudioFile":
        """Read `call.wav#right,12-40.5,1:05-1:30`, relative to `folder`. A file with that very name wins."""
        name, _, selection = text.rpartition("#")
        if not name or os.path.exists(folder / text):  # noqa: PTH110 (Path.exists raises on a long name)
            return cls(folder / text)
        try:
            side, spans = parse_selection(selection)
        except AudioError as error:
            if os.path.isfile(folder / name):  # noqa: PTH113
                raise AudioError(f"{text}: {error}") from None
            return cls(folder / text)  # a missing file with # in its name
        return cls(folder / name, side, spans)

    @property
    def name(self) -> str:
        return f"{self.path}{format_selection(self.side, self.spans)}"

    def read(self) -> Audio:
        with self._named_errors(), closing(self._decoder()) as decoder:
            header = decoder.header
            self._check_size(decoder)
            left, right = (f"{self.path}{format_selection(side, self.spans)}" for side in (1, 2))
            samples = to_mono(
                lambda: self._selected(decoder),
                header.rate,
                header.channels,
                side=self.side,
                name=self.name,
                remedy=f"Choose a side: {left} or {right}, or a `side` column in a corpus table.",
            )
        return Audio(samples, working_rate(header.rate))

    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self._sha256()}{format_selection(self.side, self.spans)}".encode()).hexdigest()

    def describe(self) -> FileDescription:
        with self._named_errors(), closing(self._decoder()) as decoder:
            header = decoder.header
            check_rate(header.rate)
            seconds = (header.frames or sum(map(len, decoder.blocks(0, None)))) / header.rate
        return FileDescription(header.format, header.codec, header.rate, header.channels, seconds, self._sha256())

    @property
    def _ranges(self) -> tuple[Span, ...]:
        return self.spans or ((0.0, None),)

    def _check_size(self, decoder: Decoder) -> None:
        """Refuse too large a selection before any of it is decoded."""
        rate, channels = decoder.header.rate, decoder.header.channels
        check_rate(rate)
        allowed = min(MAX_HOURS * 3600, MAX_DECODED_SAMPLES / (rate * channels))
        if self._seconds_within(math.inf) > allowed:
            enough = math.ceil((self._ranges[-1][0] + allowed) * rate)
            seconds = self._seconds_within(decoder.count_frames(enough) / rate)
            check_length(self.name, seconds)
            check_samples(seconds * rate * channels)

    def _seconds_within(self, length: float) -> float:
        return sum(max(0, min(end or length, length) - start) for start, end in self._ranges)

    def _selected(self, decoder: Decoder) -> Iterator[Floats]:
        rate = decoder.header.rate
        for start, end in self._ranges:
            frames = 0
            for block in decoder.blocks(round(start * rate), None if end is None else round(end * rate)):
                frames += len(block)
                yield block
            if (start > 0 and frames == 0) or (end and end - start - frames / rate > MAX_OVERSHOOT_SECONDS):
                raise DecodingError(f"it ends at {self.describe().seconds:.2f} s. Give times within the recording.")

    def _decoder(self) -> Decoder:
        if self._status().st_size == 0:
            raise DecodingError("the file is empty. Copy or export it again.")
        if decoder := SndfileDecoder.attempt(self.path):
            return decoder
        from crossvoice.audio.ffmpeg import FfmpegDecoder

        return FfmpegDecoder(self.path)

    def _sha256(self) -> str:
        with self._named_errors():
            status = self._status()
            return _file_sha256(self.path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    def _status(self) -> os.stat_result:
        if "\0" in str(self.path):
            raise DecodingError("its name holds a NUL character. Check the path.")
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DecodingError("it is a folder, pipe or device. Give an audio file.")
        return status

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except DecodingError as error:
            raise AudioError(f"Cannot read {self.name}: {error}") from error
        except OSError as error:
            raise AudioError(f"Cannot read {self.name}: {error.strerror}. Check the path.") from error


@lru_cache(maxsize=1 << 14)
def _file_sha256(path: Path, version: tuple[int, ...]) -> str:
    """Remembered for each `version` of the file, as its many segments all ask."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""An audio file, on disk or in memory, or a selection from it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO

from crossvoice.audio import reading
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import DecodingError
from crossvoice.audio.opening import open_decoder
from crossvoice.audio.selection import Selection, Span, merged, parse_selection, parse_side
from crossvoice.audio.signal import Audio
from crossvoice.errors import AudioError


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
    """A `Source` for a file, or for one `side` (channel) or `track`, counted from 1, or for `spans` in seconds.

    Sound above `rate` Hz is resampled to it. `parse` takes a selection as the command line does. Reading raises
    `AudioError` if the file is missing or damaged, or holds a talker on each side and none is chosen.

    >>> cv.AudioFile.parse("ana-1.opus#2-5").read().seconds
    3.0
    """

    path: Path
    side: int | None
    spans: tuple[Span, ...]
    track: int | None
    rate: int | None

    def __init__(
        self,
        path: Path | str,
        side: int | str | None = None,
        spans: tuple[Span, ...] = (),
        track: int | None = None,
        rate: int | None = None,
    ) -> None:
        try:
            side, spans = None if side is None else parse_side(side), merged(spans)
        except AudioError as error:
            raise AudioError(f"{path}: {error}") from None
        path = path if isinstance(path, Path) else Path(path)
        vars(self).update(path=path, side=side, spans=spans, track=track, rate=rate)

    @classmethod
    def parse(cls, text: str, folder: Path | str = "") -> "AudioFile":
        """Read `call.wav#right,12-40.5,1:05-1:30`, relative to `folder`. A file with that very name wins."""
        folder, (name, _, written) = Path(folder), text.rpartition("#")
        if not name or os.path.exists(folder / text):  # noqa: PTH110 (Path.exists raises on a long name)
            return cls(folder / text)
        try:
            selection = parse_selection(written)
        except AudioError as error:
            if os.path.isfile(folder / name):  # noqa: PTH113
                raise AudioError(f"{text}: {error}") from None
            return cls(folder / text)  # a missing file with # in its name
        return cls(folder / name, *selection)

    @property
    def selection(self) -> Selection:
        return Selection(self.side, self.spans, self.track, self.rate)

    @property
    def name(self) -> str:
        return f"{self.path}{self.selection}"

    def read(self) -> Audio:
        with _content(self.path, self.name) as content:
            return reading.read(content, self.selection, self.name, lambda other: f"{self.path}{other}")

    def fingerprint(self) -> str:
        with _content(self.path, self.name) as content:
            return _fingerprint(_file_sha256(content), self.selection)

    def describe(self) -> FileDescription:
        with _content(self.path, self.name) as content:
            return _description(content, self.track, _file_sha256(content))


@dataclass(frozen=True)
class AudioBytes:
    """A `Source` for the content of a file, read as `AudioFile` would. `select` is what would follow `#` in a path.

    >>> cv.AudioBytes(Path("ana-1.opus").read_bytes(), "2-5").read().seconds
    3.0
    """

    content: bytes = field(repr=False)
    select: str = ""
    name: str = "the recording in memory"

    @classmethod
    def from_file(cls, file: IO[bytes]) -> "AudioBytes":
        """All of an open file, which keeps its position. A pipe is read from where it stands."""
        name = given if isinstance(given := getattr(file, "name", None), str) else "the open file"
        try:
            if not isinstance(file.read(0), bytes):
                raise AudioError(f"{name} is open as text. Give a file that is open in mode 'rb'.")
            position = file.tell() if hasattr(file, "seekable") and file.seekable() else None
            if position is not None:
                file.seek(0)
            content = file.read()
            if position is not None:
                file.seek(position)
        except (OSError, ValueError, TypeError) as error:
            raise AudioError(f"Cannot read {name} ({error}). Give a file that is open in mode 'rb'.") from error
        return cls(content, name=name)

    def read(self) -> Audio:
        with _content(self.content, self.name) as content:
            return reading.read(
                content, self.selection, self.name, lambda other: f"AudioBytes(content, {str(other)[1:]!r})"
            )

    def fingerprint(self) -> str:
        return _fingerprint(hashlib.sha256(self.content).hexdigest(), self.selection)

    def describe(self) -> FileDescription:
        with _content(self.content, self.name) as content:
            return _description(content, self.selection.track, hashlib.sha256(self.content).hexdigest())

    @property
    def selection(self) -> Selection:
        selection = parse_selection(self.select) if self.select else Selection()
        return selection._replace(spans=merged(selection.spans))


@contextmanager
def _content(origin: Path | bytes, name: str) -> Iterator[Content]:
    """The content of a file or of bytes. A failure in the block becomes an `AudioError` about `name`."""
    try:
        yield Content.of(origin)
    except DecodingError as error:
        raise AudioError(f"Cannot read {name}: {error}") from error
    except OSError as error:
        raise AudioError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def _description(content: Content, track: int | None, sha256: str) -> FileDescription:
    with closing(open_decoder(content, track)) as decoder:
        header, seconds = decoder.header, reading.length(decoder)
    return FileDescription(header.format, header.codec, header.rate, header.channels, seconds, sha256)


def _fingerprint(sha256: str, selection: Selection) -> str:
    return hashlib.sha256(f"{sha256}{selection}".encode()).hexdigest()


@lru_cache(maxsize=1 << 14)
def _file_sha256(content: Content) -> str:
    """Cached for each version of a file, as each of its many segments asks for it."""
    with content.open() as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

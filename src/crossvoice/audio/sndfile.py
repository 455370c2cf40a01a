"""Decoding with libsndfile: WAV, FLAC, Ogg, SPHERE, AIFF and their like."""

import io
import os
import re
from collections.abc import Iterator

import numpy as np
import soundfile

from crossvoice.arrays import Floats
from crossvoice.audio import sphere
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import DecodingError, Header, check_missing, cut, is_substantial
from crossvoice.audio.mono import BLOCK_FRAMES

# libsndfile reads what there is of a truncated file, and tells of the rest only in its log.
_SHORT_DATA = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_WAV_DATA = re.compile(r"^data : (\d+)$", re.MULTILINE)
_CHUNK = re.compile(rb"\0?[ -~]{4}(?P<size>.{4})", re.DOTALL)
_MOST_CHUNKS = 1000
_TAG = re.compile(rb"ID3|TAG|APETAG|LIST", re.IGNORECASE)
_PLACEHOLDER_BYTES = 0x7F000000  # writers to a pipe cannot know the size, and put 2 or 4 GiB
_UNKNOWN_FRAMES = 2**62


class SndfileDecoder:
    """A `Decoder` for the formats that libsndfile reads in full."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._file = file = self._open()
        self.header = Header(file.format, file.subtype, file.samplerate, file.channels, file.frames)

    @classmethod
    def attempt(cls, content: Content) -> "SndfileDecoder | None":
        """A decoder, if libsndfile can be trusted with this file."""
        try:
            decoder = cls(content)
        except soundfile.LibsndfileError:
            return None
        # It stops at its own idea of the length, which for an MP3 may be a guess that is too short.
        if decoder.header.format == "MP3" or not 0 < decoder._file.frames < _UNKNOWN_FRAMES:
            decoder.close()
            return None
        return decoder

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        """The frames from `start` to `stop`. A truncated file is refused, and FFmpeg takes over at any damage."""
        self._check_complete()
        self._check_nothing_follows()
        stop = self._file.frames if stop is None else min(stop, self._file.frames)
        try:
            for block in self._between(start, stop):
                start += len(block)
                yield block
        except soundfile.LibsndfileError:
            from crossvoice.audio.ffmpeg import FfmpegDecoder

            # libsndfile gives up at the first damaged frame, and FFmpeg plays on.
            yield from FfmpegDecoder(self._content, like=self.header).blocks(start, stop)

    def count_frames(self, enough: int) -> int:
        """The exact number of frames."""
        return int(self._file.frames)

    def close(self) -> None:
        """Release the file."""
        self._file.close()
        self._raw.close()

    def _open(self) -> soundfile.SoundFile:
        self._raw = raw = self._content.open()
        try:
            # A descriptor is read faster. libsndfile closes it when it fails, whatever it is told.
            return soundfile.SoundFile(os.dup(raw.fileno()) if isinstance(raw, io.FileIO) else raw)
        except soundfile.LibsndfileError:
            raw.close()
            raise

    def _between(self, start: int, stop: int) -> Iterator[Floats]:
        if not self._file.seekable():  # GSM and G.72x
            self.close()
            self._file = self._open()
            yield from cut(self._next(stop), start, stop)
        elif start < stop:
            if start != self._file.tell():
                self._file.seek(start)
            yield from self._next(stop - start)

    def _next(self, frames: int) -> Iterator[Floats]:
        # For 16-bit PCM, NumPy's conversion to float is faster than libsndfile's.
        dtype = "int16" if self.header.codec == "PCM_16" else "float32"
        while frames > 0:
            block = self._file.read(asked := min(frames, BLOCK_FRAMES // self.header.channels), dtype, always_2d=True)
            frames -= len(block)
            yield block * np.float32(2**-15) if dtype == "int16" else block
            if len(block) < asked:  # to read on would repeat the end of a FLAC file that has lost its start
                check_missing(frames / self.header.rate, self._file.frames / self.header.rate)
                return

    def _check_complete(self) -> None:
        stated = frames = self._file.frames
        if (sizes := _SHORT_DATA.search(self._file.extra_info)) and int(sizes[1]) < _PLACEHOLDER_BYTES:
            stated = frames * int(sizes[1]) / max(1, int(sizes[2]))
        if self.header.format == "NIST":
            sphere.check_heeded(self._content, self.header.channels, whole_header=False)
            # Some writers count the samples of all channels.
            if (count := sphere.stated_frames(self._content)) != self.header.channels * frames:
                stated = count
        check_missing((stated - frames) / self.header.rate, stated / self.header.rate)

    def _check_nothing_follows(self) -> None:
        """A recorder that was interrupted leaves a WAV header that counts only the start of the sound."""
        if self.header.format not in ("WAV", "WAVEX") or not (data := _WAV_DATA.search(self._file.extra_info)):
            return
        content, counted, seconds = self._content, max(1, int(data[1])), self._file.frames / self.header.rate

        def could_matter(size: int) -> bool:
            return is_substantial(seconds * size / counted, seconds)

        if could_matter(content.size - counted) and (end := _end_of_chunks(content)) > counted:
            rest = content.part(end, content.size)
            filled = next(rest.find(rb"[^\0]"), rest.size)
            if could_matter(rest.size - filled) and not _TAG.match(rest.read(filled, 8)):
                raise DecodingError(
                    f"{rest.size:,} bytes follow the end that its header states. "
                    "If they are sound, convert it with `sox --ignore-length`."
                )


def _end_of_chunks(content: Content) -> int:
    """Where the whole chunks of a WAV file end, whatever size it states for them all."""
    end = len("RIFFsizeWAVE")
    for _ in range(_MOST_CHUNKS):
        chunk = _CHUNK.match(content.read(end, 9))
        if not chunk or (stop := end + chunk.end() + int.from_bytes(chunk["size"], "little")) > content.size:
            break
        end = stop
    return end

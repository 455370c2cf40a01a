"""Decoding with libsndfile: WAV, FLAC, Ogg, SPHERE, AIFF and their like."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from crossvoice.arrays import Floats
from crossvoice.audio import sphere
from crossvoice.audio.decoder import Header, cut, nameless, truncated
from crossvoice.audio.mono import BLOCK_FRAMES

# libsndfile reads what there is of a truncated file, and tells of the rest only in its log.
_SHORT_DATA = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_CUT_OGG_PAGE = re.compile(r"lacks an end-of-stream bit\.\nOgg ?: Junk after")
_PLACEHOLDER_BYTES = 0x7F000000  # writers to a pipe cannot know the size, and put 2 or 4 GiB
_UNKNOWN_FRAMES = 2**62


class SndfileDecoder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = file = self._open()
        self.header = Header(file.format, file.subtype, file.samplerate, file.channels, file.frames)

    @classmethod
    def attempt(cls, path: Path) -> "SndfileDecoder | None":
        """A decoder, if libsndfile can be trusted with this file."""
        try:
            decoder = cls(path)
        except soundfile.LibsndfileError:
            return None
        # It stops at its own idea of the length, which for an MP3 may be a guess that is too short.
        if decoder.header.format == "MP3" or not 0 < decoder._file.frames < _UNKNOWN_FRAMES:
            decoder.close()
            return None
        return decoder

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        self._check_complete()
        stop = self._file.frames if stop is None else min(stop, self._file.frames)
        try:
            if not self._file.seekable():  # GSM and G.72x
                self._file.close()
                self._file = self._open()
                yield from cut(self._next(stop), start, stop)
            elif start < stop:
                if start != self._file.tell():
                    self._file.seek(start)
                yield from self._next(stop - start)
        except soundfile.LibsndfileError as error:
            raise truncated(error.error_string.removeprefix("Error : ").rstrip(".")) from error

    def count_frames(self, enough: int) -> int:
        return int(self._file.frames)

    def close(self) -> None:
        self._file.close()

    def _open(self) -> soundfile.SoundFile:
        return soundfile.SoundFile(nameless(self._path))

    def _next(self, frames: int) -> Iterator[Floats]:
        # For 16-bit PCM, NumPy's conversion to float is faster than libsndfile's.
        dtype = "int16" if self.header.codec == "PCM_16" else "float32"
        while frames > 0:
            block = self._file.read(min(frames, BLOCK_FRAMES // self.header.channels), dtype, always_2d=True)
            if len(block) == 0:
                raise truncated(f"the last {frames / self.header.rate:.1f} s are missing")
            frames -= len(block)
            yield block * np.float32(2**-15) if dtype == "int16" else block

    def _check_complete(self) -> None:
        log = self._file.extra_info
        if (sizes := _SHORT_DATA.search(log)) and int(sizes[2]) + 1 < int(sizes[1]) < _PLACEHOLDER_BYTES:
            raise truncated(f"its header promises {sizes[1]} bytes and there are {sizes[2]}")
        if _CUT_OGG_PAGE.search(log):
            raise truncated("it stops in the middle of an Ogg page")
        if self.header.format == "NIST":
            sphere.check_heeded(self._path, self.header.channels, whole_header=False)
            stated, frames = sphere.stated_frames(self._path), self._file.frames
            # Some writers count the samples of all channels.
            if stated > frames and stated != self.header.channels * frames:
                raise truncated(f"its header promises {stated} samples and there are {frames}")

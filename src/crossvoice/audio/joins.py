"""Files that were joined end to end, as by `cat`. A decoder stops after the first, or takes a header for sound."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace

from crossvoice.arrays import Floats
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import Decoder, Header, NoSamplesError, cut

# How a file begins, and how many bytes come before that.
_SIGNATURES = {
    rb"RIFF....WAVE": 0,
    rb"RF64....WAVE": 0,
    rb"riff\.\x91\xcf\x11": 0,  # W64
    rb"\.snd\0\0.{6}\0\0\0": 0,  # AU
    rb"NIST_1A\n": 0,
    rb"FORM....AIF[FC]": 0,
    rb'fLaC[\0\x80]\0\0"': 0,
    rb"caff\0\x01\0\0desc": 0,
    rb"0&\xb2u\x8ef\xcf\x11": 0,  # WMA
    rb"#!AMR(?:-WB)?\n": 0,
    rb"\x1aE\xdf\xa3.{1,8}B\x86": 0,  # WebM
    rb"ftyp(?<=\0\0\0.ftyp)": 4,  # M4A
}
_MOST_FLAC_BLOCKS = 100  # of metadata


def later_starts(content: Content) -> list[int]:
    """The offsets at which further files of the same format are joined on."""
    head = content.read(0, 32)
    if not (head.startswith(b"RIFF") and 8 + int.from_bytes(head[4:8], "little") == content.size):
        for signature, lead in _SIGNATURES.items():
            if re.compile(signature, re.DOTALL).match(head, lead):
                starts = [start - lead for start in content.find(signature)][1:]
                return starts or (_flac_restarts(content) if head.startswith(b"fLaC") else [])
    return []


def _flac_restarts(content: Content) -> list[int]:
    """Where the frames count from 0 again. `ffmpeg -c copy` joins FLAC files under the length of the first."""
    at = 4
    for _ in range(_MOST_FLAC_BLOCKS):
        block = content.read(at, 4)
        at += 4 + int.from_bytes(block[1:])
        if block >= b"\x80":  # the last before the frames
            first = content.read(at, 6)
            return [*content.find(re.escape(first))][1:] if re.match(rb"\xff[\xf8\xf9]..\0", first, re.DOTALL) else []
    return []


class JoinedDecoder:
    """A `Decoder` that reads the parts in turn, each at the rate and with the channels of the first."""

    def __init__(self, parts: list[Content], open_part: Callable[[Content, Header | None], Decoder]) -> None:
        self._parts, self._open_part = parts, open_part
        with closing(self._decoders(None)) as decoders:
            if (first := next(decoders, None)) is None:
                raise NoSamplesError
        self.header = replace(first.header, frames=None)

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        """The frames from `start` to `stop`, counted over all parts."""
        return cut((block for decoder in self._decoders(self.header) for block in decoder.blocks(0, None)), start, stop)

    def count_frames(self, enough: int) -> int:
        """About how many frames all parts hold."""
        return sum(decoder.count_frames(enough) for decoder in self._decoders(self.header))

    def close(self) -> None:
        """Nothing stays open between reads."""

    def _decoders(self, like: Header | None) -> Generator[Decoder, None, None]:
        for part in self._parts:
            with suppress(NoSamplesError), closing(self._open_part(part, like)) as decoder:
                yield decoder

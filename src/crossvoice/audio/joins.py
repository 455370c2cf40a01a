"""Files that were joined end to end, as by `cat`. A decoder stops after the first, or takes a header for sound."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise

from crossvoice.arrays import Floats
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import Decoder, Header, NoSamplesError, cut

# How a file begins, and how many bytes come before that.
_SIGNATURES = {
    rb"RIFF....WAVE": 0,
    rb"FORM....AIF[FC]": 0,
    rb'fLaC[\0\x80]\0\0"': 0,
    rb"caff\0\x01\0\0desc": 0,
    rb"0&\xb2u\x8ef\xcf\x11": 0,  # WMA
    rb"#!AMR(?:-WB)?\n": 0,
    rb"\x1aE\xdf\xa3.{1,8}B\x86": 0,  # WebM
    rb"ftyp(?<=\0\0\0.ftyp)": 4,  # M4A
}


def split(content: Content) -> list[tuple[int, int]]:
    """Where each of the files starts and stops, if they begin with a signature."""
    head = content.read(0, 32)
    if not (head.startswith(b"RIFF") and 8 + int.from_bytes(head[4:8], "little") == content.size):
        for signature, lead in _SIGNATURES.items():
            if re.compile(signature, re.DOTALL).match(head, lead):
                return list(pairwise([*(start - lead for start in content.find(signature)), content.size]))
    return []


class JoinedDecoder:
    """Plays the parts in turn, each at the rate and with the channels of the first."""

    def __init__(self, parts: list[Content], open_part: Callable[[Content, Header | None], Decoder]) -> None:
        self._parts, self._open_part = parts, open_part
        with closing(self._decoders(None)) as decoders:
            if (first := next(decoders, None)) is None:
                raise NoSamplesError
        self.header = replace(first.header, frames=None)

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        return cut((block for each in self._decoders(self.header) for block in each.blocks(0, None)), start, stop)

    def count_frames(self, enough: int) -> int:
        return sum(each.count_frames(enough) for each in self._decoders(self.header))

    def close(self) -> None:
        """Nothing stays open between reads."""

    def _decoders(self, like: Header | None) -> Generator[Decoder, None, None]:
        for part in self._parts:
            with suppress(NoSamplesError), closing(self._open_part(part, like)) as decoder:
                yield decoder

"""The pages of an Ogg file, which show what libsndfile passes over: holes in time, and all but the first stream."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from crossvoice.audio.content import Content
from crossvoice.audio.decoder import MISSING_SHARE, truncated

_HEADER = struct.Struct("<5xBq4xI4xB")
_FIRST, _LAST = 2, 4
# RFC 6716, section 3.1: the samples in a frame at 48 kHz, by the top five bits of a packet.
_OPUS_FRAMES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


class _Page(NamedTuple):
    start: int  # in bytes
    stop: int
    flags: int
    number: int
    granule: int  # the time at the end of its last whole packet, in samples
    opus_samples: int  # in all packets so far, if they are Opus


def scan(content: Content) -> tuple[list[int], bool]:
    """The offsets at which further files are joined on, and whether it is one stream without holes."""
    pages = list(_pages(content))
    if not pages or (pages[-1].stop != content.size and not pages[-1].flags & _LAST):
        raise truncated("it stops in the middle of an Ogg page")
    readable = sum(page.stop - page.start for page in pages if page.stop <= content.size)
    if (lost := 1 - readable / pages[-1].stop) > MISSING_SHARE:
        raise truncated(f"{lost:.0%} of its Ogg pages are lost")
    joins = [page.start for before, page in pairwise(pages) if page.flags & ~before.flags & _FIRST]
    plain = all(page.number == before.number + 1 and not before.flags & _LAST for before, page in pairwise(pages))
    if b"OpusHead" in content.read(0, 64):
        leads = [page.granule - page.opus_samples for page in pages if page.granule > 0]
        # The last page may end early, to drop the encoder's padding.
        plain &= len(set(leads[:-1])) <= 1 and leads[-1:] <= leads[:1]
    return joins, plain


def _pages(content: Content) -> Iterator[_Page]:
    stop = samples = 0
    packet = b""  # its first two bytes
    with content.open() as file:
        for start in content.find(rb"OggS\0(?=.{22})"):
            if start < stop:
                continue
            file.seek(start)
            flags, granule, number, count = _HEADER.unpack(file.read(_HEADER.size))
            lacing = file.read(count)
            body, at = file.read(sum(lacing)), 0
            for size in lacing:
                packet, at = packet or body[at : at + min(size, 2)], at + size
                if size < 255 and packet:
                    samples += _OPUS_FRAMES[packet[0] >> 3] * (1, 2, 2, packet[-1] & 63)[packet[0] & 3]
                    packet = b""
            stop = start + _HEADER.size + count + at
            yield _Page(start, stop, flags, number, granule, samples)

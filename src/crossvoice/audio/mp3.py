"""The tags and headers of MP3, for what FFmpeg overlooks: joined files, and whether a length is stated."""

import re

from crossvoice.audio.content import Content

FRAME = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]")
_LENGTH = re.compile(rb"\0{4}(?:Xing|Info)\0{3}[\x03\x07\x0b\x0f].{4}(?P<bytes>.{4})", re.DOTALL)
_ID3 = rb"ID3[\x02-\x04]\0[\0\x10\x40\x80][\0-\x7f]{4}(?!PRIV)"  # a live stream's PRIV tags interrupt nothing
_LEAST_BYTES = 256  # more than the padding and small tags that are left between two ID3 tags


def is_mp3(content: Content) -> bool:
    """Whether the content begins with an ID3 tag or an MP3 frame."""
    head = content.read(0, 3)
    return head == b"ID3" or bool(FRAME.match(head))


def states_length(content: Content) -> bool:
    """Whether there is a length that FFmpeg believes. It does not if the file is a sixteenth longer than stated."""
    match = _LENGTH.search(content.read(0, 1 << 16))
    return bool(match and content.size - match.start() < int.from_bytes(match["bytes"]) * 17 / 16)


def between_tags(content: Content) -> list[tuple[int, int]]:
    """Where each run of frames starts and stops, or nothing if there is more than frames and tags."""
    tags = list(content.find(_ID3))
    starts = [0, *(tag + _tag_size(content.read(tag, 10)) for tag in tags)]
    runs = [(a, b) for a, b in zip(starts, [*tags, content.size], strict=True) if b - a > _LEAST_BYTES]
    return runs if all(FRAME.match(content.read(start, 2)) for start, _ in runs) else []


def _tag_size(header: bytes) -> int:
    return len(header) + sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:])))

"""The header of NIST SPHERE, for the fields that the decoding libraries overlook."""

import re

from crossvoice.audio.content import Content
from crossvoice.audio.decoder import DecodingError

_START = re.compile(rb"NIST_1A\n *(\d{1,7})\n")
_FIELD = re.compile(rb"^(\w+) -\w+ +(\S+)", re.MULTILINE)
_HEEDED_BYTES = 1024  # libsndfile looks no further, though a header may be longer
_ASSUMED = {b"sample_coding": b"pcm", b"sample_byte_format": b"01"}


def stated_frames(content: Content) -> int:
    """The header's `sample_count`, or 0."""
    count = _fields(_header(content)).get(b"sample_count", b"")
    return int(count[:18]) if count.isdigit() else 0


def check_heeded(content: Content, channels: int, *, whole_header: bool) -> None:
    """Refuse a file that the decoder would turn into noise because it overlooks a field of the header."""
    header = _header(content)
    fields = _fields(header)
    if channels > 1 and fields.get(b"channels_interleaved") == b"FALSE":
        raise DecodingError("its SPHERE channels are not interleaved. Convert it to WAV with NIST's tools.")
    heeded = fields if whole_header else _fields(header[:_HEEDED_BYTES])
    for name, assumed in _ASSUMED.items():
        if name not in heeded and (value := fields.get(name, assumed)) not in (assumed, b"1"):
            raise DecodingError(
                f"its long SPHERE header gives {name.decode()} {value.decode(errors='replace')} too late to be read. "
                "Convert it to WAV with sph2pipe."
            )


def _header(content: Content) -> bytes:
    size = int(match[1]) if (match := _START.match(content.read(0, _HEEDED_BYTES))) else 0
    return content.read(0, max(size, _HEEDED_BYTES)).partition(b"end_head")[0]


def _fields(header: bytes) -> dict[bytes, bytes]:
    return dict(_FIELD.findall(header))

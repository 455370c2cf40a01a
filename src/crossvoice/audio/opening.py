"""Which decoder reads a file: libsndfile, which is the faster, where it reads all of it, and otherwise FFmpeg."""

from functools import lru_cache
from itertools import pairwise

from crossvoice.audio import joins, mp3, ogg
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import Decoder, DecodingError, Header
from crossvoice.audio.sndfile import SndfileDecoder


def open_decoder(content: Content, track: int | None = None, like: Header | None = None) -> Decoder:
    """A decoder for one sound track. With `like`, it converts to that header's rate and channels."""
    if content.size == 0:
        raise DecodingError("the file is empty. Copy or export it again.")
    parts, plain = _cached_scan(content) if content.is_file else _scan(content)
    if len(parts) > 1:
        return joins.JoinedDecoder(parts, lambda part, first: open_decoder(part, track, first))
    if plain and track in (None, 1) and (decoder := SndfileDecoder.attempt(content)):
        if like is None or (like.rate, like.channels) == (decoder.header.rate, decoder.header.channels):
            return decoder
        decoder.close()
    from crossvoice.audio.ffmpeg import FfmpegDecoder

    return FfmpegDecoder(content, track, like)


def _scan(content: Content) -> tuple[list[Content], bool]:
    """The files that were joined to make it, and whether libsndfile may try it."""
    if mp3.is_mp3(content):
        return [content.part(*run) for run in mp3.between_tags(content)], False
    starts, plain = ogg.scan(content) if content.read(0, 4) == b"OggS" else (joins.later_starts(content), True)
    return [content.part(*part) for part in pairwise([0, *starts, content.size])], plain


_cached_scan = lru_cache(maxsize=256)(_scan)  # the many segments of a file all ask

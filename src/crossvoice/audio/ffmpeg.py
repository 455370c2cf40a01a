"""Decoding with FFmpeg, through PyAV: MP3, M4A, AMR, shorten, and the sound of a video."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import av
from av.container import InputContainer

from crossvoice.arrays import Floats
from crossvoice.audio import mp3, playback, sphere
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import DecodingError, Header, NoSamplesError, check_missing, cut, truncated

# No playlist, concat script or other format that names further files or URLs.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,w64,wav,wv"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# Before version 19, PyAV fails on a tag that is not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_SEEKS_EXACTLY = ("MOV", "MP3", "FLAC", "WAV")
_INDEXED = ("MOV", "MP3")  # their stated length is a count of packets already
_WARM_UP_SECONDS = 1  # a lossy decoder needs some sound before the first sample that is kept


class FfmpegDecoder:
    """A `Decoder` for one sound track, at the rate and with the channels of its first frame, or else of `like`."""

    def __init__(self, content: Content, track: int | None = None, like: Header | None = None) -> None:
        self._content, self._track = content, track
        with self._opened() as (container, stream):
            # The first frame knows better than the container: HE-AAC doubles its stated rate.
            first = next(playback.decoded(container, stream, []), None)
            if first is None:
                raise NoSamplesError
            # A track that starts after the picture or another track starts with a hole.
            time, opening = first.time or 0.0, (container.start_time or 0) / av.time_base
            self._origin = opening if len(container.streams) > 1 and time - opening > playback.JITTER_SECONDS else time
            name, codec = container.format.name.split(",")[0], stream.codec_context.codec.canonical_name
            rate, channels = (like.rate, like.channels) if like else (first.sample_rate, first.layout.nb_channels)
            seconds = self._stated_seconds(name, container, stream)
            frames = round(seconds * rate) if seconds > 0 else None
            self.header = Header(name.upper(), codec.upper(), rate, channels, frames, _tracks(container))
        if name == "nistsphere":
            sphere.check_heeded(content, first.layout.nb_channels, whole_header=True)

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        """The frames from `start` to `stop`, with silence for any holes in the timestamps."""
        rate = self.header.rate
        with self._opened() as (container, stream):
            skipped = start / rate - _WARM_UP_SECONDS
            if seeks := skipped > 0 and self.header.format in _SEEKS_EXACTLY:
                container.seek(round((self._origin + skipped) * av.time_base))
            lost: list[float] = []
            frames = playback.decoded(container, stream, lost)
            if (first := next(frames, None)) is None:
                return
            position = min(start, round(((first.time or 0.0) - self._origin) * rate)) if seeks else 0
            played = playback.with_holes_filled(chain([first], frames), self._origin + position / rate)
            blocks = self._checked(playback.converted(played, self.header), position, lost)
            yield from cut(blocks, start - position, None if stop is None else stop - position)

    def count_frames(self, enough: int) -> int:
        """The number of frames, from the header or else from the durations of the packets."""
        stated, counted = self.header.frames or 0, 0
        if stated > enough or (stated and self.header.format in _INDEXED):
            return stated
        with self._opened() as (container, stream):
            frames_per_tick = float(stream.time_base or 0) * self.header.rate
            for packet in playback.packets(container, stream):
                counted += packet.duration or 0
                if counted * frames_per_tick > enough:
                    break
        return max(stated, math.ceil(counted * frames_per_tick))

    def close(self) -> None:
        """Nothing stays open between reads."""

    def _checked(self, blocks: Iterator[Floats], position: int, lost: list[float]) -> Iterator[Floats]:
        for block in blocks:
            position += len(block)
            yield block
        seconds, stated = position / self.header.rate, (self.header.frames or 0) / self.header.rate
        check_missing(max(stated - seconds, sum(lost)), max(stated, seconds))

    def _stated_seconds(self, name: str, container: InputContainer, stream: av.AudioStream) -> float:
        """The duration that the file itself states, or 0 if FFmpeg would only estimate it from the bit rate."""
        if name == "matroska" and len(container.streams) == 1 and container.duration:
            return container.duration / av.time_base - self._origin
        if not (name in ("mov", "flac", "nistsphere") or (name == "mp3" and mp3.states_length(self._content))):
            return 0
        seconds = float((stream.duration or 0) * (stream.time_base or 0))
        # For a fragment of a longer MP4, it is the time of the end.
        return seconds - max(0, self._origin) if name == "mov" else seconds

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.AudioStream]]:
        with ExitStack() as stack:
            file = stack.enter_context(self._content.open())
            try:
                container = av.open(file, "r", container_options=_OPTIONS, **_ANY_TAGS)
            except (av.FFmpegError, OSError) as error:
                raise DecodingError(
                    "it is not audio in a known format, or it is truncated. "
                    "Give WAV, FLAC, MP3, Ogg, Opus, M4A, AMR or SPHERE."
                ) from error
            stack.enter_context(container)
            streams, track = container.streams.audio, self._track or min(_tracks(container), default=1)
            if not streams:
                raise DecodingError("it has no sound track. Give a recording of speech.")
            if track > len(streams):
                raise DecodingError(f"its number of sound tracks is {len(streams)}. Choose one that it has.")
            if streams[track - 1].codec_context is None:
                shorten = b"embedded-shorten" in self._content.read(0, 1 << 16)
                codec, tool = ("this kind of shorten", "sph2pipe") if shorten else ("its codec", "its recorder")
                raise DecodingError(f"there is no decoder for {codec}. Convert it to WAV with {tool}.")
            try:
                yield container, streams[track - 1]
            except av.FFmpegError as error:
                raise truncated(str(error.strerror).lower()) from error


def _tracks(container: InputContainer) -> tuple[int, ...]:
    return tuple(number for number, stream in enumerate(container.streams.audio, 1) if stream.codec_context)

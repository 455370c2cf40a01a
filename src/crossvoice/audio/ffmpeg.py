"""Decoding with FFmpeg, through PyAV, as a player would: MP3, M4A, AMR, shorten, and the sound of a video."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crossvoice.arrays import Floats
from crossvoice.audio import sphere
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import DecodingError, Header, NoSamplesError, check_missing, check_rate, cut, truncated

# No playlist, concat script or other format that names further files or URLs.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,w64,wav,wv"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# Before version 19, PyAV fails on a tag that is not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_SEEKS_EXACTLY = ("MOV", "MP3", "FLAC", "WAV")
_INDEXED = ("MOV", "MP3")  # their stated length is a count of packets already
_MP3_LENGTH = re.compile(rb"\0{4}(?:Xing|Info)\0{3}[\3\7\x0b\x0f].{4}(?P<bytes>.{4})", re.DOTALL)
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_WARM_UP_SECONDS = 1  # a lossy decoder needs some sound before the first sample that is kept
_BLOCK_FRAMES = 1 << 16
_JITTER_SECONDS = 0.1  # timestamps that are off by less mark no hole
_MAX_HOLE_SECONDS = 3600
_AMR_RATES = {"amr_nb": 8000, "amr_wb": 16000}
_AMR_PAUSE_BYTES = 6  # a frame this small only says that nobody speaks


class FfmpegDecoder:
    """One sound track, at the rate and with the channels of its first frame, or else of `like`."""

    def __init__(self, content: Content, track: int | None = None, like: Header | None = None) -> None:
        self._content, self._track = content, track
        with self._opened() as (container, stream):
            # The first frame knows better than the container: HE-AAC doubles its stated rate.
            first = next(_frames(container, stream, []), None)
            if first is None:
                raise NoSamplesError
            # A track that starts after the picture or another track starts with a hole.
            time, opening = first.time or 0.0, (container.start_time or 0) / av.time_base
            self._origin = opening if len(container.streams) > 1 and time - opening > _JITTER_SECONDS else time
            name, codec = container.format.name.split(",")[0], stream.codec_context.codec.canonical_name
            rate, channels = (like.rate, like.channels) if like else (first.sample_rate, first.layout.nb_channels)
            seconds = self._stated_seconds(name, container, stream)
            frames = round(seconds * rate) if seconds else None
            self.header = Header(name.upper(), codec.upper(), rate, channels, frames, _tracks(container))
        if name == "nistsphere":
            sphere.check_heeded(content, first.layout.nb_channels, whole_header=True)

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        rate = self.header.rate
        with self._opened() as (container, stream):
            skipped = start / rate - _WARM_UP_SECONDS
            if seeks := skipped > 0 and self.header.format in _SEEKS_EXACTLY:
                container.seek(round((self._origin + skipped) * av.time_base))
            lost: list[float] = []
            frames = _frames(container, stream, lost)
            if (first := next(frames, None)) is None:
                return
            position = min(start, round(((first.time or 0.0) - self._origin) * rate)) if seeks else 0
            played = _with_holes_filled(chain([first], frames), self._origin + position / rate)
            blocks = self._checked(self._converted(played), position, lost)
            yield from cut(blocks, start - position, None if stop is None else stop - position)

    def count_frames(self, enough: int) -> int:
        stated, counted = self.header.frames or 0, 0
        if stated > enough or (stated and self.header.format in _INDEXED):
            return stated
        with self._opened() as (container, stream):
            frames_per_tick = float(stream.time_base or 0) * self.header.rate
            for packet in container.demux(stream):
                counted += packet.duration or 0
                if counted * frames_per_tick > enough:
                    break
        return max(stated, math.ceil(counted * frames_per_tick))

    def close(self) -> None:
        """Nothing stays open between reads."""

    def _converted(self, frames: Iterator[av.AudioFrame]) -> Iterator[Floats]:
        for (_, rate, channels), run in groupby(frames, _shape):
            check_rate(rate)
            layout = None if channels == self.header.channels else f"{self.header.channels}c"
            converter = av.AudioResampler("flt", layout, self.header.rate, frame_size=_BLOCK_FRAMES)
            for frame in chain(run, [None]):
                for block in converter.resample(frame):
                    yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)

    def _checked(self, blocks: Iterator[Floats], position: int, lost: list[float]) -> Iterator[Floats]:
        for block in blocks:
            position += len(block)
            yield block
        seconds, stated = position / self.header.rate, (self.header.frames or 0) / self.header.rate
        check_missing(max(stated - seconds, sum(lost)), max(stated, seconds))

    def _stated_seconds(self, name: str, container: InputContainer, stream: av.AudioStream) -> float | None:
        """FFmpeg's duration where it is the file's own word, and no estimate from the bit rate."""
        if name == "matroska" and len(container.streams) == 1 and container.duration:
            return container.duration / av.time_base - self._origin
        if not (name in ("mov", "flac", "nistsphere") or (name == "mp3" and self._states_mp3_length())):
            return None
        return float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None

    def _states_mp3_length(self) -> bool:
        """FFmpeg believes the header unless the file is a sixteenth longer than that says."""
        match = _MP3_LENGTH.search(self._content.read(0, 1 << 16))
        return bool(match and self._content.size - match.start() < int.from_bytes(match["bytes"]) * 17 / 16)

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


def _frames(container: InputContainer, stream: av.AudioStream, lost: list[float]) -> Iterator[av.AudioFrame]:
    """The decoded frames. The seconds of each packet that cannot be decoded are added to `lost`."""
    codec = stream.codec_context.codec.canonical_name
    amr_rate = _AMR_RATES.get(codec)
    for packet in container.demux(stream):
        if amr_rate and 0 < packet.size <= _AMR_PAUSE_BYTES:  # FFmpeg cannot decode these
            pause = _silence(amr_rate // 50, amr_rate, 1)
            pause.pts, pause.time_base = packet.pts, packet.time_base
            yield pause
            continue
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            try:
                # Stray bytes between the frames of an MP3 come in one packet with the next frame.
                if codec != "mp3" or not (frame := _MP3_FRAME.search(data := bytes(packet), 1)):
                    raise
                yield from stream.decode(av.Packet(data[frame.start() :]))
            except av.FFmpegError:
                lost.append(float((packet.duration or 0) * (stream.time_base or 0)))


def _with_holes_filled(frames: Iterator[av.AudioFrame], clock: float) -> Iterator[av.AudioFrame]:
    """Each frame at the time of its stamp. A recorder writes no packets while it is muted, and a player waits."""
    for frame in frames:
        rate, time = frame.sample_rate, frame.time
        if time is not None and (hole := time - clock) > _JITTER_SECONDS:
            if hole > _MAX_HOLE_SECONDS:
                raise truncated(f"its timestamps jump by {hole:,.0f} s, and the limit is {_MAX_HOLE_SECONDS:,} s")
            for left in range(round(hole * rate), 0, -_BLOCK_FRAMES):
                yield _silence(min(left, _BLOCK_FRAMES), rate, frame.layout.nb_channels)
            clock = time
        clock += frame.samples / rate
        yield frame


def _silence(samples: int, rate: int, channels: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, samples * channels), np.float32), "flt", f"{channels} channels")
    frame.sample_rate = rate
    return frame


def _shape(frame: av.AudioFrame) -> tuple[str, int, int]:
    return frame.format.name, frame.sample_rate, frame.layout.nb_channels

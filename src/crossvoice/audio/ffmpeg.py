"""Decoding with FFmpeg, through PyAV: MP3, M4A, AMR, shorten, and the sound of a video."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crossvoice.arrays import Floats
from crossvoice.audio import sphere
from crossvoice.audio.decoder import DecodingError, Header, cut, nameless, truncated

# No playlist, concat script or other format that names further files or URLs.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,w64,wav,wv"
)
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
# Before version 19, PyAV fails on a tag that is not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_SEEKS_EXACTLY = ("mov", "mp3", "flac", "wav")
_INDEXED = ("MOV", "MP3")  # their stated length is a count of packets already
_MP3_LENGTH = re.compile(rb"\0{4}(Xing|Info)")
_WARM_UP_SECONDS = 1  # a lossy decoder needs some sound before the first sample that is kept
_BLOCK_FRAMES = 1 << 16
_MISSING_SECONDS = 0.3  # codec delay and padding make a stated length this inexact
_AMR_RATES = {"amr_nb": 8000, "amr_wb": 16000}
_AMR_PAUSE_BYTES = 6  # a frame this small only says that nobody speaks


class FfmpegDecoder:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as (container, stream):
            # The first frame knows better than the container: HE-AAC doubles its stated rate.
            first = next(_frames(container, stream), None)
            if first is None:
                raise DecodingError("it holds no samples. Give a recording with a few seconds of speech.")
            self._origin = first.time or 0.0
            name, rate = container.format.name.split(",")[0], first.sample_rate
            seconds = self._stated_seconds(name, container, stream)
            frames = round(seconds * rate) if seconds else None
            codec = stream.codec_context.codec.canonical_name
            self.header = Header(name.upper(), codec.upper(), rate, first.layout.nb_channels, frames)
        if name == "nistsphere":
            sphere.check_heeded(path, self.header.channels, whole_header=True)

    def blocks(self, start: int, stop: int | None) -> Iterator[Floats]:
        rate = self.header.rate
        with self._opened() as (container, stream):
            skipped = start / rate - _WARM_UP_SECONDS
            seeks = skipped > 0 and self.header.format.lower() in _SEEKS_EXACTLY
            if seeks:
                container.seek(round((self._origin + skipped) * av.time_base))
            frames = _frames(container, stream)
            if (first := next(frames, None)) is None:
                return
            position = round(((first.time or 0.0) - self._origin) * rate) if seeks else 0
            blocks = self._converted(chain([first], frames), position)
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

    def _converted(self, frames: Iterator[av.AudioFrame], position: int) -> Iterator[Floats]:
        converter = av.AudioResampler("flt", frame_size=_BLOCK_FRAMES)
        for frame in chain(frames, [None]):
            if frame and (frame.sample_rate, frame.layout.nb_channels) != (self.header.rate, self.header.channels):
                raise DecodingError("its rate or channel count changes part-way. Convert it to WAV or FLAC.")
            for block in converter.resample(frame):
                position += block.samples
                yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)
        missing = ((self.header.frames or 0) - position) / self.header.rate
        if missing > _MISSING_SECONDS:
            raise truncated(f"the last {missing:.1f} s are missing")

    def _stated_seconds(self, name: str, container: InputContainer, stream: av.AudioStream) -> float | None:
        """FFmpeg's duration where it is the file's own word, and no estimate from the bit rate."""
        if name == "matroska" and len(container.streams) == 1 and container.duration:
            return container.duration / av.time_base - self._origin
        stated = name in ("mov", "flac", "nistsphere") or (name == "mp3" and _MP3_LENGTH.search(self._start()))
        return float(stream.duration * stream.time_base) if stated and stream.duration and stream.time_base else None

    def _start(self) -> bytes:
        with self._path.open("rb") as file:
            return file.read(1 << 16)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.AudioStream]]:
        with ExitStack() as stack:
            file = stack.enter_context(os.fdopen(nameless(self._path), "rb"))
            try:
                container = av.open(file, "r", container_options=_OPTIONS, **_ANY_TAGS)
            except (av.FFmpegError, OSError) as error:
                raise DecodingError(
                    "it is not audio in a known format, or it is truncated. "
                    "Give WAV, FLAC, MP3, Ogg, Opus, M4A, AMR or SPHERE."
                ) from error
            stack.enter_context(container)
            if not container.streams.audio:
                raise DecodingError("it has no sound track. Give a recording of speech.")
            stream = container.streams.audio[0]
            if stream.codec_context is None:
                shorten = b"embedded-shorten" in self._start()
                codec, tool = ("this kind of shorten", "sph2pipe") if shorten else ("its codec", "its recorder")
                raise DecodingError(f"there is no decoder for {codec}. Convert it to WAV with {tool}.")
            try:
                yield container, stream
            except av.FFmpegError as error:
                raise truncated(str(error.strerror).lower()) from error


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """The decoded frames. FFmpeg cannot decode the pauses of AMR, so each becomes 20 ms of silence."""
    amr_rate = _AMR_RATES.get(stream.codec_context.codec.canonical_name)
    for packet in container.demux(stream):
        if amr_rate and 0 < packet.size <= _AMR_PAUSE_BYTES:
            pause = av.AudioFrame.from_ndarray(np.zeros((1, amr_rate // 50), np.float32), "fltp", "mono")
            pause.sample_rate, pause.pts, pause.time_base = amr_rate, packet.pts, packet.time_base
            yield pause
        else:
            yield from stream.decode(packet)

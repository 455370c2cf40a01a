"""From FFmpeg's packets to the sound that a player makes of them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crossvoice.arrays import Floats
from crossvoice.audio import mp3
from crossvoice.audio.decoder import DecodingError, Header, check_rate, truncated

_BLOCK_FRAMES = 1 << 16
JITTER_SECONDS = 0.1  # timestamps that are off by less mark no hole
_MAX_HOLE_SECONDS = 3600  # in all, so that a few bytes cannot fill the memory with silence
_HOLE_PER_SOUND = 10  # each second of sound allows this much more
_MAX_MALFORMED_PACKETS = 1000
_MAX_MIXED_CHANNELS = 8
_AMR_RATES = {"amr_nb": 8000, "amr_wb": 16000}
_AMR_PAUSE_BYTES = 6  # a frame this small only says that nobody speaks


def packets(container: InputContainer, stream: av.AudioStream) -> Iterator["av.Packet[Any]"]:
    """A stream's packets, skipping malformed ones such as the empty one that ends a Telegram voice note."""
    for _ in range(_MAX_MALFORMED_PACKETS):
        with suppress(av.InvalidDataError):
            yield from container.demux(stream)
            return
    raise truncated("many of its packets are malformed")


def decoded(container: InputContainer, stream: av.AudioStream, lost: list[float]) -> Iterator[av.AudioFrame]:
    """The decoded frames. The seconds of each packet that cannot be decoded are added to `lost`."""
    codec = stream.codec_context.codec.canonical_name
    amr_rate = _AMR_RATES.get(codec)
    for packet in packets(container, stream):
        if amr_rate and 0 < packet.size <= _AMR_PAUSE_BYTES:  # FFmpeg cannot decode these
            pause = _silence(amr_rate // 50, amr_rate, av.AudioLayout("mono"))
            pause.pts, pause.time_base = packet.pts, packet.time_base
            yield pause
            continue
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            try:
                # Stray bytes between the frames of an MP3 come in one packet with the next frame.
                if codec != "mp3" or not (frame := mp3.FRAME.search(data := bytes(packet), 1)):
                    raise
                yield from stream.decode(av.Packet(data[frame.start() :]))
            except av.FFmpegError:
                lost.append(float((packet.duration or 0) * (stream.time_base or 0)))


def with_holes_filled(frames: Iterator[av.AudioFrame], clock: float) -> Iterator[av.AudioFrame]:
    """The frames, with silence for gaps in their timestamps from `clock` seconds on, as a muted recorder leaves."""
    allowed = float(_MAX_HOLE_SECONDS)
    for frame in frames:
        rate, time = frame.sample_rate, frame.time
        if time is not None and (hole := time - clock) > JITTER_SECONDS:
            if (allowed := allowed - hole) < 0:
                raise truncated(f"its timestamps jump by {hole:,.0f} s, past the limit for holes")
            for left in range(round(hole * rate), 0, -_BLOCK_FRAMES):
                yield _silence(min(left, _BLOCK_FRAMES), rate, frame.layout)
            clock = time
        seconds = frame.samples / rate
        clock, allowed = clock + seconds, allowed + _HOLE_PER_SOUND * seconds
        yield frame


def converted(frames: Iterator[av.AudioFrame], to: Header) -> Iterator[Floats]:
    """Float32 blocks [n, channels]. The rate and channels of the frames may change on the way."""
    for (rate, channels, *_), run in groupby(frames, _shape):
        check_rate(rate)
        layout = None if channels == to.channels else f"{to.channels}c"
        if layout and to.channels > _MAX_MIXED_CHANNELS:
            raise DecodingError("its channel count changes part-way. Convert it to WAV or FLAC.")
        converter = av.AudioResampler("flt", layout, to.rate)
        for frame in chain(_gathered(run), [None]):
            for block in converter.resample(frame):
                yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)


def _gathered(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Frames of one shape in long blocks, which convert faster."""
    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        waiting.write(frame)
        if waiting.samples >= _BLOCK_FRAMES and (block := waiting.read()):
            yield block
    if block := waiting.read():
        yield block


def _silence(samples: int, rate: int, layout: av.AudioLayout) -> av.AudioFrame:
    kind = "fltp" if layout.nb_channels == 1 else "flt"  # as AMR decodes, so that its pauses need no new converter
    frame = av.AudioFrame.from_ndarray(np.zeros((1, samples * layout.nb_channels), np.float32), kind, layout.name)
    frame.sample_rate = rate
    return frame


def _shape(frame: av.AudioFrame) -> tuple[int, int, str, str]:
    layout = frame.layout
    return frame.sample_rate, layout.nb_channels, layout.name, frame.format.name

"""From the content of a file and a selection to the samples that are analysed."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import chain

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.audio.content import Content
from crossvoice.audio.decoder import (
    MAX_DECODED_SAMPLES,
    Decoder,
    DecodingError,
    NoSamplesError,
    check_rate,
    check_samples,
)
from crossvoice.audio.mono import MAX_HOURS, check_length, levels, to_mono, working_rate
from crossvoice.audio.opening import open_decoder
from crossvoice.audio.selection import Selection, Span
from crossvoice.audio.sides import only_voice
from crossvoice.audio.signal import Audio
from crossvoice.errors import AudioError

MAX_OVERSHOOT_SECONDS = 0.5  # as in Kaldi's extract-segments: rounded end times pass
MAX_COMPARED_TRACKS = 8


def read(content: Content, selection: Selection, name: str, spelled: Callable[[Selection], str]) -> Audio:
    """Decode a selection to mono audio. `spelled` writes a selection as the user would, for messages."""
    spans = selection.spans or ((0.0, None),)
    with closing(open_decoder(content, selection.track)) as decoder:
        header = decoder.header
        if selection.track is None and len(header.tracks) > 1:
            if track := _only_track(content, header.tracks, spans, name):
                return read(content, selection._replace(track=track), name, spelled)
            choices = " or ".join(spelled(selection._replace(track=number)) for number in header.tracks[:2])
            raise AudioError(
                f"{name} has different sound on its {len(header.tracks)} tracks. Choose a track: {choices}."
            )
        _check_size(decoder, spans, name)
        choices = " or ".join(spelled(selection._replace(side=side)) for side in (1, 2))
        samples = to_mono(
            lambda: _selected(decoder, spans),
            header.rate,
            header.channels,
            side=selection.side,
            name=name,
            remedy=f"Choose a side: {choices}, or a `side` column in a corpus table.",
        )
    audio = Audio(samples, working_rate(header.rate))
    if selection.rate and selection.rate < min(header.rate, audio.rate):
        return audio.resampled(selection.rate).resampled(working_rate(selection.rate))
    return audio


def length(decoder: Decoder) -> float:
    """A file's length in seconds, with any sound that lies past the length that it states."""
    check_rate(decoder.header.rate)
    frames = decoder.header.frames or 0
    try:
        frames += sum(map(len, decoder.blocks(frames, None)))
    except DecodingError:
        if not frames:  # the start of a file can be used though its end is lost
            raise
    return frames / decoder.header.rate


def _only_track(content: Content, tracks: tuple[int, ...], spans: tuple[Span, ...], name: str) -> int | None:
    """The track that best holds the one voice, or None if talkers differ. Tracks are judged as channels are."""
    if len(tracks) > MAX_COMPARED_TRACKS:
        return None
    channels: list[tuple[int, Floats]] = []
    for track in tracks:
        with suppress(NoSamplesError), closing(open_decoder(content, track)) as decoder:
            _check_size(decoder, spans, name)
            blocks = chain.from_iterable(_within(decoder, span) for span in spans)
            if (first := next(blocks, None)) is not None:  # one track may end before the others
                channels += [(track, level) for level in levels(chain([first], blocks), decoder.header.rate, name)]
    if not (frames := max((len(level) for _, level in channels), default=0)):
        return tracks[0]
    padded = [np.pad(level, (0, frames - len(level)), constant_values=level.min(initial=0)) for _, level in channels]
    best = only_voice(np.stack(padded))
    return None if best is None else channels[best][0]


def _check_size(decoder: Decoder, spans: tuple[Span, ...], name: str) -> None:
    """Refuse too large a selection before any of it is decoded."""

    def seconds_within(length: float) -> float:
        return sum(max(0, min(end or length, length) - start) for start, end in spans)

    rate, channels = decoder.header.rate, decoder.header.channels
    check_rate(rate)
    allowed = min(MAX_HOURS * 3600, MAX_DECODED_SAMPLES / (rate * channels))
    if seconds_within(math.inf) > allowed:
        seconds = seconds_within(decoder.count_frames(math.ceil((spans[-1][0] + allowed) * rate)) / rate)
        check_length(name, seconds)
        check_samples(seconds * rate * channels)


def _selected(decoder: Decoder, spans: tuple[Span, ...]) -> Iterator[Floats]:
    for start, end in spans:
        frames = 0
        for block in _within(decoder, (start, end)):
            frames += len(block)
            yield block
        if (start > 0 and frames == 0) or (end and end - start - frames / decoder.header.rate > MAX_OVERSHOOT_SECONDS):
            raise DecodingError(f"it ends at {length(decoder):.2f} s. Give times within the recording.")


def _within(decoder: Decoder, span: Span) -> Iterator[Floats]:
    (start, end), rate = span, decoder.header.rate
    return decoder.blocks(round(start * rate), None if end is None else round(end * rate))

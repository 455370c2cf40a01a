"""Forced alignment: finding the times of words and their phones in audio of any length."""

from collections.abc import Iterator

import numpy as np

from crossvoice.audio.signal import Audio
from crossvoice.runtime.apart import apart
from crossvoice.transcript import sphinx
from crossvoice.transcript.record import AlignedWord, Passage, spread_evenly

# Judgement, for all of these:
_WINDOW_SECONDS = 45.0
_UNSETTLED_SECONDS = 5.0  # at a window's end, where the search has not yet seen what follows
_MOST_WORDS = round(6 * _WINDOW_SECONDS)  # more than anyone says in a window
_SHORTEST_SECONDS = 0.1


def align(audio: Audio, passage: Passage) -> Iterator[AlignedWord]:
    """Every word of the passage, a window at a time. One that cannot be found has a rough time and no phones."""
    words, start = passage.words, passage.start
    end = start
    while words and end < passage.end and passage.end - start >= _SHORTEST_SECONDS:
        end, expected = min(start + _WINDOW_SECONDS, passage.end), words[:_MOST_WORDS]
        is_last = end == passage.end
        pcm = _pcm(audio.between(start, end))
        found = apart(sphinx.align_window, pcm, expected, start, complete=is_last and expected == words)
        found = [word for word in found if is_last or word.end <= end - _UNSETTLED_SECONDS]
        yield from found
        words = words[len(found) :]
        if found:
            start = found[-1].end
        elif not is_last:
            start = end - _UNSETTLED_SECONDS
    yield from spread_evenly(words, start, passage.end)


def _pcm(audio: Audio) -> bytes:
    samples = audio.resampled(sphinx.RATE).samples
    return np.array(samples * (20_000 / (np.abs(samples).max() + 1e-30)), np.int16).tobytes()

"""A part of a corpus that is small enough to train on in minutes, and keeps its speakers and their sessions."""

from dataclasses import replace

import numpy as np

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.errors import AudioError
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.progress import note

# Measured: one core simulates a second of audio in all seven channels in 0.018 s. CAM++ embeds those in about 0.07 s,
# so two cores need about five minutes for this much. Calibration takes nearly as long again.
SECONDS = 6000.0
MOST_SPEAKERS = 500  # Judgement: with more, too little time would be left for second recordings

_PIECE_SECONDS = 8.0  # Judgement: more recordings teach more than longer ones


def subset(corpus: Corpus, seconds: float, seed: int) -> Corpus:
    """About `seconds` of audio, in short pieces: one of every speaker, then one of every session, then more of each.

    Within each of these rounds, speakers with several sessions go first, as only they show how a voice varies by day.
    """
    rng = np.random.default_rng(seed)
    shuffled = (corpus.recordings[i] for i in rng.permutation(len(corpus)))
    voices = [
        grouped(voice, lambda recording: recording.labels.get("session"))
        for voice in grouped(shuffled, lambda recording: recording.speaker)
    ]
    voices.sort(key=lambda sessions: (len(sessions) == 1, sum(map(len, sessions)) == 1))
    if len(voices) > MOST_SPEAKERS:
        note(f"{corpus.name} has {len(voices):,} speakers, and {MOST_SPEAKERS} are used. `train` can use them all.")
    turns = [
        ((take, session), recording)
        for sessions in voices[:MOST_SPEAKERS]
        for session, recordings in enumerate(sessions)
        for take, recording in enumerate(recordings)
    ]
    pieces = {}
    for _, recording in sorted(turns, key=lambda turn: turn[0]):
        if seconds <= 0:
            break
        try:
            pieces[recording.id], length = _piece(recording)
            seconds -= length
        except AudioError as error:
            note(f"Left out: {error}")
    return Corpus(corpus.name, tuple(pieces[recording.id] for recording in corpus if recording.id in pieces))


def _piece(recording: Recording) -> tuple[Recording, float]:
    """A recording, cut to the middle of its longest span if it is a long file, and its length in seconds."""
    file = recording.source
    if not isinstance(file, AudioFile):
        return recording, file.read().seconds
    spans = [(start, file.describe().seconds if end is None else end) for start, end in file.spans or [(0.0, None)]]
    if (whole := sum(end - start for start, end in spans)) <= _PIECE_SECONDS:
        return recording, whole
    start, end = max(spans, key=lambda span: span[1] - span[0])
    spare = max(0.0, end - start - _PIECE_SECONDS) / 2
    start, end = round(start + spare, 2), round(end - spare, 2)
    return replace(recording, source=replace(file, spans=((start, end),))), end - start

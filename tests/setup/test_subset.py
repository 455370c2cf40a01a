from collections import Counter

import numpy as np
import pytest
import soundfile

from crossvoice import AudioFile, Corpus, Recording
from crossvoice.setup.subset import MOST_SPEAKERS, subset


@pytest.fixture
def corpus(tmp_path):
    """A corpus of speakers with these numbers of sessions, and recordings of 30 seconds."""
    soundfile.write(file := tmp_path / "long.wav", np.random.default_rng(0).normal(0, 0.1, 30 * 8000), 8000)

    def corpus(sessions, takes=5, source=None):
        recordings = (
            Recording(f"{speaker}-{session}-{take}", source or AudioFile(file), str(speaker), {"session": str(session)})
            for speaker, count in enumerate(sessions)
            for session in range(count)
            for take in range(takes)
        )
        return Corpus("corpus", tuple(recordings))

    return corpus


def sessions_of(corpus):
    return Counter((recording.speaker, recording.labels["session"]) for recording in corpus)


def test_every_session_is_kept_and_shares_the_time(corpus):
    whole = corpus([1, 3, 2, 4])
    part = subset(whole, 200, seed=0)
    assert sessions_of(part).keys() == sessions_of(whole).keys()
    assert set(sessions_of(part).values()) == {2, 3}
    assert sum(recording.source.read().seconds for recording in part) == 200
    assert part == subset(whole, 200, seed=0) != subset(whole, 200, seed=1)


def test_speakers_come_before_sessions(corpus):
    assert len(subset(corpus([9, 1, 1, 1]), 32, seed=0).speakers) == 4


def test_of_too_many_speakers_those_with_several_sessions_stay(corpus, tmp_path, caplog):
    whole = corpus([1] * MOST_SPEAKERS + [2] * 20, takes=1, source=AudioFile(tmp_path / "long.wav", spans=((0, 1),)))
    part = subset(whole, 1e9, seed=0)
    assert (len(part.speakers), len(part)) == (MOST_SPEAKERS, MOST_SPEAKERS + 20)
    assert "520 speakers" in caplog.text


@pytest.mark.parametrize(
    ("given", "piece"), [("#1-3,10-20", ((11, 19),)), ("#20-", ((21, 29),)), ("#1-3,5-7", ((1, 3), (5, 7)))]
)
def test_a_piece_stays_within_the_ranges_that_the_corpus_gives(corpus, tmp_path, given, piece):
    (recording,) = subset(corpus([1], 1, AudioFile.parse(f"long.wav{given}", tmp_path)), 100, seed=0)
    assert recording.source.spans == piece


def test_an_unreadable_file_is_named_and_left_out(corpus, caplog):
    assert len(subset(Corpus("c", (*corpus([1]), Recording("gone", AudioFile("gone.wav"), "0"))), 100, seed=0)) == 5
    assert "gone.wav" in caplog.text

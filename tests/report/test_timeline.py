"""Speech is shown in the time of its file."""

import numpy as np
import pytest

from crossvoice import Audio
from crossvoice.report.canvas import rendered
from crossvoice.report.timeline import MOST_STRETCHES, Timeline

RATE = 100


def test_speech_across_a_join_is_cut_there_and_moved_to_each_range():
    samples = np.zeros(15 * RATE, np.float32)
    samples[11 * RATE + 5] = -0.5
    timeline = Timeline.of(Audio(samples, RATE), np.array([[1.0, 2], [8, 12]]), [(20, 30), (75, None)], seconds=80)
    assert timeline.speech.tolist() == [[21, 22], [28, 30], [75, 77]]
    assert timeline.in_words(timeline.ranges) == "20.0\N{EN DASH}30.0, 75.0\N{EN DASH}80.0 s"
    edges, peaks, shares = timeline.columns(0, 80)
    assert edges[:-1][peaks > 0] == pytest.approx([76])
    assert edges[:-1][shares > 0.5] == pytest.approx(np.r_[210:220, 280:300, 750:770] / 10)


def test_a_short_pause_is_bridged_but_never_time_that_was_not_selected():
    speech = np.array([[0, 1], [1.5, 4]])
    timeline = Timeline.of(Audio(np.ones(4 * RATE), RATE), speech, [(0, 3), (3.5, 4.5)], seconds=9)
    assert timeline.stretches().tolist() == [[0, 3], [3.5, 4.5]]


def test_hours_of_speech_give_a_bounded_picture_and_list():
    seconds, rng = 6 * 3600, np.random.default_rng(0)
    speech = np.arange(0, seconds, 4.0)[:, None] + [0.5, 3]
    timeline = Timeline.of(Audio(rng.standard_normal(seconds * RATE), RATE), speech, (), seconds)
    assert len(stretches := timeline.stretches()) == MOST_STRETCHES
    assert timeline.in_words(stretches).startswith("0:00.5")
    assert timeline.in_words(stretches).endswith("5:59:59.0")
    assert len(rendered(timeline.plot(0, seconds), "svg")) < 300_000

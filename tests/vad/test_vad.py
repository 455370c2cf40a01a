import re

import numpy as np
import pytest
from scipy import signal
from synthetic import RATE, speak

from crossvoice.audio.signal import Audio
from crossvoice.errors import AudioError
from crossvoice.vad.speech import detect_speech

SPEECH = speak(0, 0, seconds=6)
TIME = np.arange(5 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def found(samples):
    return detect_speech(Audio(samples.astype(np.float32), RATE), "clip.wav")


def test_speech_is_found_where_it_is():
    hiss = 2e-4 * NOISE
    spans = found(np.concatenate([hiss, SPEECH, hiss])).spans
    assert spans[0, 0] == pytest.approx(5, abs=0.1)
    assert spans[-1, 1] == pytest.approx(11, abs=0.3)
    assert len(spans) > 3


def test_level_changes_nothing():
    loud, quiet = found(SPEECH), found(SPEECH * 10 ** (-30 / 20))
    np.testing.assert_array_equal(loud.spans, quiet.spans)
    np.testing.assert_allclose(loud.audio.samples, quiet.audio.samples, atol=1e-5)
    np.testing.assert_allclose(loud.spectral_statistics, quiet.spectral_statistics, atol=1e-3)


def test_whisper_is_speech():
    assert found(speak(0, 0, 6, voiced=False)).audio.seconds == pytest.approx(found(SPEECH).audio.seconds, rel=0.1)


@pytest.mark.parametrize("insert", [0 * TIME, 0.5 * np.sin(2 * np.pi * 1000 * TIME)], ids=["silence", "beep"])
def test_silence_or_a_beep_inside_speech_is_left_out(insert):
    speech = found(np.concatenate([SPEECH[: 3 * RATE], insert, SPEECH[3 * RATE :]]))
    assert speech.audio.seconds == pytest.approx(found(SPEECH).audio.seconds, abs=0.3)
    assert not ((speech.spans > 3.05) & (speech.spans < 7.95)).any()


@pytest.mark.parametrize("gain", [1, 0.05])
def test_a_call_saved_at_a_high_rate_is_narrow_band(gain):
    call = Audio(SPEECH, RATE).resampled(8000).resampled(RATE).samples
    assert found(np.round(gain * call * 32768) / 32768).narrow_band
    assert not found(np.round(gain * SPEECH * 32768) / 32768).narrow_band


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (0 * TIME, "only silence"),
        (SPEECH[:0], "too short"),
        (SPEECH[:399], "too short"),
        (np.concatenate([2e-4 * NOISE, SPEECH[: RATE // 2]]), r"only 0\.\d+ s of speech"),
        (NOISE, "steady noise"),
        (NOISE * (1.05 + np.sin(2 * np.pi * 3 * TIME)), "noise.* but no speech"),
        (np.sin(2 * np.pi * 440 * TIME), "tone"),
        (np.sin(2 * np.pi * 620 * TIME) * (np.sin(2 * np.pi * TIME) > 0) + 1e-3 * NOISE, "tone"),
        (signal.chirp(TIME, 300, 5, 3000), "tone"),
    ],
)
def test_what_is_not_speech_is_refused_with_the_reason(samples, reason):
    with pytest.raises(AudioError, match=f"clip.wav.*{reason}"):
        found(samples)


def test_a_refusal_never_says_that_a_recording_is_as_long_as_it_must_be():
    stated = []
    for length in (*range(int(0.6 * RATE), RATE, 160), int(0.799 * RATE)):
        for samples in (SPEECH[:length], np.concatenate([2e-4 * NOISE[:RATE], SPEECH[:length]])):
            try:
                found(samples)
            except AudioError as error:
                stated += re.findall(r"(lasts|only) ([\d.]+) s", str(error))
    assert max(float(seconds) for _, seconds in stated) < 0.8
    assert {("lasts", "0.79"), ("only", "0.78")} <= set(stated)

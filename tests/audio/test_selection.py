from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from crossvoice.audio.file import AudioFile
from crossvoice.errors import AudioError

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.fixture
def ramp(tmp_path):
    soundfile.write(tmp_path / "ramp.wav", np.arange(24000, dtype=np.int16), 8000)
    return tmp_path / "ramp.wav"


@pytest.mark.parametrize(
    ("selection", "side", "spans"),
    [
        ("left", 1, ()),
        ("2", 2, ()),
        ("Right,12-40.5,1:05-1:30", 2, ((12, 40.5), (65, 90))),
        ("1:00:00-,-3", None, ((0, 3), (3600, None))),
        ("5-9,1-6", None, ((1, 9),)),
    ],
)
def test_parse(selection, side, spans):
    file = AudioFile.parse(f"call.wav#{selection}")
    assert (file.path, file.side, file.spans) == (Path("call.wav"), side, spans)


def test_a_file_with_that_name_wins(tmp_path):
    (tmp_path / "take#2").touch()
    assert AudioFile.parse("take#2", tmp_path) == AudioFile(tmp_path / "take#2")
    assert AudioFile.parse("take#2#left", tmp_path) == AudioFile(tmp_path / "take#2", "left")


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ("middle", "not a side"),
        ("0", "not a side"),
        ("left,right", "2 sides"),
        ("track1,track2", "2 tracks"),
        ("track2", "number of sound tracks is 1"),
        ("2-1", "not a range"),
        ("1-x", "not a time"),
        ("1-9", "ends at 3.00 s"),
        ("4-", "ends at 3.00 s"),
    ],
)
def test_refusals(ramp, selection, cause):
    with pytest.raises(AudioError, match=f"ramp.wav.*{cause}"):
        AudioFile.parse(f"{ramp}#{selection}").read()


def test_spans_are_exact_and_a_rounded_end_passes(ramp):
    samples = AudioFile.parse(f"{ramp}#0.5-1,2.5-3.01").read().samples
    np.testing.assert_array_equal(samples * 32768, np.r_[4000:8000, 20000:24000])


@pytest.mark.parametrize(("rate", "working_rate"), [(8000, 8000), (11025, 16000)])
def test_a_lower_rate_removes_the_band_above_it(tmp_path, rate, working_rate):
    soundfile.write(tmp_path / "a.wav", 0.1 * np.random.default_rng(0).standard_normal(44100), 44100)
    file = AudioFile.parse(f"a.wav#{rate}Hz", tmp_path)
    audio = file.read()
    assert (audio.rate, audio.seconds) == (working_rate, 1)
    power = np.abs(np.fft.rfft(audio.resampled(16000).samples)) ** 2
    assert power[rate // 2 + 100 :].mean() < 1e-3 * power[3000:3500].mean()
    assert file.fingerprint() != AudioFile(file.path).fingerprint()


@seeded
@given(
    st.none() | st.integers(1, 9),
    st.lists(st.tuples(st.floats(0, 1e4), st.floats(0.01, 99)), max_size=4),
    st.none() | st.integers(1, 9),
    st.none() | st.integers(1000, 48000),
)
def test_a_name_parses_back(side, turns, track, rate):
    file = AudioFile("call.wav", side, tuple((start, start + length) for start, length in turns), track, rate)
    assert AudioFile.parse(file.name) == file


@seeded
@given(st.text("0123456789:.,-#elft ²", max_size=12))
def test_any_selection_parses_or_is_refused(text):
    with suppress(AudioError):
        assert AudioFile.parse(f"call.wav#{text}").name.startswith("call.wav")

"""The built-in model on the demo's synthetic voices, as users really save them."""

import math
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr

import crossvoice
from crossvoice import AudioError, DetectionCost, FalseAcceptRate
from crossvoice.audio.file import AudioFile
from crossvoice.demo.story import CLIPS

RATE = 16000
KNOWN = CLIPS / "john-enroll.opus"


@cache
def samples(name):
    return AudioFile(CLIPS / f"{name}.opus").read().samples


@pytest.fixture(scope="module")
def compare():
    model = crossvoice.load_model()
    return lambda known, questioned, **options: crossvoice.compare(known, questioned, model=model, **options)


def test_one_voice_is_accepted_and_another_rejected(compare):
    same, different = (compare(KNOWN, CLIPS / f"{name}-test.opus") for name in ("john", "cori"))
    assert (same.decision, different.decision) == ("accept", "reject")
    assert different.llr < 0 < same.interval[0] < same.llr < same.interval[1]
    assert same.log10_lr == pytest.approx(same.llr / math.log(10))
    assert same.known.condition == "mic"
    assert 15 < same.known.seconds < 26
    assert not same.warnings


def test_paths_arrays_and_a_repeated_file_give_one_answer(compare, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_CACHE", str(tmp_path))
    expected = compare(KNOWN, CLIPS / "john-test.opus").llr
    assert compare((samples("john-enroll"), RATE), (samples("john-test"), RATE)).llr == pytest.approx(
        expected, abs=1e-3
    )
    assert compare([KNOWN, str(KNOWN)], CLIPS / "john-test.opus").llr == pytest.approx(expected, abs=1e-3)
    assert not list(tmp_path.iterdir())


def inserted(sound):
    return lambda x: np.concatenate([x[: 7 * RATE], sound, x[7 * RATE :]])


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 10 ** (-30 / 20),
        lambda x: np.stack([x, 0.5 * x], axis=1),
        lambda x: x.clip(-0.6 * x.max(), 0.6 * x.max()),
        inserted(np.zeros(5 * RATE)),
        inserted(0.4 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)),
    ],
    ids=["quiet", "stereo", "clipped", "silence", "beep"],
)
@pytest.mark.parametrize("name", ["john-test", "norman-test"])
def test_small_accidents_barely_move_the_answer(compare, change, name):
    clean = compare(KNOWN, (samples(name), RATE))
    assert compare(KNOWN, (change(samples(name)), RATE)).llr == pytest.approx(clean.llr, abs=0.6)


@pytest.mark.parametrize("rate", [16000, 48000])
def test_a_call_saved_at_a_high_rate_is_still_a_call(compare, rate, tmp_path):
    calls = [soxr.resample(samples(name), RATE, 8000) for name in ("john-enroll", "norman-test")]
    for i, call in enumerate(calls):
        soundfile.write(tmp_path / f"{i}.wav", soxr.resample(call, 8000, rate), rate)
    native, saved = (compare(*((call, 8000) for call in calls)), compare(tmp_path / "0.wav", tmp_path / "1.wav"))
    assert saved.known.condition == native.known.condition != "mic"
    assert saved.llr == pytest.approx(native.llr, abs=0.5)


def test_a_call_with_two_sides_asks_for_one(compare, tmp_path):
    john, cori = samples("john-test")[: 12 * RATE], samples("cori-test")[: 12 * RATE]
    soundfile.write(call := tmp_path / "call.wav", np.stack([john, cori], axis=1), RATE)
    with pytest.raises(AudioError, match="Choose a side"):
        compare(KNOWN, call)
    assert [compare(KNOWN, f"{call}#{side}").decision for side in ("left", "right")] == ["accept", "reject"]
    whole, *sides = crossvoice.inspect_recording(call).findings
    assert "Choose a side" in whole.refusal
    assert [(each.bandwidth, each.condition) for each in sides] == [("wide", "mic")] * 2


def test_little_speech_is_weak_evidence_and_none_is_refused(compare):
    assert abs(compare(KNOWN, f"{CLIPS}/john-test.opus#1-3").llr) < compare(KNOWN, CLIPS / "john-test.opus").llr
    silence = np.zeros(5 * RATE), RATE
    with pytest.raises(AudioError, match="only silence"):
        compare(silence, silence)
    with pytest.raises(AudioError, match="samples, rate"):
        compare(KNOWN, samples("john-test"))


def test_two_talkers_in_one_recording_are_flagged(compare):
    john, cori = np.array_split(samples("john-test"), 2), np.array_split(samples("cori-test"), 2)
    (warning,) = compare(KNOWN, (np.concatenate([john[0], cori[0], john[1], cori[1]]), RATE)).warnings
    assert "two talkers" in warning


def test_a_voice_unlike_any_condition_is_flagged_and_weakened(compare):
    def ring_modulated(name):
        return samples(name) * np.sin(2 * np.pi * 2500 * np.arange(len(samples(name))) / RATE), RATE

    result = compare(ring_modulated("john-enroll"), ring_modulated("cori-test"))
    assert any("unlike any condition" in each for each in result.warnings)
    assert abs(result.llr) < 1
    assert result.decision == "reject"


def test_the_operating_point_sets_the_threshold(compare):
    def threshold(point):
        return compare(KNOWN, CLIPS / "john-test.opus", at=point).threshold

    assert 0 <= threshold(FalseAcceptRate(0.05)) < threshold(FalseAcceptRate()) < threshold(FalseAcceptRate(1e-4))
    assert threshold(DetectionCost(0.1, miss=1, false_alarm=2)) == pytest.approx(math.log(18))


@pytest.mark.parametrize("rate", [11025, 12000])
def test_audio_short_of_the_wide_band_is_heard_as_at_8_khz(compare, rate):
    low, middling = (compare(KNOWN, (soxr.resample(samples("john-test"), RATE, each), each)) for each in (8000, rate))
    assert middling.llr == pytest.approx(low.llr, abs=0.3)


def test_one_recording_on_both_sides_and_two_known_voices_are_pointed_out(compare):
    for known, questioned in ((f"{KNOWN}#0-10", f"{KNOWN}#12-22"), (KNOWN, (samples("john-enroll"), RATE))):
        assert "Both sides come from" in compare(known, questioned).warnings[0]
    assert "does not sound like" in compare([KNOWN, CLIPS / "cori-enroll.opus"], CLIPS / "john-test.opus").warnings[0]

"""A case is called validated only as far as the validation trials cover it."""

from dataclasses import replace

import msgspec
import pytest
from synthetic import speak, through

import crossvoice
from crossvoice import Corpus


@pytest.fixture(scope="module")
def general(protocol):
    recipe = crossvoice.make_recipe("gmm-ubm", {"ubm": {"components": 8}})
    return crossvoice.train_model(crossvoice.read_corpus(protocol.test), recipe)


@pytest.fixture(scope="module")
def reference(protocol):
    return crossvoice.read_corpus(protocol.train)


@pytest.fixture(scope="module")
def calibrated(general, reference):
    return crossvoice.calibrate_model(general, reference)


def examined(model, known=("mic",), questioned="phone", seconds=4.0):
    enrolled = [through(speak(200, take, seconds), condition) for take, condition in enumerate(known)]
    return crossvoice.examine(enrolled, through(speak(200, 9, seconds), questioned), model=model)


def unmet(model, **case):
    return {point.subject: point.detail for point in crossvoice.validate(examined(model, **case)).unmet}


def recalibrated(model, recordings):
    return crossvoice.calibrate_model(model, Corpus("reference", tuple(recordings)))


def test_a_case_like_its_reference_data_is_validated(calibrated, tmp_path):
    assert unmet(calibrated) == {}
    crossvoice.write_case_report(path := tmp_path / "case.html", examined(calibrated))
    assert "trials cover this case" in path.read_text(encoding="utf-8")
    assert "not validated" not in path.read_text(encoding="utf-8")


def test_a_general_calibration_on_few_speakers_is_not(general):
    points = unmet(general)
    assert "training corpus" in points["Reference data"]
    assert "8 speakers, where 20 are needed" in points["Number of speakers"]


def test_nor_is_one_on_the_training_speakers(general, protocol):
    model = crossvoice.calibrate_model(general, crossvoice.read_corpus(protocol.test))
    assert "8 of the reference speakers" in unmet(model)["Reference data"]


def test_microphones_do_not_validate_a_phone_call(general, reference):
    model = recalibrated(general, (recording for recording in reference if recording.condition() == "mic"))
    assert unmet(model, questioned="mic") == {}
    for case in ({"questioned": "phone"}, {"known": ("mic", "phone"), "questioned": "mic"}):
        points = unmet(model, **case)
        assert "narrow-band (telephone) recording. The validation speech has such pairs from no" in points["Bandwidth"]
        assert "Pair of conditions" in points


def test_a_model_of_one_condition_notices_the_bandwidth_too(reference):
    microphones = Corpus("mics", tuple(recording for recording in reference if recording.condition() == "mic"))
    model = crossvoice.train_model(microphones, crossvoice.make_recipe("gmm-ubm", {"ubm": {"components": 4}}))
    assert "Bandwidth" in unmet(model)
    assert "Bandwidth" not in unmet(model, questioned="mic")


def test_speakers_heard_in_one_bandwidth_each_do_not_validate_a_mixed_pair(general, reference):
    halves = (
        recording for recording in reference if (recording.condition() == "mic") == int(recording.speaker[1:]) % 2
    )
    assert recalibrated(general, halves).training.reference.speakers_by_narrow_sides == (12, 0, 12)


def test_simulated_speech_from_one_session_is_named(general, reference):
    labels = {"simulated": "yes", "session": ""}
    model = recalibrated(general, (replace(recording, labels=recording.labels | labels) for recording in reference))
    assert unmet(model).keys() == {"Real speech", "Separate sessions"}


def test_short_trials_do_not_validate_long_recordings(calibrated):
    assert "0 same-speaker and 0 different-speaker trials" in unmet(calibrated, seconds=30)["Amount of speech"]


def test_what_a_model_does_not_record_is_not_assumed(calibrated):
    older = msgspec.structs.replace(calibrated, training=msgspec.structs.replace(calibrated.training, reference=None))
    assert unmet(older).keys() == {"Reference data", "Real speech", "Bandwidth"}

"""Corpora as users really give them to `calibrate_model`."""

from dataclasses import replace

import pytest
from synthetic import write_corpus

import crossvoice
from crossvoice import AudioFile, Corpus, CrossvoiceError


@pytest.fixture(scope="module")
def model(trained):
    return trained("ivector")


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Two recordings of each of fourteen speakers."""
    corpus = crossvoice.read_corpus(write_corpus(tmp_path_factory.mktemp("own") / "own.csv", range(400, 414), range(2)))
    recordings = [recording for recording in corpus if recording.id.endswith("mic")]
    return list(zip(recordings[::2], recordings[1::2], strict=True))


def calibrated(model, recordings):
    return crossvoice.calibrate_model(model, Corpus("own", tuple(recordings)))


def test_copies_of_a_file_make_no_target_trials(model, pairs, caplog):
    copies = [replace(first, id=f"{first.id} copy", labels={}) for first, _ in pairs]
    assert calibrated(model, [first for first, _ in pairs] + copies).population
    assert "as copies of other recordings" in caplog.text


def test_unnamed_recordings_are_left_out_of_a_labelled_corpus(model, pairs, caplog):
    unnamed = [replace(first, speaker=None) for first, _ in pairs[6:]]
    assert calibrated(model, [recording for pair in pairs[:6] for recording in pair] + unnamed).calibrator.speakers == 6
    assert "name no speaker" in caplog.text


def test_broken_second_recordings_leave_a_reference_population(model, pairs, tmp_path):
    recordings = []
    for first, second in pairs:
        (path := tmp_path / f"{second.id}.wav").write_text(second.id)
        recordings += [replace(second, source=AudioFile(path)), first]
    assert len(calibrated(model, recordings).population.probes) >= 12


def test_one_name_for_everybody_is_given_as_the_cause(model, pairs):
    with pytest.raises(CrossvoiceError, match="count as one person's"):
        calibrated(model, [replace(first, speaker="unknown") for first, _ in pairs])


def test_clean_speech_never_takes_its_threshold_from_spoiled_trials(model, pairs):
    strangers = calibrated(model, [recording for pair in pairs[:4] for recording in pair]).calibrator.strangers
    assert 0 < (~strangers.poor).sum() < strangers.poor.sum()
    kinds = strangers, strangers[~strangers.poor]
    assert len({kind.threshold(0.001, 0, 0, short=True, poor=False) for kind in kinds}) == 1


def test_a_case_is_not_validated_by_borrowed_trials_or_by_its_own_recordings(model, pairs):
    def unmet(recordings):
        case = crossvoice.examine(pairs[0][0].source, pairs[0][1].source, model=calibrated(model, recordings))
        return {point.subject: point.detail for point in crossvoice.validate(case).unmet}

    assert {"Reference data", "Real speech", "Pair of conditions"} <= unmet(first for first, _ in pairs[1:]).keys()
    assert "among the reference data" in unmet(recording for pair in pairs for recording in pair)["Reference data"]
    assert "Reference data" not in unmet(recording for pair in pairs[1:] for recording in pair)

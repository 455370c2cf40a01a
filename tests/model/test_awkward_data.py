"""Corpora that are small, partly labelled or partly broken, and files that are not models."""

import os
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from synthetic import write_corpus

import crossvoice
from crossvoice import CrossvoiceError
from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus
from crossvoice.demo.story import CLIPS
from crossvoice.metrics.error_rates import cllr, eer
from crossvoice.report.model_card import model_lines, model_record

SYSTEMS = ["cohort-sms-ht", "sri-gmm", "constrained-gmm", "mllr-svm", "ivector", "neural"]


@pytest.fixture
def corpus(protocol):
    return crossvoice.read_corpus(protocol.train)


def keeping(corpus, wanted):
    return Corpus(corpus.name, tuple(each for each in corpus if wanted(int(each.speaker[1:]), each)))


def unlabelled(recording):
    return replace(recording, labels={"text": recording.wording})


@pytest.mark.parametrize("system", SYSTEMS)
def test_five_speakers_with_one_clip_each_give_raw_scores_and_say_what_is_missing(system, corpus, train, score, caplog):
    few = keeping(corpus, lambda number, each: number < 5 and each.id.endswith("-0-mic"))
    model = train(system, Corpus("few", tuple(map(unlabelled, few))))
    assert "two or more recordings each" in caplog.text
    assert model.conditions == ("any",)
    assert np.isfinite(score(model, raw=True)).all()
    with pytest.raises(CrossvoiceError, match="not calibrated"):
        score(model)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_corpus_that_repeats_one_clip_of_each_speaker_gives_finite_scores(system, corpus, train, score):
    few = keeping(corpus, lambda number, each: number < 8 and each.id.endswith("-0-mic"))
    copies = tuple(replace(unlabelled(each), id=f"{each.id}-{copy}") for each in few for copy in range(3))
    model = train(system, Corpus("copies", copies))
    assert np.isfinite(score(model, raw=model.calibrator is None)).all()


def test_too_few_impostors_are_refused_with_the_number_needed(corpus, train):
    with pytest.raises(CrossvoiceError, match="needs at least 3"):
        train("ht-norm", keeping(corpus, lambda number, _: number < 2))


@pytest.mark.parametrize("system", ["cohort-sms", "mllr-svm", "word-ngram", "ivector", "neural"])
@pytest.mark.parametrize("speakers", [4, 5, 7])
def test_a_handful_of_speakers_never_breaks_training(system, speakers, corpus, train, score):
    model = train(system, keeping(corpus, lambda number, _: number < speakers))
    assert np.isfinite(score(model, raw=model.calibrator is None)).all()


@pytest.mark.parametrize("system", SYSTEMS)
def test_conditions_with_no_speaker_in_common_are_named_in_the_summary(system, corpus, train, score):
    model = train(system, keeping(corpus, lambda number, each: each.id.endswith(("mic", "phone")[number % 2])))
    assert "No speaker links mic and phone: that pair uses condition means." in model_lines(model_record(model))
    assert np.isfinite(score(model)).all()


def test_missing_training_labels_are_filled_in_and_unknown_test_labels_detected(protocol, corpus, train, score, caplog):
    partly = Corpus("partly", tuple(unlabelled(each) if i % 5 == 0 else each for i, each in enumerate(corpus)))
    model = train("ubm-sms", partly, calibrate=False)
    assert model.training.recordings == (72, 72)
    test = Corpus(
        "test", tuple(replace(each, labels={"condition": "car"}) for each in crossvoice.read_corpus(protocol.test))
    )
    np.testing.assert_array_equal(score(model, test=test, raw=True, detect=False), score(model, raw=True))
    assert "but not 'car'" in caplog.text


def broken(corpus, tmp_path):
    (path := tmp_path / "notes.wav").write_text("not audio")
    return Corpus(corpus.name, (replace(corpus.recordings[0], source=AudioFile(path)), *corpus.recordings[1:]))


def test_training_names_a_bad_file_and_goes_on(corpus, train, tmp_path, caplog):
    assert sum(train("gmm-ubm", broken(corpus, tmp_path), calibrate=False).training.recordings) == len(corpus) - 1
    assert "notes.wav" in caplog.text


@pytest.mark.parametrize("side", ["enroll", "test"])
def test_scoring_names_a_bad_file_and_drops_its_trials_only_if_asked(side, protocol, trained, score, trials, tmp_path):
    model, corpora = (trained("ubm-sms"), {side: broken(crossvoice.read_corpus(getattr(protocol, side)), tmp_path)})
    with pytest.raises(CrossvoiceError, match=r"notes\.wav"):
        score(model, **corpora)
    spoilt = getattr(trials, f"{side}_ids").index(corpora[side].recordings[0].id)
    np.testing.assert_allclose(
        score(model, **corpora, skip_unusable=True), score(model)[getattr(trials, side) != spoilt], atol=1e-4
    )


def test_an_evaluation_speaker_in_the_training_corpus_is_pointed_out(protocol, trained, score, caplog):
    enroll = crossvoice.read_corpus(protocol.enroll)
    score(trained("ubm-sms"), Corpus("enroll", tuple(replace(each, speaker="s3") for each in enroll)))
    assert "'s3' with the training corpus" in caplog.text


def test_calibrating_keeps_the_voiceprints_and_gives_useful_llrs_for_other_speakers(train, score, trials, tmp_path):
    plain = train("ht-norm", calibrate=False)
    mine = crossvoice.read_corpus(write_corpus(tmp_path / "mine.csv", range(200, 212), range(2)))
    calibrated = crossvoice.calibrate_model(plain, mine)
    assert calibrated.id == plain.id
    assert calibrated.calibrator.speakers == 12
    raw, llrs = score(plain, raw=True), score(calibrated)
    assert cllr(llrs, trials.is_target) < 0.3 < cllr(raw, trials.is_target)
    assert eer(llrs, trials.is_target) <= eer(raw, trials.is_target) + 0.02


def test_calibrating_on_stored_vectors_keeps_the_guard_against_unfamiliar_audio(protocol, trained):
    model = trained("ivector")
    vectors = crossvoice.embed_corpus(crossvoice.read_corpus(protocol.test), crossvoice.embedder_of(model))
    calibrated = crossvoice.calibrate_model(model, vectors)
    result = crossvoice.compare(CLIPS / "john-test.opus", CLIPS / "cori-test.opus", model=calibrated)
    assert sum("sounds unlike any condition" in each for each in result.warnings) == 2


def test_a_damaged_or_foreign_file_is_refused(trained, tmp_path):
    crossvoice.save_model(trained("ubm-sms"), path := tmp_path / "model")
    whole = path.read_bytes()
    for content, reason in (
        (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "checksum"),
        (whole[: len(whole) // 2], "not a whole crossvoice model"),
        (whole.replace(b'format_version\\":2', b'format_version\\":9'), "newer crossvoice"),
        (safetensors.numpy.save({"weights": np.ones(3)}), "not a crossvoice model"),
    ):
        path.write_bytes(content)
        with pytest.raises(CrossvoiceError, match=reason):
            crossvoice.load_model(path)
    os.truncate(path, 9 * 10**9)
    with pytest.raises(CrossvoiceError, match="limit of 8 GB"):
        crossvoice.load_model(path)


@pytest.mark.parametrize(
    ("system", "changes", "reason"),
    [
        ("gmm", {}, "no system called 'gmm'"),
        ("gmm-ubm", {"ubm": {"componets": 8}}, "componets"),
        ("gmm-ubm", {"ubm": {"components": 0}}, "components"),
        ("gmm-ubm", {"features": {"high_hz": 9000}}, "high_hz"),
        ("ivector", {"features": {"bands": 30}}, "within features.bands"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(system, changes, reason):
    with pytest.raises(CrossvoiceError, match=reason):
        crossvoice.make_recipe(system, changes)


def test_a_recipe_file_changes_all_systems_or_one(tmp_path):
    (path := tmp_path / "recipe.toml").write_text("seed = 4\n[ubm]\niterations = 2\n[ivector.ubm]\ncomponents = 64\n")
    recipe = crossvoice.make_recipe("cohort-sms+ivector", path)
    assert recipe.seed == 4
    assert [(each.ubm.components, each.ubm.iterations) for each in recipe.systems.values()] == [(1024, 2), (64, 2)]

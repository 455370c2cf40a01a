"""Every system, from synthetic audio to scores."""

from dataclasses import replace

import numpy as np
import pytest

import crossvoice
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.trials import Trials
from crossvoice.metrics.error_rates import cllr, eer
from crossvoice.model import probes as probing
from crossvoice.systems.catalogue import NAMED
from crossvoice.systems.embedding import ivector
from crossvoice.systems.gmm_ubm import system as gmm_ubm


@pytest.mark.parametrize("system", [*(name for name in NAMED if name != "word-ngram"), "ubm-sms+ivector"])
def test_each_system_tells_new_speakers_apart_and_survives_its_file(system, trained, score, trials, tmp_path):
    llrs = score(trained(system))
    assert eer(llrs, trials.is_target) < 0.25
    assert cllr(llrs, trials.is_target) < 0.8
    crossvoice.save_model(trained(system), tmp_path / "model")
    np.testing.assert_allclose(score(crossvoice.load_model(tmp_path / "model")), llrs, atol=1e-3)


def test_synthesis_beats_the_baseline_on_raw_scores(trained, score, trials):
    errors = [eer(score(trained(each), raw=True), trials.is_target) for each in ("gmm-ubm", "ubm-sms", "cohort-sms")]
    assert max(errors[1:]) < errors[0]


@pytest.mark.parametrize(
    ("system", "changes"),
    [
        *(("gmm-ubm", {"features": {"normalise": each}}) for each in ("mean-variance", "warp", "gaussianise")),
        ("gmm-ubm", {"features": {"rasta": True, "normalise": "none"}}),
        ("gmm-ubm", {"compensation": "feature-mapping"}),
        ("cohort-sms", {"cohort": {"distance": "bound"}}),
        *(("ubm-sms", {"normalisation": {"method": each, "nearest": 10}}) for each in ("z", "h", "t", "at", "s", "as")),
        *(("ivector", {"back_end": each}) for each in ("plda", "cohort", "condition-means", "cosine")),
        ("ivector", {"normalisation": {"method": "as", "nearest": 10}}),
    ],
    ids=str,
)
def test_each_choice_changes_the_scores_and_still_works(system, changes, train, trained, score, trials, tmp_path):
    crossvoice.save_model(train(system, calibrate=False, changes=changes), tmp_path / "model")
    scores = score(crossvoice.load_model(tmp_path / "model"), raw=True)
    by_cosine = changes.get("back_end") in ("cohort", "condition-means", "cosine")  # these err 14 %, the others 5 %
    assert eer(scores, trials.is_target) < (0.18 if by_cosine else 0.08)
    assert np.abs(scores - score(trained(system), raw=True)).max() > 1e-4


@pytest.mark.parametrize(("method", "conditions"), [("z", 1), ("h", 2), ("t", 1), ("ht", 2)])
def test_normalised_scores_of_the_impostors_themselves_have_mean_0_and_deviation_1(method, conditions, protocol, train):
    model = train("ubm-sms", calibrate=False, changes={"normalisation": {"method": method}})
    impostors = [replace(each, speaker=None) for each in crossvoice.read_corpus(protocol.train) if "-0-" in each.id]
    stranger = crossvoice.read_corpus(protocol.test).recordings[:1]
    sides = (impostors, stranger) if "t" in method else (stranger, impostors)
    ids = [[each.id for each in side] for side in sides]
    every_pair = Trials(*ids, *np.indices([len(side) for side in sides]).reshape(2, -1))
    corpora = (Corpus("side", tuple(side)) for side in sides)
    scores = crossvoice.score_trials(model, *corpora, every_pair, raw=True).scores.reshape(-1, conditions)
    np.testing.assert_allclose([scores.mean(axis=0), scores.std(axis=0) - 1], 0, atol=1e-3)


@pytest.mark.parametrize("system", ["cohort-sms-ht", "sri-gmm", "mllr-svm", "ivector"])
def test_a_score_is_the_same_alone_and_with_any_number_of_workers(system, trained, score, trials, monkeypatch):
    together = score(trained(system))
    monkeypatch.setenv("CROSSVOICE_WORKERS", "1")
    np.testing.assert_allclose(score(trained(system)), together, atol=1e-3)
    row, zero = 77, np.zeros(1, int)
    ids = [trials.enroll_ids[trials.enroll[row]]], [trials.test_ids[trials.test[row]]]
    assert score(trained(system), trials=type(trials)(*ids, zero, zero))[0] == pytest.approx(together[row], abs=1e-3)


def test_real_enrolment_in_the_tests_condition_is_used_in_place_of_synthesis(protocol, trained, score, trials):
    enroll, model = crossvoice.read_corpus(protocol.enroll), trained("cohort-sms")
    both = Corpus("both", tuple(replace(each, labels={**each.labels, "model": each.speaker}) for each in enroll))
    by_speaker = replace(trials, enroll_ids=[id.split("-")[0] for id in trials.enroll_ids])
    enrolled, tested = (np.array([id.split("-")[2] for id in ids]) for ids in (trials.enroll_ids, trials.test_ids))
    matched = enrolled[trials.enroll] == tested[trials.test]
    upper, single = score(model, both, trials=by_speaker, raw=True, detect=False), score(model, raw=True, detect=False)
    np.testing.assert_allclose(upper[matched], single[matched], atol=1e-5)
    assert eer(upper, trials.is_target) < eer(single, trials.is_target)


def test_a_cohort_corpus_of_its_own_is_the_one_used(protocol, train):
    corpus = crossvoice.read_corpus(protocol.train)
    cohort = Corpus("cohort", tuple(each for each in corpus if each.speaker in ("s1", "s2", "s3")))
    assert train("cohort-sms", cohort=cohort, calibrate=False).systems[0].trained.cohort.speakers == (
        "s1",
        "s2",
        "s3",
    )


@pytest.mark.parametrize("system", ["ivector", "neural"])
def test_stored_vectors_score_as_their_audio_does(system, protocol, trained, score):
    model = trained(system)
    enroll, test = (
        crossvoice.embed_corpus(crossvoice.read_corpus(path), crossvoice.embedder_of(model))
        for path in (protocol.enroll, protocol.test)
    )
    np.testing.assert_allclose(
        score(model, enroll, test, detect=False, raw=True), score(model, detect=False, raw=True), atol=1e-3
    )
    for other in ("ubm-sms", {"ivector": "neural", "neural": "ivector"}[system]):
        with pytest.raises(crossvoice.CrossvoiceError, match=r"needs audio|another model"):
            score(trained(other), enroll, test)


@pytest.mark.parametrize(("nuisance", "kept"), [(0.0, "Cosine"), (3.0, "Plda")])
def test_on_one_condition_plda_is_kept_only_if_it_clearly_beats_the_cosine(nuisance, kept):
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(60, 16)), 4, axis=0) + 0.6 * rng.normal(size=(240, 16))
    vectors[:, :3] += nuisance * rng.normal(size=(240, 3))
    corpus = Corpus("made", tuple(Recording(str(i), NoAudio(str(i)), f"s{i // 4}") for i in range(240)))
    stored = crossvoice.with_vectors(corpus, {str(i): vector for i, vector in enumerate(vectors)})
    model = crossvoice.train_model(stored, crossvoice.make_recipe("neural"))
    assert type(model.systems[0].trained.back_end).__name__ == kept
    assert model.calibrator.rates().cllr < 0.4


def test_a_corpus_past_what_is_held_in_memory_is_still_learned_from_whole(train, score, trials, monkeypatch, caplog):
    monkeypatch.setattr(ivector, "_HELD_RECORDINGS", 96)
    monkeypatch.setattr(gmm_ubm, "_MOST_COHORT_MODELS", 20)
    assert eer(score(train("ivector", calibrate=False), raw=True), trials.is_target) < 0.25
    assert len(train("cohort-sms", calibrate=False).systems[0].trained.cohort.speakers) == 10
    assert "10 of the 24 speakers" in caplog.text


@pytest.mark.parametrize("system", ["ubm-sms", "ivector"])
def test_scores_do_not_depend_on_how_many_features_are_held(system, protocol, trained, score, trials, monkeypatch):
    enroll = crossvoice.read_corpus(protocol.enroll)
    both = Corpus("both", tuple(replace(each, labels={**each.labels, "model": each.speaker}) for each in enroll))
    by_speaker = replace(trials, enroll_ids=[id.split("-")[0] for id in trials.enroll_ids])
    together = score(trained(system), both, trials=by_speaker)
    for most in (1, 150_000):
        monkeypatch.setattr(probing, "_MOST_FEATURE_BYTES", most)
        np.testing.assert_allclose(score(trained(system), both, trials=by_speaker), together, atol=1e-3)

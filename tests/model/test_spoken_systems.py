"""What is particular to the four systems of Graciarena et al."""

from dataclasses import replace

import numpy as np
import pytest

import crossvoice
from crossvoice.corpus.recording import Corpus
from crossvoice.demo.story import CLIPS
from crossvoice.metrics.error_rates import cllr, eer
from crossvoice.runtime.cache import the_cache
from crossvoice.systems.svm.ngrams import train_ngram_extractor

VOCABULARY = [a + b for a in "bdfgklmnprst" for b in ("a", "e", "i", "o", "u")]


def worded(path, text_of):
    corpus = crossvoice.read_corpus(path)
    return Corpus(corpus.name, tuple(replace(each, labels={**each.labels, "text": text_of(each)}) for each in corpus))


def chatter(habits):
    """Random words. With `habits`, each speaker often puts two of their own together."""

    def text_of(recording):
        speaker, take = map(int, recording.labels["take"][1:].split("-"))
        phrases = np.random.default_rng(speaker).choice(VOCABULARY, (4, 2))
        rng = np.random.default_rng([speaker, take, 1])
        pairs = [
            rng.choice(phrases) if habits and rng.random() < 0.12 else rng.choice(VOCABULARY, 2) for _ in range(200)
        ]
        return " ".join(np.ravel(pairs))

    return text_of


@pytest.fixture
def ngram_llrs(protocol, train, score, tmp_path):
    def llrs(habits):
        paths = protocol.train, protocol.enroll, protocol.test
        corpus, enroll, test = (worded(path, chatter(habits)) for path in paths)
        crossvoice.save_model(train("word-ngram", corpus), tmp_path / "model")
        return score(crossvoice.load_model(tmp_path / "model"), enroll, test)

    return llrs


def test_ngrams_separate_speakers_by_planted_habits(ngram_llrs, trials):
    llrs = ngram_llrs(habits=True)
    assert eer(llrs, trials.is_target) < 0.15
    assert cllr(llrs, trials.is_target) < 0.5


def test_ngrams_claim_almost_nothing_of_speakers_without_habits(ngram_llrs, trials):
    llrs = ngram_llrs(habits=False)
    assert eer(llrs, trials.is_target) > 0.35
    assert cllr(llrs, trials.is_target) < 1.05
    assert np.abs(llrs).max() < np.log(2)


def test_ngrams_are_the_commonest_that_speakers_share_as_shares_of_their_length():
    texts = [("ana", "you know you know what secret"), ("ben", "you know what i know")]
    phrases = train_ngram_extractor([(speaker, text.split()) for speaker, text in texts], order=3, most=4)
    assert phrases.vocabulary == ("know", "know what", "you", "you know")
    found = phrases.frequencies(["you", "know", "you", "do", "not"]).matrix.toarray()
    np.testing.assert_allclose(found, [[1 / 5, 0, 2 / 5, 1 / 4]])


def test_the_papers_sizes_are_the_defaults_and_come_down_with_a_note(protocol, caplog):
    corpus = crossvoice.read_corpus(protocol.train)
    few = Corpus("few", tuple(each for each in corpus if int(each.speaker[1:]) < 5))
    recipe = crossvoice.make_recipe("sri-gmm+constrained-gmm+mllr-svm", {"calibrate": False, "seed": 77})
    facts = [each.system.facts() for each in crossvoice.train_model(few, recipe).systems]
    for asked in ("2048 Gaussians", "512 Gaussians", "1024 Gaussians", "40 eigenchannels", "32 nuisance", "both sexes"):
        assert asked in caplog.text
    assert len(facts[1]["gaussians"]) == 5
    assert facts[2]["features"] == 24_960


@pytest.mark.parametrize("constraint", ["nuclei", "one-syllable-words"])
def test_a_subsystem_works_alone(constraint, train, score, trials):
    changes = {"constrained-gmm": {"constraints": [constraint], "ubm": {"components": 8}, "eigenchannels": 4}}
    assert eer(score(train("constrained-gmm", changes=changes, calibrate=False), raw=True), trials.is_target) < 0.35


@pytest.mark.parametrize("system", ["constrained-gmm", "mllr-svm"])
def test_a_test_in_which_no_word_is_found_gives_no_evidence_of_a_match(system, protocol, trained, score, caplog):
    llrs = score(trained(system), test=worded(protocol.test, lambda _: "zxqv"))
    assert not llrs.any()
    assert "weakened for words that do not fit" in caplog.text


def test_a_constraint_that_training_never_meets_is_refused(protocol, train):
    corpus = worded(protocol.train, lambda _: "zxqv")
    for system, cause in (("constrained-gmm", "constraint 'nuclei'"), ("mllr-svm", "could be aligned")):
        with pytest.raises(crossvoice.CrossvoiceError, match=cause):
            train(system, Corpus("few", corpus.recordings[:12]))


def test_compare_recognises_the_words_itself_and_caches_nothing(trained, tmp_path, monkeypatch):
    model = trained("mllr-svm")
    monkeypatch.setenv("CROSSVOICE_CACHE", str(tmp_path))
    assert np.isfinite(crossvoice.compare(CLIPS / "john-test.opus", CLIPS / "cori-test.opus", model=model).llr)
    assert the_cache().size() == 0


def test_plain_fusion_has_one_weight_for_each_system_and_keeps_it_when_calibrated_again(protocol, train, trained):
    plain = train("ubm-sms+ivector", fusion="plain")
    again = crossvoice.calibrate_model(plain, crossvoice.read_corpus(protocol.test))
    weights = [
        len(np.unique(each.calibrator.calibration.slopes)) for each in (plain, again, trained("ubm-sms+ivector"))
    ]
    assert weights == [2, 2, 8]

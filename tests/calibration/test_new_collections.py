"""Strangers who are more alike than those of the training corpus, with and without a reference population."""

from dataclasses import replace

import numpy as np
import pytest
from planted import among_speakers

import crossvoice
from crossvoice import CrossvoiceError, FalseAcceptRate
from crossvoice.calibration import adaptation
from crossvoice.calibration.likeness import with_alike_strangers
from crossvoice.calibration.rounds import deal_rounds
from crossvoice.conditions.labelling import extract_corpus
from crossvoice.corpus.recording import Corpus, NoAudio, Recording
from crossvoice.corpus.vectors import stored_vectors
from crossvoice.report.model_card import model_lines, model_record

SIZE = 96


def voices(speakers, takes, likeness, seed):
    """[speakers * takes, SIZE] vectors, of whose voice all speakers share the part `likeness`."""
    shared, rng = np.random.default_rng(round(1000 * likeness)).normal(size=SIZE), np.random.default_rng(seed)
    own = likeness**0.5 * shared + (1 - likeness) ** 0.5 * rng.normal(size=(speakers, SIZE))
    return np.repeat(own, takes, axis=0) + 0.65 * rng.normal(size=(speakers * takes, SIZE))


def corpus_of(vectors, speakers=None, labels=None):
    recordings = (
        Recording(str(i), NoAudio(str(i)), speakers and speakers[i], labels[i] if labels else {})
        for i in range(len(vectors))
    )
    return crossvoice.with_vectors(
        Corpus("made", tuple(recordings)), dict(zip(map(str, range(10**6)), vectors, strict=False))
    )


def probes_of(model, vectors):
    return model.probe_stored(stored_vectors(one.source for one in corpus_of(vectors)), [None] * len(vectors))


def errors(model, likeness):
    """False accepts and misses at the default point, and Cllr."""
    probes = probes_of(model, voices(100, 2, likeness, seed=9))
    sides, same = (model.enrol([[probe] for probe in probes[::2]], [None] * 100), probes[1::2]), np.eye(100, dtype=bool)
    llrs = model.llrs(*sides)
    accepted = llrs > model.thresholds(*sides, FalseAcceptRate())
    return accepted[~same].mean(), 1 - accepted[same].mean(), crossvoice.error_rates(llrs.ravel(), same.ravel()).cllr


@pytest.fixture(scope="module")
def broad():
    return corpus_of(voices(60, 3, 0, seed=0), [f"s{i // 3}" for i in range(180)])


@pytest.fixture(scope="module")
def general(broad):
    return crossvoice.train_model(broad, crossvoice.make_recipe("neural"))


def test_non_targets_are_raised_by_their_share_of_the_way_to_the_targets():
    trials = among_speakers(60, 6, np.random.default_rng(0))
    raised, levels = with_alike_strangers(trials, np.random.default_rng(0))
    gap = trials.scores[trials.is_target].mean() - trials.scores[~trials.is_target].mean()
    np.testing.assert_allclose((raised.scores - trials.scores)[:, 0], gap * 0.15 * levels, atol=1e-6)
    assert not levels[trials.is_target].any()


def test_a_population_whose_strangers_are_alike_already_is_not_raised_twice():
    parts = [among_speakers(40, 6, np.random.default_rng(seed)) for seed in range(5)]
    parts = [replace(part, populations=part.populations + i) for i, part in enumerate(parts)]
    parts[4].scores[~parts[4].is_target] += 3
    trials = type(parts[0]).joined(parts)
    rise = with_alike_strangers(trials, np.random.default_rng(0))[0].scores - trials.scores
    assert rise[trials.populations == 4].max() < 0.2 < 1.2 < rise[trials.populations == 0].max()


def test_a_model_of_one_corpus_keeps_out_the_strangers_of_a_narrower_one(general):
    false_accepts, misses, cllr = errors(general, 0.45)
    assert false_accepts < 0.01
    assert misses < 0.1
    assert cllr < 0.2
    for_its_own = crossvoice.calibrate_model(
        general, corpus_of(voices(60, 3, 0, 1), [f"t{i // 3}" for i in range(180)])
    )
    assert errors(for_its_own, 0)[2] < errors(general, 0)[2]
    assert errors(for_its_own, 0.45)[0] > 0.05


def test_a_recipe_can_ask_for_a_matched_calibration(broad, general):
    matched = crossvoice.train_model(broad, crossvoice.make_recipe("neural", {"calibration": "matched"}))
    assert matched.id == general.id
    assert errors(matched, 0)[2] < errors(general, 0)[2]
    assert errors(matched, 0.45)[0] > 0.05


@pytest.mark.parametrize("repeats", [0, 5])
def test_twelve_unlabelled_strangers_mend_a_collection_beyond_that(general, repeats, tmp_path, caplog):
    strangers = voices(12, 6, 0.6, seed=1)
    adapted = crossvoice.calibrate_model(general, corpus_of(np.vstack([strangers[::6], strangers[1 : 1 + repeats]])))
    assert adapted.id == general.id
    assert len(adapted.population.probes) == pytest.approx(12, abs=1)
    assert ("sound like the speaker of another recording" in caplog.text) >= bool(repeats)
    assert errors(general, 0.6)[0] > 0.1
    false_accepts, misses, _ = errors(adapted, 0.6)
    assert false_accepts < 0.025
    assert misses < 0.1
    assert errors(adapted, 0)[0] < 0.01  # and so are strangers from elsewhere
    crossvoice.save_model(adapted, tmp_path / "adapted")
    assert errors(crossvoice.load_model(tmp_path / "adapted"), 0.6) == errors(adapted, 0.6)
    assert "Calibrated on made: a reference population of 1" in "".join(model_lines(model_record(adapted)))


def test_a_second_population_replaces_the_first(general):
    first, second = (corpus_of(voices(12, 1, likeness, seed=1)) for likeness in (0.6, 0.2))
    once, twice = (crossvoice.calibrate_model(m, second) for m in (general, crossvoice.calibrate_model(general, first)))
    assert once.identity.calibration_id == twice.identity.calibration_id != general.identity.calibration_id


@pytest.mark.parametrize(("speakers", "takes", "reason"), [(9, 1, "10 or more"), (1, 12, "very few")])
def test_too_few_people_are_refused(general, speakers, takes, reason):
    with pytest.raises(CrossvoiceError, match=reason):
        crossvoice.calibrate_model(general, corpus_of(voices(speakers, takes, 0.1, seed=1)))


def test_held_out_corrections_match_a_naive_loop():
    surprises, naive = np.random.default_rng(0).normal(size=(9, 9)), []
    ranked = np.array([sorted(np.delete(row, i), reverse=True) for i, row in enumerate(surprises)])
    level, closeness = ranked[:, :4].mean(), ranked[:, :2].mean()
    for i, j in np.argwhere(~np.eye(9, dtype=bool)):
        sides = (np.delete(side, [i, j]) for side in (surprises[i], surprises[:, j]))
        excess = sum(max(0, np.mean(sorted(side)[-2:]) - closeness) for side in sides)
        naive.append(surprises[i, j] - level - 0.4 * excess)
    np.testing.assert_allclose(adaptation._held_out(surprises), naive)


def test_small_populations_are_held_out_whole_and_a_large_one_by_speakers():
    populations = ["large"] * 100 + [name for name in "abcd" for _ in range(20)]
    labels = [{"population": name} for name in populations for _ in range(2)]
    data = extract_corpus(corpus_of(voices(180, 2, 0, 0), [f"s{i // 2}" for i in range(360)], labels), [], [])
    rounds, tested = deal_rounds(data, np.random.default_rng(0), 0.15), set()
    for held_out in rounds:
        kept = {example.population for example in data.without(held_out.excluded).examples}
        assert "large" in kept
        for _, fold in held_out.folds:
            (population,) = {example.population for example in fold.examples}
            assert fold.speakers <= held_out.excluded
            assert (population in kept) == (population == "large")
            tested.add(population)
    assert tested == set(populations)


def test_a_recipe_can_fix_what_plda_would_search_for(broad):
    given = {"between_shrinkage": 0.33, "within_shrinkage": 0.44, "speaker_share": 0.55, "cosine_share": 0.25}
    model = crossvoice.train_model(broad, crossvoice.make_recipe("neural", {"plda": given}))
    assert model.systems[0].trained.back_end.facts() == given

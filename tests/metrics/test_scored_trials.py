"""`evaluate` treats scores in memory as it treats their files."""

import numpy as np
import pytest

from crossvoice import CrossvoiceError, evaluate, read_corpus, read_trials, write_scores
from crossvoice.corpus.scores import ScoredTrials
from crossvoice.corpus.trials import Trials


@pytest.fixture
def scored(protocol):
    trials = read_trials(protocol.trials)
    scores = np.random.default_rng(0).normal(trials.is_target)
    return ScoredTrials(trials, (16 * scores).round() / 16)  # exact in a file's decimals too


def figures(system):
    return [(result.rates, result.eer_interval) for result in (system.pooled, *system.cells.values())]


def test_objects_give_the_results_of_their_files(scored, protocol, tmp_path):
    write_scores(path := str(tmp_path / "scores.txt"), scored.trials, scored.scores)
    corpora = {"enroll": protocol.enroll, "test": protocol.test}
    (expected,) = evaluate(path, trials=protocol.trials, resamples=100, **corpora).systems
    loaded = {name: read_corpus(table) for name, table in corpora.items()}
    systems = evaluate(path, scored, by="condition", resamples=100, **loaded).systems
    assert [system.name for system in systems] == ["scores", "scores (2)"]
    assert len(expected.cells) == 4
    assert figures(systems[0]) == figures(systems[1]) == figures(expected)


def test_scores_are_joined_by_id_and_gaps_are_named(scored):
    trials = scored.trials
    backwards = Trials(trials.enroll_ids, trials.test_ids, trials.enroll[::-1], trials.test[::-1])
    first, second = evaluate(scored, ScoredTrials(backwards, scored.scores[::-1]), resamples=0).systems
    assert first.pooled.rates == second.pooled.rates
    kept = np.arange(len(trials)) > 0
    with pytest.raises(CrossvoiceError, match=r"short has no score for 1 of .*s100-0-mic s100-1-mic"):
        evaluate(scored, ScoredTrials(trials.select(kept), scored.scores[kept], name="short"))
    with pytest.raises(CrossvoiceError, match="does not say which trials are targets"):
        evaluate(ScoredTrials(backwards, scored.scores))


def test_raw_scores_have_no_cllr(scored):
    rates = evaluate(ScoredTrials(scored.trials, scored.scores, raw=True), resamples=0).systems[0].pooled.rates
    assert rates.cllr is None
    assert 0 < rates.eer < 0.5


@pytest.mark.parametrize("spoil", [lambda scores: scores[1:], lambda scores: scores * np.nan])
def test_each_trial_needs_a_finite_score(scored, spoil):
    with pytest.raises(CrossvoiceError, match="one finite score for each"):
        ScoredTrials(scored.trials, spoil(scored.scores))

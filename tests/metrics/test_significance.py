import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from crossvoice.metrics.analysis import KeyedScores, analyse
from crossvoice.metrics.bootstrap import draw_speakers, resampled_eers
from crossvoice.metrics.error_rates import eer
from crossvoice.metrics.significance import ResampledEer, eer_interval, holm, relative_p_value

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "bootstrap_coverage.py")


def trial_key(speakers, conditions=1):
    return SIMULATION["simulated_trial_key"](SIMULATION["Scenario"](speakers, 0.1, conditions))


@pytest.mark.parametrize(("speakers", "decimals"), [(3, 6), (8, 6), (8, 0)])
def test_a_draw_is_the_trial_list_with_its_speakers_repeated(speakers, decimals):
    trials = trial_key(speakers)
    scores = (np.random.default_rng(0).normal(size=len(trials.is_target)) + trials.is_target).round(decimals)
    draws = draw_speakers(speakers, 60, seed=0)
    expected = []
    for drawn in draws:
        copies = [drawn[a] if a == b else drawn[a] * drawn[b] for a, b in trials.speakers.T]
        expected.append(eer(scores.repeat(copies), trials.is_target.repeat(copies)))
    assert (draws.sum(axis=1) == speakers).all()
    assert (None in expected) == (speakers == 3)
    found = resampled_eers(scores, trials.is_target, trials.speakers, draws)
    np.testing.assert_allclose(found, np.array(expected, float), atol=1e-12)


@pytest.mark.parametrize("errors", [0, 20])
def test_independent_trials_get_the_exact_binomial_interval(errors):
    rate = errors / 200
    resampled = rate + np.array([-1, 1]) * np.sqrt(rate * (1 - rate) / 200)
    expected = stats.binomtest(errors, 200 if errors else 400).proportion_ci()
    assert eer_interval(ResampledEer(rate, resampled, 200, 200)) == pytest.approx(tuple(expected))


def test_the_p_value_is_students_on_the_log_ratio():
    baseline = ResampledEer(0.1, np.array([0.1, 0.1]), speakers=10, targets=50)
    other = ResampledEer(0.3, 0.4 * np.exp([-0.25, 0.25]) - 0.1, speakers=10, targets=50)
    assert relative_p_value(baseline, other) == pytest.approx(2 * stats.t.sf(np.log(2) / 0.25, 9))


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_a_perfect_baseline_is_beaten_by_chance_but_not_by_one_speaker():
    trials = trial_key(30)
    perfect = trials.is_target.astype(float)
    systems = {
        "perfect": perfect,
        "same": perfect,
        "misses one speaker": np.where(trials.is_target & (trials.speakers[0] == 0), -1, perfect),
        "chance": np.random.default_rng(0).normal(size=len(perfect)),
    }
    baseline, *others = analyse({name: KeyedScores(one, trials) for name, one in systems.items()}).systems
    assert baseline.pooled.eer_interval == pytest.approx((0, 0.011), abs=0.001)
    assert [one.pooled.change.verdict for one in others] == ["neither", "neither", "worse"]
    assert [one.pooled.change.relative for one in others] == [None] * 3


def test_cells_are_corrected_for_their_number():
    trials, rng = trial_key(12, conditions=2), np.random.default_rng(0)
    systems = {
        name: KeyedScores(rng.normal(size=len(trials.is_target)) + shift * trials.is_target, trials)
        for name, shift in [("weak", 1), ("strong", 4)]
    }
    weak, strong = analyse(systems, resamples=200).systems
    alone = [relative_p_value(weak.cells[pair].resampled, one.resampled) for pair, one in strong.cells.items()]
    assert min(one.change.p_value for one in strong.cells.values()) == pytest.approx(4 * min(alone))
    assert strong.pooled.change.verdict == "better"


def test_four_speakers_give_a_difference_but_no_verdict():
    trials = trial_key(4)
    systems = {"a": KeyedScores(1.0 * trials.is_target, trials), "b": KeyedScores(-1.0 * trials.is_target, trials)}
    result = analyse(systems).systems[1].pooled
    assert (result.change.absolute, result.change.verdict, result.eer_interval) == (0.5, None, None)


def test_intervals_cover_and_verdicts_seldom_cry_wolf():
    scenario = SIMULATION["Scenario"](speakers=20, eer=0.1, conditions=2)
    outcome = SIMULATION["simulate"](scenario, experiments=80, resamples=100)
    assert 0.91 <= outcome.coverage <= 0.995
    assert 0.90 <= outcome.difference_coverage <= 0.99
    assert outcome.false_alarms <= 0.1
    assert outcome.power >= 0.5

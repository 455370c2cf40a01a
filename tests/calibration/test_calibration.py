from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import among_speakers, planted, side, ten_seconds, true_llr
from scipy import stats
from scipy.optimize import approx_fprime

from crossvoice.calibration.calibrator import train_calibrator
from crossvoice.calibration.evidence import CalibratedScores, student_quantile
from crossvoice.calibration.fitting import _problem, fit_calibration
from crossvoice.calibration.transform import Bounds, Calibration
from crossvoice.metrics.error_rates import cllr


def validated(trials):
    return train_calibrator(trials, across_sessions=True)


def with_random_measures(trials):
    rng = np.random.default_rng(0)
    sides = trials.enrolments, trials.tests
    enrolments, tests = (replace(given, measures=rng.random(given.measures.shape)) for given in sides)
    return replace(trials, enrolments=enrolments, tests=tests)


def interval(calibrator, scores):
    sides = ten_seconds(1), ten_seconds(len(scores))
    return np.array(CalibratedScores(calibrator, [scores[None]], *sides, np.ones(1)).interval())[:, 0]


@pytest.mark.parametrize("systems", [1, 2])
def test_planted_likelihood_ratios_are_recovered_in_every_pair(systems):
    calibration = fit_calibration(planted(20_000, systems=systems)[0])
    unseen, truth = planted(20_000, seed=1, systems=systems)
    assert cllr(unseen.llrs(calibration), unseen.is_target) < cllr(truth, unseen.is_target) + 0.02


def test_the_gradient_matches_finite_differences():
    start, _, objective = _problem(with_random_measures(planted(300, systems=2)[0]))
    point = start + 0.2 * np.random.default_rng(0).normal(size=len(start))
    np.testing.assert_allclose(
        objective(point)[1], approx_fprime(point, lambda x: objective(x)[0], 1e-7), rtol=1e-3, atol=1e-2
    )


def test_a_matrix_of_llrs_and_a_list_of_them_follow_the_formula():
    rng = np.random.default_rng(0)
    tables, durations, qualities = rng.random((2, 2, 2)), rng.normal(size=(2, 2)), rng.normal(size=(2, 8))
    calibration = Calibration(tables[:1], tables[1], *durations, np.array([30.0, 15.0]), *qualities, 0.7)
    enrolments = side(rng.dirichlet([1, 1], 3), np.array([2.0, 9.0, 500.0]), rng.random((3, 4)))
    tests, scores = side(rng.dirichlet([1, 1], 3), rng.uniform(2, 20, 3), rng.random((3, 4))), rng.normal(size=(3, 3))
    matrix = calibration.llrs([scores], enrolments, tests)
    for (e, t), llr in np.ndenumerate(matrix):
        short = np.minimum([enrolments.seconds[e], tests.seconds[t]], [30, 15]) ** -0.5
        first, second = np.sqrt([enrolments.measures[e], tests.measures[t]])
        gain, shift = durations @ short
        quality_gain, quality_shift = qualities @ [*(first - second) ** 2, *(first * second)]
        cells = tables[0] * scores[e, t] + tables[1]
        line = sum(enrolments.conditions[e, a] * tests.conditions[t, b] * cells[a, b] for a, b in np.ndindex(2, 2))
        assert llr == pytest.approx(np.exp(quality_gain) * (np.exp(gain) * line + shift + quality_shift) + 0.7)
    listed = replace(planted(3)[0], scores=scores.diagonal()[:, None], enrolments=enrolments, tests=tests)
    np.testing.assert_allclose(listed.llrs(calibration), matrix.diagonal())
    np.testing.assert_allclose(calibration.scaled(2, -1).llrs([scores], enrolments, tests), 2 * matrix - 1)


@pytest.mark.parametrize("noise_of_targets", [0.3, 0.9], ids=["as for strangers", "more often"])
def test_noise_that_both_sides_share_is_no_evidence(noise_of_targets):
    trials, rng = planted(20_000)[0], np.random.default_rng(1)
    noisy = rng.random(20_000) < np.where(trials.is_target, noise_of_targets, 0.3)
    trials.enrolments.measures[:, 0] = trials.tests.measures[:, 0] = noisy
    trials.scores[noisy] += 2
    calibration = fit_calibration(trials)
    llrs = trials.llrs(calibration)
    assert calibration.quality_shifts[4] <= 0
    if noise_of_targets == 0.3:
        assert llrs[noisy & ~trials.is_target].mean() == pytest.approx(llrs[~noisy & ~trials.is_target].mean(), abs=0.3)


def test_sound_that_no_trial_had_gives_little_evidence():
    calibration, usual = fit_calibration(planted(5000)[0]), side(np.eye(2)[:1], np.array([10.0]))
    strange = replace(usual, measures=np.array([[0, 0, 0, 1.0]]))
    familiar, unfamiliar = (calibration.llrs([np.array([[8.0]])], one, one).item() for one in (usual, strange))
    assert familiar > 5
    assert abs(unfamiliar) < 1


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_bounds_hold_and_keep_the_order(targets, nontargets):
    bounds = Bounds.supported_by(targets, nontargets)
    bounded = bounds.apply(np.linspace(-100, 100, 401))
    assert (np.diff(bounded) > 0).all()
    assert -np.log(targets + 2) < bounded[0] < bounded[-1] < np.log(nontargets + 2)
    assert bounds.apply(np.array(0.2)) == pytest.approx(0.2, abs=1e-3)


def test_a_threshold_gives_its_false_accept_rate_on_new_trials():
    calibrator = validated(planted(30_000)[0])
    unseen, _ = planted(200_000, seed=1)
    llrs = calibrator.bounds.apply(unseen.llrs(calibrator.calibration))
    crossed = ~unseen.is_target & (unseen.enrolments.conditions[:, 0] == 1) & (unseen.tests.conditions[:, 1] == 1)

    def threshold(rate):
        return calibrator.bounds.apply(np.array(calibrator.strangers.threshold(rate, 0, 1, short=False, poor=False)))

    assert np.mean(llrs[crossed] >= threshold(0.01)) == pytest.approx(0.01, rel=0.4)
    assert np.mean(llrs[crossed] >= threshold(1e-4)) <= 1e-4
    assert threshold(0.5) == 0
    assert calibrator.errors_at(0.01)[1] == pytest.approx(0.01, rel=0.2)
    assert calibrator.errors_at(0.01)[0] > calibrator.errors_at(0.05)[0]


def test_fewer_speakers_give_wider_intervals_and_two_give_no_calibration():
    rng = np.random.default_rng(0)
    few, many = (np.ptp(interval(validated(among_speakers(count, 3, rng)), np.array([2.0]))) for count in (8, 80))
    assert few > 2 * many > 0
    assert validated(planted(100, speakers=2)[0]) is None


@pytest.mark.parametrize("separation", [2.5, 4.5, 7])
def test_intervals_from_16_speakers_cover_the_true_llr_or_understate_it(separation):
    rng, scores = np.random.default_rng(0), separation / 2 + np.array([-separation / 2, -0.5, 0.5, separation / 2])
    covered, overstated, typical_target = [], [], []
    for _ in range(30):
        calibrator = validated(among_speakers(16, separation, rng))
        (low, high), truth = interval(calibrator, scores), calibrator.bounds.apply(true_llr(scores, separation))
        covered += [(low - 0.1 <= truth) & (truth <= high + 0.1)]
        overstated += [np.where(truth > 0, low - truth, truth - high) > 0.1]
        typical_target += [low[-1]]
    assert np.mean(overstated) < 0.06
    assert np.quantile(typical_target, 0.1) > 0
    if separation < 7:  # Trials with no error at all cannot show how much stronger the evidence is.
        assert np.mean(covered) > 0.9


@pytest.mark.parametrize("degrees", range(1, 8))
def test_the_quantile_of_students_t_is_scipys(degrees):
    assert student_quantile(0.975, degrees) == pytest.approx(stats.t.ppf(0.975, degrees), abs=1e-5)


def test_unfamiliar_sound_keeps_its_evidence_if_many_trials_show_that_it_holds():
    trials, truth = planted(20_000)
    trials.enrolments.measures[::2, -1] = trials.tests.measures[::2, -1] = 1
    llrs = trials.llrs(fit_calibration(trials))
    assert cllr(llrs[::2], trials.is_target[::2]) < cllr(truth[::2], trials.is_target[::2]) + 0.1

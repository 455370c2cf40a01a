import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import approx_fprime

from crossvoice.calibration.calibrator import student_quantile, train_calibrator
from crossvoice.calibration.fitting import LabelledTrials, _problem, fit_calibration
from crossvoice.calibration.transform import Bounds, SideInformation
from crossvoice.metrics.error_rates import cllr


def planted(count, seed=0, systems=1, speakers=200):
    """Trials with known true LLRs, whose scores are scaled and shifted in each pair of conditions."""
    rng = np.random.default_rng(seed)
    is_target = rng.random(count) < 0.3
    a, b = rng.integers(2, size=(2, count))
    seconds = rng.uniform(2, 30, (2, count))
    # With two systems, each is deaf in one test condition.
    separation = np.where(a == b, 3.0, 2.0) * np.array([b != s if systems > 1 else b >= 0 for s in range(systems)])
    evidence = rng.normal(separation * is_target)
    llrs = (separation * evidence - separation**2 / 2).sum(axis=0)
    enrolled = rng.integers(speakers, size=count)
    pairs = np.stack(
        [enrolled, np.where(is_target, enrolled, (enrolled + rng.integers(1, speakers, count)) % speakers)], axis=1
    )
    sides = SideInformation(np.eye(2)[a], seconds[0]), SideInformation(np.eye(2)[b], seconds[1])
    return LabelledTrials(evidence * (1 + b) + 5 * a - 3 * b, *sides, is_target, pairs, 2 * pairs + [0, 1]), llrs


def validated(trials):
    return train_calibrator(trials, np.zeros(len(trials.is_target), int), across_sessions=True)


@pytest.mark.parametrize("systems", [1, 2])
def test_planted_likelihood_ratios_are_recovered_in_every_pair(systems):
    calibration = fit_calibration(planted(20_000, systems=systems)[0])
    unseen, truth = planted(20_000, seed=1, systems=systems)
    assert cllr(unseen.llrs(calibration), unseen.is_target) < cllr(truth, unseen.is_target) + 0.02


def test_the_gradient_matches_finite_differences():
    start, _, objective = _problem(planted(300, systems=2)[0])
    point = start + 0.2 * np.random.default_rng(0).normal(size=len(start))
    np.testing.assert_allclose(
        objective(point)[1], approx_fprime(point, lambda x: objective(x)[0], 1e-7), rtol=1e-3, atol=1e-2
    )


def test_a_matrix_of_llrs_follows_the_formula():
    trials, _ = planted(2000)
    calibration, rng = fit_calibration(trials), np.random.default_rng(0)
    enrolments = SideInformation(rng.dirichlet([1, 1], 3), np.array([2.0, 9.0, 500.0]))
    tests, scores = SideInformation(rng.dirichlet([1, 1], 4), rng.uniform(2, 20, 4)), rng.normal(size=(3, 4))
    for (e, t), llr in np.ndenumerate(calibration.llrs([scores], enrolments, tests)):
        short = np.minimum([enrolments.seconds[e], tests.seconds[t]], calibration.longest) ** -0.5
        cells = calibration.slopes[0] * scores[e, t] + calibration.offsets
        line = sum(enrolments.conditions[e, a] * tests.conditions[t, b] * cells[a, b] for a, b in np.ndindex(2, 2))
        assert llr == pytest.approx(np.exp(calibration.gains @ short) * line + calibration.shifts @ short)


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
    trials, own_pair = calibrator.similar_trials(0, 1, seconds=20)
    assert own_pair
    assert np.mean(llrs[crossed] >= calibrator.threshold(0.01, trials)) == pytest.approx(0.01, rel=0.4)
    assert np.mean(llrs[crossed] >= calibrator.threshold(1e-4, trials)) <= 1e-4
    assert calibrator.threshold(0.5, trials) == 0


def test_fewer_speakers_give_wider_errors_and_one_gives_no_calibration():
    one = SideInformation(np.eye(2)[:1], np.array([10.0]))
    errors = [
        validated(planted(count, speakers=count // 50)[0]).standard_error([np.array([[2.5]])], one, one)
        for count in (500, 20_000)
    ]
    assert errors[0] > 2 * errors[1] > 0
    assert validated(planted(100, speakers=2)[0]) is None


@pytest.mark.parametrize("degrees", range(1, 8))
def test_the_quantile_of_students_t_is_scipys(degrees):
    assert student_quantile(0.975, degrees) == pytest.approx(stats.t.ppf(0.975, degrees), abs=1e-5)

import math
from itertools import combinations

import numpy as np
import pytest
from llreval.cllr import cllr as reference_cllr
from llreval.cllr import min_cllr as reference_min_cllr
from llreval.pav_rocch import PAV, ROCCH

from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import DetectionCost, ErrorRates, cllr, eer, error_rates


def trials(seed, count=400, decimals=6):
    rng = np.random.default_rng(seed)
    is_target = rng.permutation(count) < count // 4
    return (2 * rng.normal(size=count) + 3 * is_target - 1).round(decimals), is_target


def operating_points(scores, is_target):
    thresholds = [*np.unique(scores), math.inf]
    return [((scores[is_target] < at).mean(), (scores[~is_target] >= at).mean()) for at in thresholds]


@pytest.mark.parametrize("seed", range(4))
def test_figures_agree_with_llreval(seed):
    scores, is_target = trials(seed)
    pav = PAV(scores, is_target.astype(int))
    rates = error_rates(scores, is_target)
    assert rates.eer == eer(scores, is_target) == pytest.approx(ROCCH(pav).EER(), abs=1e-6)
    assert rates.min_cllr == pytest.approx(reference_min_cllr(pav))
    assert rates.cllr == pytest.approx(reference_cllr(scores[is_target], scores[~is_target]))
    assert (rates.targets, rates.nontargets) == (100, 300)


@pytest.mark.parametrize("seed", range(4))
def test_eer_of_tied_scores_is_the_best_mixture_of_two_thresholds(seed):
    scores, is_target = trials(seed, decimals=0)
    crossings = [
        miss + (other_miss - miss) * (alarm - miss) / ((alarm - miss) - (other_alarm - other_miss))
        for (miss, alarm), (other_miss, other_alarm) in combinations(operating_points(scores, is_target), 2)
        if miss <= alarm and other_miss > other_alarm
    ]
    assert eer(scores, is_target) == pytest.approx(min(crossings))


@pytest.mark.parametrize(("prior", "miss_cost", "alarm_cost"), [(0.01, 1, 1), (0.01, 10, 1), (0.9, 1, 2)])
def test_costs_follow_their_definition(prior, miss_cost, alarm_cost):
    scores, is_target = trials(0, decimals=1)
    weights = np.array([prior * miss_cost, (1 - prior) * alarm_cost])
    accepted = np.exp(scores) * weights[0] >= weights[1]
    actual = [1 - accepted[is_target].mean(), accepted[~is_target].mean()]
    rates = error_rates(scores, is_target, cost=DetectionCost(prior, miss_cost, alarm_cost))
    assert rates.min_dcf == pytest.approx(min(operating_points(scores, is_target) @ weights) / min(weights))
    assert rates.act_dcf == pytest.approx(actual @ weights / min(weights))


def test_equal_scores_give_one_half_in_any_order():
    for targets in combinations(range(8), 4):
        rates = error_rates(np.zeros(8), np.isin(np.arange(8), targets))
        assert (rates.eer, rates.min_dcf, rates.cllr, rates.min_cllr) == pytest.approx((0.5, 1, 1, 1))


def test_a_certain_and_right_system_has_no_error():
    rates = error_rates(np.array([np.inf, 800, -800, -np.inf]), np.array([True, True, False, False]))
    assert rates == ErrorRates(0, 0, 0, 0, 0, 2, 2)


@pytest.mark.parametrize("key", [[], [True, True], [False]])
def test_one_kind_of_trial_is_undefined(key):
    scores, is_target = np.zeros(len(key)), np.array(key, bool)
    assert error_rates(scores, is_target) == ErrorRates(*[None] * 5, key.count(True), key.count(False))
    assert eer(scores, is_target) is cllr(scores, is_target) is None


def test_nan_scores_are_refused():
    with pytest.raises(CrossvoiceError, match="NaN"):
        error_rates(np.array([np.nan, 0]), np.array([True, False]))


@pytest.mark.parametrize("values", [(0, 1, 1), (1, 1, 1), (math.nan, 1, 1), (0.5, 0, 1), (0.5, 1, math.inf)])
def test_impossible_applications_are_refused(values):
    with pytest.raises(CrossvoiceError):
        DetectionCost(*values)

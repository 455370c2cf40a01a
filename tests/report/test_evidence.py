"""Words and figures never claim more than the interval supports."""

import math
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.report.evidence import evidence_in_words, ratio_figures, support_in_words


def logs(*ratios):
    return tuple(map(math.log, ratios))


def test_a_large_ratio_whose_interval_includes_1_is_inconclusive():
    interval = logs(0.063, 501)
    assert evidence_in_words(interval).startswith("inconclusive, as the 95 % interval includes a ratio of 1")
    assert support_in_words(interval) == "no support for either proposition"
    assert ratio_figures(math.log(300), interval) == "300 (95 % interval 1/16 to 510)"


@pytest.mark.parametrize(
    ("ratios", "words", "support"),
    [
        ((99.9, 5000), "at least 99 times more likely if one speaker", "moderate support for one speaker"),
        ((1234, 5000), "at least 1,200 times more likely if one speaker", "strong support for one speaker"),
        ((1 / 900, 1 / 2.58), "at least 2.5 times more likely if two speakers", "weak support for two speakers"),
        ((1.05, 5000), "though perhaps barely, if one speaker", "no support for either proposition"),
    ],
)
def test_words_go_by_the_end_nearer_to_1(ratios, words, support):
    assert words in evidence_in_words(logs(*ratios))
    assert support_in_words(logs(*ratios)) == support


@given(st.lists(st.floats(-30, 30), min_size=3, max_size=3).map(sorted))
def test_rounding_never_narrows_the_interval(llrs):
    low, llr, high = llrs
    ends = re.search(r"interval (\S+) to (\S+)\)", ratio_figures(llr, (low, high)).replace(",", "")).groups()
    shown = [math.log(1 / Fraction(end[2:]) if end.startswith("1/") else Fraction(end)) for end in ends]
    assert low - 0.1 < shown[0] <= low + 1e-12
    assert high - 1e-12 <= shown[1] < high + 0.1

from itertools import product

import numpy as np

from crossvoice.calibration.trial_rule import TrialRule


def test_the_key_is_that_of_checking_the_pairs_one_by_one():
    speakers, sessions, takes, sexes = np.random.default_rng(0).integers(3, size=(4, 40))
    enrolled, tested = np.arange(5, 30), np.arange(40)
    is_trial, is_target = TrialRule(speakers, [sessions, takes], [sexes]).key(enrolled, tested)
    for (row, a), b in product(enumerate(enrolled), tested):
        too_alike = speakers[a] == speakers[b] and (sessions[a] == sessions[b] or takes[a] == takes[b])
        assert is_trial[row, b] == (sexes[a] == sexes[b] and not too_alike)
        assert is_target[row, b] == (speakers[a] == speakers[b])

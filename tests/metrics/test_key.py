"""Whatever takes a key takes it as booleans or as 1 and 0."""

import numpy as np
import pytest

from crossvoice.corpus.trials import Trials
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.analysis import KeyedScores, analyse
from crossvoice.metrics.bootstrap import draw_speakers, resampled_eers
from crossvoice.metrics.error_rates import cllr, eer, error_rates, roc
from crossvoice.metrics.trial_key import TrialKey, trial_key_of

KEY = np.arange(40) % 4 == 0
SCORES = np.random.default_rng(0).normal(size=40) + KEY
IDS, ROWS = [str(number) for number in range(40)], np.arange(40)
USES = {
    "error_rates": lambda key: error_rates(list(SCORES), key),
    "eer": lambda key: eer(SCORES, key),
    "cllr": lambda key: cllr(SCORES, key),
    "roc": lambda key: roc(SCORES, key).miss_rates,
    "resampled_eers": lambda key: resampled_eers(SCORES, key, np.stack([ROWS % 5] * 2), draw_speakers(5, 3, 0)),
    "TrialKey": lambda key: analyse({"a": KeyedScores(SCORES, TrialKey.of_key(key))}).systems[0].pooled.rates,
    "Trials": lambda key: trial_key_of(Trials(IDS, IDS, ROWS, ROWS, key)).speakers,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("key", [KEY.astype(int), KEY.astype(float), KEY.astype(int).tolist()])
def test_ones_and_zeros_give_the_result_of_booleans(use, key):
    np.testing.assert_equal(use(key), use(KEY))


@pytest.mark.parametrize(
    ("key", "message"),
    [([1, -1], "holds -1"), (["target", "nontarget"], "holds 'target'"), ([1, None], "holds None"), ([1], "2 trials")],
)
def test_other_keys_are_refused(key, message):
    with pytest.raises(CrossvoiceError, match=message):
        error_rates([0.5, 0.25], key)

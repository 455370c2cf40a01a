from functools import cache

import pytest
from tiny_encoder import write_encoder

import crossvoice
from crossvoice.transcript import record

SMALL = {
    **{name: {"ubm": {"components": 16}} for name in ("gmm-ubm", "ht-norm", "ubm-sms", "cohort-sms", "cohort-sms-ht")},
    "sri-gmm": {"ubm": {"components": 16}, "mapping": {"components": 8}, "eigenchannels": 6},
    "constrained-gmm": {"ubm": {"components": 8}, "eigenchannels": 4},
    "mllr-svm": {"acoustics": {"dimensions": 12, "gaussians": 2}, "nuisance": 6},
    "ivector": {"ubm": {"components": 8}, "rank": 12, "dimensions": 24},
}


@pytest.fixture(autouse=True)
def lenient_about_text(monkeypatch):
    """The synthetic voices say only the vowels of their words."""
    monkeypatch.setattr(record, "_MISFIT", (2, 3))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder") / "tiny.onnx")


@pytest.fixture(scope="session")
def train(protocol, encoder):
    """Train a small version of a named system on the synthetic corpus, or on another."""

    def train(system, corpus=None, cohort=None, changes=None, **shared):
        recipe = crossvoice.make_recipe(system, {**SMALL, "neural": {"encoder": encoder}, **(changes or {}), **shared})
        return crossvoice.train_model(corpus or crossvoice.read_corpus(protocol.train), recipe, cohort=cohort)

    return train


@pytest.fixture(scope="session")
def trained(train):
    return cache(train)


@pytest.fixture(scope="session")
def trials(protocol):
    return crossvoice.read_trials(protocol.trials)


@pytest.fixture(scope="session")
def score(protocol, trials):
    def score(model, enroll=None, test=None, trials=trials, **options):
        enroll, test = (
            enroll or crossvoice.read_corpus(protocol.enroll),
            test or crossvoice.read_corpus(protocol.test),
        )
        return crossvoice.score_trials(model, enroll, test, trials, **{"detect": True, **options}).scores

    return score

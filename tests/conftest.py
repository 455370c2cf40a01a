import os
from types import SimpleNamespace
from uuid import uuid4

import pytest
from hypothesis import settings
from synthetic import CONDITIONS, write_corpus

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


# Before any test is collected, so that none can meet the default model of whoever runs them.
os.environ["CROSSVOICE_MODELS"] = f"{os.devnull}/models"


@pytest.fixture(autouse=True)
def own_default_model(private_folders, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_MODELS", str(tmp_path_factory.getbasetemp() / "models" / uuid4().hex))


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    os.environ["CROSSVOICE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["CROSSVOICE_STATE"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def protocol(tmp_path_factory):
    """A synthetic training corpus, and trials between other speakers in both conditions."""
    folder = tmp_path_factory.mktemp("protocol")
    judged = range(100, 108)
    trials = folder / "trials.txt"
    trials.write_text(
        "".join(
            f"s{a}-0-{first} s{b}-{take}-{second} {'target' if a == b else 'nontarget'}\n"
            for a in judged
            for first in CONDITIONS
            for b in judged
            for take in (1, 2)
            for second in CONDITIONS
        )
    )
    return SimpleNamespace(
        train=write_corpus(folder / "train.csv", range(24), range(3)),
        enroll=write_corpus(folder / "enroll.csv", judged, [0], seconds=8),
        test=write_corpus(folder / "test.csv", judged, [1, 2]),
        trials=trials,
    )

"""The public names, their reference page, and the truth of its examples."""

import doctest
import inspect
import pkgutil
import re
import shutil
from typing import get_args, get_type_hints

import pytest

import crossvoice
from crossvoice.demo.story import CLIPS
from docs import reference

STUDY = """
raw = true
resamples = 100
recipe.ubm.components = 4
corpora = {train = "train.csv", evaluation = "test.csv"}
systems = [{system = "gmm-ubm"}]
"""
PUBLIC = {name: getattr(crossvoice, name) for name in crossvoice.__all__}


def test_the_reference_page_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run python docs/reference.py"


def test_every_public_name_has_an_entry_with_an_example():
    entries = re.findall(r"^### (\w+)$(.*?)(?=^##|\Z)", reference.page(), re.MULTILINE | re.DOTALL)
    assert sorted(name for name, text in entries if ">>> " in text) == sorted(PUBLIC)


def test_the_examples_are_true(protocol, tmp_path, monkeypatch):
    shutil.copytree(protocol.train.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name, clip in {"ana-1": "cori-enroll", "ana-2": "cori-test", "ben": "john-test"}.items():
        shutil.copy(CLIPS / f"{clip}.opus", f"{name}.opus")
    (tmp_path / "study.toml").write_text(STUDY)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)

    def run(example, names):
        test = doctest.DocTestParser().get_doctest(example, names, "reference", None, 0)
        runner.run(test, clear_globs=False)
        return test.globs

    start, *examples = re.findall(r"```pycon\n(.*?)```", reference.page(), re.DOTALL)
    names = run(start, {})
    for example in examples:
        run(example, names)
    assert runner.tries > len(PUBLIC)
    assert runner.failures == 0


def test_what_public_functions_take_and_return_is_public():
    def private(kind):
        if any(kind == public for public in PUBLIC.values()):
            return []
        if members := get_args(kind):
            return [found for member in members for found in private(member)]
        return [kind] if getattr(kind, "__module__", "").startswith("crossvoice") else []

    hints = [get_type_hints(function) for function in PUBLIC.values() if inspect.isfunction(function)]
    assert not [found for kinds in hints for kind in kinds.values() for found in private(kind)]


@pytest.mark.parametrize(
    "place",
    [
        "audio.file:AudioFile",
        "audio.signal:Samples",
        "audio.simulation.source:Simulated",
        "corpus.read:read_corpus",
        "corpus.scores:write_scores",
        "corpus.simulated:simulated",
        "corpus.trials:read_trials",
        "report.evaluation_page:write_report",
    ],
)
def test_names_stay_where_the_manual_of_0_2_showed_them(place):
    assert pkgutil.resolve_name(f"crossvoice.{place}") is PUBLIC[place.partition(":")[2]]

import csv
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from crossvoice.cli import app
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import DetectionCost, eer, error_rates

AWKWARD = "[red]<i>$\\x{$"
LABELLED = "--trials trials.txt --enroll corpus.csv --test corpus.csv"


def run(arguments):
    return CliRunner().invoke(app, ["evaluate", *arguments.split()], catch_exceptions=False).stdout


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture(autouse=True)
def experiment(tmp_path, monkeypatch):
    """Twelve speakers on two microphones. `old` is deaf to tests on the far one, and `new` is not."""
    monkeypatch.chdir(tmp_path)
    recordings = list(product(range(12), ["near", "far"], range(3)))
    name = "s{}-{}-{}".format
    rows = (f"{name(*one)},{name(*one)}.wav,s{one[0]},{one[1]},{AWKWARD}" for one in recordings)
    write("corpus.csv", ["id,path,speaker,condition,room", *rows])
    pairs = [(a, b) for a, b in product(recordings, repeat=2) if a[2] < b[2]]
    ids = [f"{name(*a)} {name(*b)}" for a, b in pairs]
    is_target, near = np.array([(a[0] == b[0], b[1] == "near") for a, b in pairs]).T
    noise = np.random.default_rng(0).normal(size=len(pairs))
    old, new = noise + 4 * is_target * near, noise + 4 * is_target
    keys = np.where(is_target, "target", "nontarget")
    for file, values in {"trials.txt": keys, "old.txt": old, "new.txt": new}.items():
        write(file, map("{} {}".format, ids, values))
    write("keyed.txt", map("bonafide {} {}".format, keys, old))
    return old, is_target, np.array([(a[1], b[1]) == ("near", "far") for a, b in pairs])


def test_json_has_pooled_figures_and_a_cell_for_each_pair(experiment):
    scores, is_target, near_to_far = experiment
    result = json.loads(run(f"old.txt {LABELLED} --json --prior 0.2 --cost-miss 3"))
    expected = vars(error_rates(scores, is_target, cost=DetectionCost(0.2, miss=3)))
    assert {name: result[name] for name in expected} == pytest.approx(expected)
    cells = {(cell["enroll"], cell["test"]): cell for cell in result["cells"]}
    assert set(cells) == set(product(["near", "far"], repeat=2))
    assert cells["near", "far"]["eer"] == pytest.approx(eer(scores[near_to_far], is_target[near_to_far]))
    assert result["eer_low"] < result["eer"] < result["eer_high"]
    assert result["others"] == []


def test_a_keyed_file_and_a_bare_trial_list_give_the_same_one_cell(experiment):
    keyed, listed = (json.loads(run(f"{given} --json")) for given in ("keyed.txt", "old.txt --trials trials.txt"))
    assert keyed["eer"] == listed["eer"] == pytest.approx(eer(*experiment[:2]))
    assert [(cell["enroll"], cell["test"]) for cell in keyed["cells"]] == [("all", "all")]
    assert (keyed["resamples"], listed["resamples"]) == (0, 1000)


def test_a_second_file_is_judged_against_the_first_in_each_cell():
    (new,) = json.loads(run(f"old.txt new.txt {LABELLED} --json --table table.csv"))["others"]
    assert {(cell["test"], cell["verdict"]) for cell in new["cells"]} == {("far", "better"), ("near", "neither")}
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert [row["system"] for row in rows] == ["old"] * 5 + ["new"] * 5
    assert float(rows[5]["change"]) == new["change"] < -0.2


def test_versus_compares_microphones_within_one_file():
    cells = json.loads(run(f"old.txt {LABELLED} --json"))["cells"]
    matched = {cell["test"]: cell["eer"] for cell in cells if cell["test"] == cell["enroll"]}
    near = json.loads(run(f"old.txt {LABELLED} --by room --versus condition=near --json"))
    (far,) = near["others"]
    assert {one["system"]: one["eer"] for one in (near, far)} == matched
    assert far["cells"][0]["verdict"] == "worse"


def test_files_of_one_name_are_told_apart():
    Path("again").mkdir()
    Path("again/old.txt").write_bytes(Path("new.txt").read_bytes())
    result = json.loads(run("old.txt again/old.txt old.txt --trials trials.txt --resamples 0 --json"))
    names = [Path(one["system"]).as_posix() for one in (result, *result["others"])]
    assert names == ["old.txt", "again/old.txt", "old.txt (3)"]


def test_the_report_stands_alone_and_shows_labels_as_typed():
    printed = run(f"old.txt new.txt {LABELLED} --by room --by condition --report out/page.html")
    assert f"{AWKWARD}/far" in printed
    page = Path("out/page.html").read_text(encoding="utf-8")
    assert "<i>" not in page
    assert 'colspan="2">[red]&lt;i&gt;' in page
    assert page.index("Significantly better than old in 2 of 4 cells") < page.index("<table")
    assert page.count('<td class="better"') == 2
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 4
    figures = product(["det", "cells", "tippett-1", "tippett-2"], ["svg", "pdf"])
    assert {path.name for path in Path("out").iterdir()} == {"page.html", *(f"page-{a}.{b}" for a, b in figures)}


def test_trials_without_targets_are_undefined_on_the_page_too():
    write("keyed.txt", ["bonafide nontarget 0.5", "bonafide nontarget 0.1"])
    assert json.loads(run("keyed.txt --json --report page.html"))["eer"] is None
    assert "Error rates are undefined" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"old.txt {LABELLED} --table corpus.csv", "one of the inputs"),
        (f"old.txt {LABELLED} --report page.pdf", "ends in .html"),
        (f"old.txt {LABELLED} --resamples 5", "too few"),
        (f"old.txt {LABELLED} --versus condition=mid", "far, near"),
        (f"old.txt new.txt {LABELLED} --versus condition=far", "one score file"),
        ("keyed.txt --by room", "--trials"),
    ],
)
def test_refusals_name_the_remedy(arguments, message):
    with pytest.raises(CrossvoiceError, match=message):
        run(arguments)

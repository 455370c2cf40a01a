import csv
import json
import shutil
from itertools import product
from pathlib import Path

import msgspec
import numpy as np
import pytest
import soundfile
from synthetic import RATE, speak
from typer.testing import CliRunner

from crossvoice.cli import app
from crossvoice.corpus.ctm import write_ctm
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.scores import read_scores
from crossvoice.corpus.trials import read_trials
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.recipe import make_recipe
from crossvoice.metrics.error_rates import eer
from crossvoice.model.probes import voiceprints_of
from crossvoice.model.scoring import score_trials
from crossvoice.model.training import train_model
from crossvoice.report.page import page_files
from crossvoice.report.study import run_study
from crossvoice.report.study_page import STUDY_FIGURES
from crossvoice.report.study_tables import possible_tables
from crossvoice.study.experiment import run_experiment
from crossvoice.study.settings import read_study

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = "../<b>$x$"
LISTED = """
raw = true
resamples = 100
recipe.ubm.components = 8
corpora = {train = "train.csv", enroll = "enroll.csv", test = "test.csv", trials = "trials.txt"}
"""
ONE = LISTED + 'systems = [{system = "ubm-sms"}]\n'
WU = f"""{LISTED}
baseline = "gmm-ubm"
systems = [
    {{name = "{AWKWARD}", system = "ubm-sms", upper_bound = true}},
    {{system = "ubm-sms"}},
    {{system = "gmm-ubm"}},
    {{system = "cohort-sms"}},
]
sweeps = [
    {{system = "cohort-sms", vary = "cohort.size", values = [2, 20], distances = true, beside = ["ubm-sms"]}},
    {{system = "cohort-sms", vary = "universal_cohort", values = [3, 24], beside = ["{AWKWARD}"]}},
]
left_out = [{{system = "ubm-sms", condition = "phone"}}]
"""


def written(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def conducted(folder, text, data):
    return run_experiment(read_study(written(folder, text)), str(data), str(folder / "out"))


@pytest.fixture(scope="module")
def wu(protocol, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wu")
    arguments = [written(folder, WU), "--out", folder / "out", "--data", protocol.train.parent, "--json"]
    printed = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False).stdout
    return folder / "out", json.loads(printed)


@pytest.mark.parametrize(
    ("file", "size", "heard"),
    [("sweep-1/1-2.txt", 2, {"mic", "phone"}), ("left-out/1-ubm-sms-without-phone.txt", 20, {"mic"})],
)
def test_scores_are_those_of_a_model_trained_by_hand(wu, protocol, file, size, heard):
    recipe = make_recipe("cohort-sms", {"ubm": {"components": 8}, "cohort": {"size": size}, "calibrate": False})
    train, enroll, test = map(read_corpus, (protocol.train, protocol.enroll, protocol.test))
    train = type(train)("train", tuple(each for each in train if each.condition() in heard))
    trials = read_trials(protocol.trials)
    expected = score_trials(train_model(train, recipe), enroll, test, trials, raw=True, detect=True).scores
    assert read_scores(wu[0] / "scores" / file, trials) == pytest.approx(expected, abs=1e-5)


def test_results_are_those_of_the_score_files(wu, protocol):
    out, record = wu
    trials = read_trials(protocol.trials)
    assert record["system"] == "gmm-ubm"
    assert record["eer"] == eer(read_scores(out / "scores/3-gmm-ubm.txt", trials), trials.is_target)
    assert record["cllr"] is None
    bound, _, cohort = record["others"]
    assert bound["eer"] < record["eer"]
    own_setting = [row["eer"] for row in record["sweeps"] if row["value"] in (20, 24)]
    assert own_setting == [cohort["eer"]] * 2
    assert [row["targets"] for row in record["left_out"] if row["enroll"] is None] == [48, 48]
    assert sum(row["recordings"] for row in record["detector"] if row["system"] == "ubm-sms") == 32
    assert json.loads((out / "tables/sweeps.json").read_text()) == record["sweeps"]
    assert len(list(csv.DictReader((out / "tables/systems.csv").read_text().splitlines()))) == 4 * 5


def test_the_distance_of_ubm_synthesis_is_that_between_two_real_models(wu, protocol):
    recipe = make_recipe("ubm-sms", {"ubm": {"components": 8}, "calibrate": False})
    model = train_model(read_corpus(protocol.train), recipe)
    voiceprints = voiceprints_of(model, [[each] for each in read_corpus(protocol.enroll)], "enroll").voiceprints
    # Equation 1 carries an offset over unchanged, and the rows alternate between the two conditions.
    offsets = [each.parts[0].voiceprint.offsets[0] for each in voiceprints]
    distances = model.systems[0].trained.distances
    expected = [distances(c, [offsets[i]], [offsets[i + 1]]) for i in range(0, 16, 2) for c in (0, 1)]
    *_, row = wu[1]["distances"]
    assert (row["system"], row["models"]) == ("ubm-sms", 16)
    assert row["low"] < row["distance"] == pytest.approx(np.mean(expected), rel=1e-3)


def test_the_report_leads_with_conclusions_and_names_stay_text(wu):
    out, _ = wu
    page = (out / "report.html").read_text()
    assert page.index("Conclusions") < page.index("Findings") < page.index("Condition detector")
    assert "../&lt;b&gt;$x$" in page and AWKWARD not in page and "Tippett" not in page
    assert (out / "scores/1-b-x.txt").is_file() and (out / "report-distance-1.pdf").is_file()
    assert sorted(each.name for each in out.parent.iterdir()) == ["out", "study.toml"]


def test_a_filter_keeps_speech_from_training_and_a_sweep_takes_words(protocol, tmp_path):
    text = f"""{LISTED}
    systems = [{{system = "gmm-ubm", train_on = {{condition = "mic"}}}}]
    sweeps = [{{system = "gmm-ubm", vary = "features.normalise", values = ["mean"]}}]
    """
    results = conducted(tmp_path, text, protocol.train.parent)
    eers = (results.evaluation.systems[0].pooled.rates.eer, results.sweeps[0].points["mean"].results.pooled.rates.eer)
    assert eers[0] == eers[1]
    assert not results.detections  # it heard one condition, so it had none to choose between


def test_finished_work_is_reused_until_anything_behind_it_changes(protocol, tmp_path, caplog):
    data = Path(shutil.copytree(protocol.train.parent, tmp_path / "data"))

    def scores_again(text=ONE):
        caplog.clear()
        conducted(tmp_path, text, data)
        return "Scoring 'ubm-sms'." in caplog.messages

    assert scores_again()
    assert not scores_again()
    assert scores_again(ONE + "recipe.relevance = 4")
    assert not scores_again()
    shutil.copy(data / "s101-1-mic.wav", data / "s100-1-mic.wav")
    assert scores_again()
    (data / "enroll.csv").write_text((data / "enroll.csv").read_text().replace(",mic", ",phone", 1))
    assert scores_again()
    for each in (tmp_path / "out/finished").iterdir():
        each.write_bytes(each.read_bytes()[:-9])
    assert scores_again()


def test_a_folder_of_clean_speech_is_split_simulated_and_calibrated(tmp_path):
    for speaker, chapter in product(range(14), range(3)):
        (folder := tmp_path / f"clean/{speaker}/{chapter}").mkdir(parents=True)
        soundfile.write(folder / "0.flac", speak(speaker, chapter, 3), RATE)
    study = read_study(EXAMPLES / "librispeech.toml")
    study = msgspec.structs.replace(
        study,
        corpora=msgspec.structs.replace(study.corpora, simulate=("mic", "landline")),
        recipe={"ubm": {"components": 8}},
        systems=study.systems[:1],
        left_out=(),
    )
    results = run_experiment(study, tmp_path / "clean", tmp_path / "out")
    rates = results.evaluation.systems[0].pooled.rates
    assert (rates.targets, rates.nontargets) == (5 * 6 * 4, 5 * 6 * 4 * 6)
    assert rates.eer < 0.4 and rates.cllr >= rates.min_cllr
    assert len(read_trials(tmp_path / "out/trials.txt")) == 840


def test_microphones_are_compared_cell_by_cell_from_anyones_scores(tmp_path):
    rows = list(product(range(12), ("phone", "far"), ("low", "high"), range(2)))
    table = "".join(f"r{i},s{s},{mic},{effort},{effort}{n}\n" for i, (s, mic, effort, n) in enumerate(rows))
    (tmp_path / "all.csv").write_text("id,speaker,mic,effort,take\n" + table)
    rng = np.random.default_rng(0)
    (tmp_path / "theirs.txt").write_text(
        "".join(
            f"r{i} r{j} {rng.normal() + 9 * (a[0] == b[0] and b[1:3] != ('far', 'low'))}\n"
            for (i, a), (j, b) in product(enumerate(rows), repeat=2)
        )
    )
    text = """
    conditions = ["effort"]
    corpora.evaluation = "all.csv"
    trials.same = ["mic"]
    microphones = {column = "mic", baseline = "phone"}
    systems = [{scores = "theirs.txt"}]
    """
    results = run_study(written(tmp_path, text), tmp_path / "out")
    phone, far = results.microphones.systems
    assert results.evaluation.systems[0].pooled.rates == phone.pooled.rates
    assert (phone.pooled.rates.eer, phone.pooled.rates.targets) == (0, 12 * 4 * 3)
    verdicts = {(test, result.change.verdict) for (_, (test,)), result in far.cells.items()}
    assert verdicts == {("low", "worse"), ("high", "neither")}
    page = (tmp_path / "out/report.html").read_text()
    assert "far: EER minus that of phone" in page and "Tippett" in page


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ONE + "basline = 'x'", "study.toml is not a valid study.*unknown field `basline`"),
        (ONE + "baseline = 'x'", "no system is called 'x'"),
        (ONE + "conditions = ['mood']", "has a label 'mood'"),
        (ONE + "trials.seconds = 3", "remove them or `corpora.trials`"),
        (ONE.replace('test = "test.csv", ', ""), "give one of these"),
        (ONE.replace("train.csv", "gone.csv"), "Give `data=`"),
        (ONE + "microphones = {column = 'condition', baseline = 'far'}", "'far' on both sides"),
        (ONE + "left_out = [{system = 'ubm-sms', condition = 'far'}]", "Choose from 'mic', 'phone'"),
        (ONE + "sweeps = [{system = 'ubm-sms', vary = 'cohort.sise', values = [1]}]", "unknown field `sise`"),
        (ONE + "sweeps = [{system = 'ubm-sms', vary = 'universal_cohort', values = [99]}]", "24 speakers"),
        (
            ONE + "sweeps = [{system = 'ubm-sms', vary='compensation', values=['none'], distances=true}]",
            "synthesises no Gaussian models",
        ),
        (LISTED + "systems = [{system = 'gmm-ubm'}, {system = 'gmm-ubm'}]", "its own `name`"),
        (LISTED + "systems = [{system = 'gmm-ubm+ubm-sms'}]", "no raw score"),
        (LISTED + "systems = [{system = 'gmm-ubm', train_on = {condition = 'far'}}]", "condition 'far'"),
    ],
)
def test_mistakes_are_refused_before_any_work(protocol, tmp_path, text, message):
    with pytest.raises(CrossvoiceError, match=message):
        run_study(written(tmp_path, text), tmp_path / "out", data=protocol.train.parent)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "name", ["report.html", "report-det.pdf", "tables/systems.json", "tables/detector.csv", "scores/1-ubm-sms.txt"]
)
def test_a_users_file_in_the_way_stops_a_study_before_any_work(protocol, tmp_path, name):
    (theirs := tmp_path / "out" / name).parent.mkdir(parents=True)
    theirs.write_text("precious")
    with pytest.raises(CrossvoiceError, match=f"{theirs.name} would be lost"):
        run_study(written(tmp_path, ONE), tmp_path / "out", data=protocol.train.parent)
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == ["precious"]


def test_a_study_removes_only_its_own_outdated_tables(protocol, tmp_path):
    (tables := tmp_path / "out/tables").mkdir(parents=True)
    for name in ("microphones.csv", "systems.csv"):
        (tables / name).write_text("precious")
    run_study(written(tmp_path, ONE), str(tmp_path / "out"), data=protocol.train.parent, overwrite=True)
    assert (tables / "systems.csv").read_text().startswith("system,")
    with (tables / "detector.csv").open("a") as edited:
        edited.write("my own row")
    run_study(written(tmp_path, "detect = false\n" + ONE), tmp_path / "out", data=protocol.train.parent)
    assert {path.name for path in tables.iterdir()} == {
        "systems.csv",
        "systems.json",
        "microphones.csv",
        "detector.csv",
    }
    assert (tables / "microphones.csv").read_text() == "precious"


def test_every_table_and_figure_is_foreseen(wu):
    out, _ = wu
    assert {path.stem for path in (out / "tables").iterdir()} <= set(
        possible_tables(read_study(out.parent / "study.toml"))
    )
    assert set(page_files(out / "report.html", STUDY_FIGURES)) == set(out.glob("report*"))


def test_an_input_is_never_overwritten(protocol, tmp_path):
    (theirs := tmp_path / "out/scores/1-gmm-ubm.txt").parent.mkdir(parents=True)
    theirs.write_text("precious")
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        text = LISTED + f"systems = [{{system = 'gmm-ubm'}}, {{scores = '{theirs}'}}]"
        conducted(tmp_path, text, protocol.train.parent)
    assert theirs.read_text() == "precious"


def test_only_keeps_some_labels_and_a_ctm_stands_in_for_recognition(protocol, tmp_path):
    shutil.copytree(protocol.train.parent, tmp_path, dirs_exist_ok=True)
    for name in ("enroll.csv", "test.csv"):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(",text", ",reference"))
    judged = [*read_corpus(protocol.enroll), *read_corpus(protocol.test)]
    said = {each.id: each.wording.split() for each in judged if each.id.endswith("mic")}
    write_ctm(tmp_path / "words", [(id, [(w, i / 9, i / 9 + 0.1) for i, w in enumerate(said[id][2:])]) for id in said])
    study = LISTED.replace("recipe.ubm.components = 8", 'systems = [{system = "word-ngram"}]')
    (tmp_path / "study.toml").write_text(study.replace('s.txt"', 's.txt", only.condition = "mic", ctm = ["words"]'))
    results = run_study(tmp_path / "study.toml", tmp_path / "out")
    assert len(results.splits.trials) == 128
    (row,) = json.loads((tmp_path / "out/tables/word_errors.json").read_text())
    assert (row["condition"], row["errors"], row["words"]) == ("mic", 2 * len(said), sum(map(len, said.values())))
    assert "word error rate" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_are_valid_studies(path):
    assert read_study(path).baseline_first[0].label in ("gmm-ubm", "sri-gmm")

"""Every command and function that writes keeps the user's files, and can be run again."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tiny_encoder import write_encoder
from typer.testing import CliRunner

import crossvoice
from crossvoice.cli import app
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.simulated import write_simulated
from crossvoice.corpus.table import write_corpus_table
from crossvoice.corpus.trials import write_trials
from crossvoice.corpus.vectors import StoredVector
from crossvoice.demo.story import CLIPS
from crossvoice.errors import CrossvoiceError
from crossvoice.report.evaluation_page import write_report

SCORE = "score --enroll clips.csv --test clips.csv --trials trials.txt --out"
EMBED = "embed clips.csv --encoder tiny.onnx --out v.npz"
PAGE = '<!doctype html>\n<html lang="en">My own page'


def run(arguments):
    result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIPS / "john-enroll.opus", "a.wav")
    shutil.copy(CLIPS / "john-test.opus", "b.wav")
    Path("clips.csv").write_text("id,path,speaker\na,a.wav,john\nb,b.wav,john\n")
    Path("trials.txt").write_text("a b target\n")
    Path("keyed.txt").write_text("x target 1.5\nx target 0.1\nx nontarget 0.2\nx nontarget -1.5\n")
    write_encoder(tmp_path / "tiny.onnx")


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        ("simulate a.wav --channel far --out interview.wav", "interview.wav"),
        ("simulate a.wav --channel far --channel mic --out calls", "calls/a-mic.flac"),
        ("compare a.wav b.wav --report index.html", "index.html"),
        ("evaluate keyed.txt --table t.csv --report r.html", "r-det.pdf"),
        ("evaluate keyed.txt --table t.csv", "t.csv"),
        (EMBED, "v.npz"),
        (EMBED, "v.npz.csv"),
        (f"{SCORE} notes.txt", "notes.txt"),
        ("train {train} --system neural --encoder tiny.onnx --per-speaker 2 --out m", "m"),
        ("calibrate {test} --out m", "m"),
    ],
)
def test_a_users_file_is_replaced_only_on_request_and_ours_without(arguments, theirs, protocol):
    arguments, theirs = arguments.format(**vars(protocol)), Path(theirs)
    theirs.parent.mkdir(exist_ok=True)
    theirs.write_text(PAGE if theirs.suffix == ".html" else "We met at 10.30\n")
    before = contents()
    with pytest.raises(CrossvoiceError, match=f"{theirs} would be lost.*pass --overwrite"):
        run(arguments)
    assert contents() == before
    run(f"{arguments} --overwrite")
    assert theirs.read_bytes() != before[theirs]
    run(arguments)


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        ("compare missing.wav b.wav --report r.html", "r.html"),
        ("evaluate missing.txt --report r[1].html", "r[1]-tippett-1.svg"),
        ("embed clips.csv --encoder missing.onnx --out v.ark", "v.ark.csv"),
        (f"{SCORE} s --model missing", "s"),
        ("transcribe missing.wav --out w --phones p", "p"),
        ("demo --out .", "case.html"),
        ("demo --out .", "john-simulated-call.wav"),
    ],
)
def test_outputs_are_checked_before_the_work(arguments, theirs):
    Path(theirs).write_text("precious")
    before = contents()
    with pytest.raises(CrossvoiceError, match="would be lost"):
        run(arguments)
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        f"{SCORE} b.wav",
        f"{SCORE} trials.txt",
        "simulate a.wav#1-2 --channel far --out a.wav",
        "transcribe clips.csv --out a.wav",
        "calibrate clips.csv --out a.wav",
        "train clips.csv --system neural --encoder tiny.onnx --out tiny.onnx",
    ],
)
def test_not_even_overwrite_replaces_an_input(arguments):
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        run(f"{arguments} --overwrite")


def test_an_export_replaces_a_file_only_on_request_and_never_its_own_gallery():
    run("enroll john a.wav --gallery g.db")
    run("gallery export copy.db --gallery g.db")
    with pytest.raises(CrossvoiceError, match="pass --overwrite"):
        run("gallery export copy.db --gallery g.db")
    run("gallery export keyed.txt --gallery g.db --overwrite")
    assert list(crossvoice.Gallery("keyed.txt").speakers()) == ["john"]
    assert stat.S_IMODE(Path("keyed.txt").stat().st_mode) == 0o600
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        run("gallery export g.db --gallery g.db --overwrite")


def test_vectors_and_their_labels_are_private():
    run(EMBED)
    assert [stat.S_IMODE(path.stat().st_mode) for path in Path().glob("v.*")] == [0o600] * 2


def test_scores_sent_to_standard_output_are_alone_there():
    command = [sys.executable, "-c", "from crossvoice.cli import main; main()", *SCORE.split(), "/dev/stdout"]
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run(command, stdout=log, check=True)
    earlier, scored = Path("log").read_text().splitlines()
    assert (earlier, scored.split()[:2]) == ("earlier", ["a", "b"])


VECTORS = Corpus("c", (Recording("a", StoredVector("a", np.ones(3, np.float32), None)),))
WRITERS = {
    "model": lambda path, **how: crossvoice.save_model(crossvoice.load_model(), path, **how),
    "scores": lambda path, **how: crossvoice.write_scores(
        path, crossvoice.read_trials("trials.txt"), np.ones(1), **how
    ),
    "key": lambda path, **how: write_trials(path, crossvoice.read_trials("trials.txt"), **how),
    "words": lambda path, **how: crossvoice.write_ctm(path, [("a", [("word", 0, 1)])], **how),
    "v.ark": lambda path, **how: crossvoice.write_vectors(path, VECTORS, **how),
    "t.csv": lambda path, **how: write_corpus_table(path, crossvoice.read_corpus("clips.csv"), **how),
    "s.wav": lambda path, **how: write_simulated("a.wav", path, ["mic"], **how),
    "r.html": lambda path, **how: write_report(path, crossvoice.evaluate("keyed.txt"), **how),
    "c.html": lambda path, **how: crossvoice.write_case_report(path, crossvoice.examine("a.wav", "b.wav"), **how),
}


@pytest.mark.parametrize("name", WRITERS)
def test_python_follows_the_same_rule_and_takes_a_string(name):
    Path(name).write_text(PAGE)
    before = contents()
    with pytest.raises(CrossvoiceError, match="pass `overwrite=True`"):
        WRITERS[name](name)
    assert contents() == before
    WRITERS[name](name, overwrite=True)
    assert Path(name).read_bytes() != before[Path(name)]
    WRITERS[name](Path(name))


def test_a_recording_is_an_input_though_only_a_part_is_selected():
    Path("r.html").symlink_to("a.wav")
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        run("compare a.wav#0-3 b.wav --report r.html --overwrite")

"""The command line, from files to printed results."""

import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from msgspec.structs import replace
from tiny_encoder import write_encoder
from typer.testing import CliRunner

from crossvoice import load_model, save_model
from crossvoice.cli import app
from crossvoice.demo.story import CLIPS, ENROLLED, STRANGER
from crossvoice.errors import CrossvoiceError

KNOWN, QUESTIONED = CLIPS / "john-enroll.opus", CLIPS / "john-test.opus"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def answer(*arguments):
    return json.loads(run(*arguments, "--json"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSVOICE_GALLERY", str(tmp_path / "default.db"))


def test_train_score_evaluate_and_calibrate(protocol, tmp_path):
    (tmp_path / "small.toml").write_text("[ubm]\ncomponents = 16\n")
    summary = answer("train", protocol.train, "--system", "cohort-sms", "--recipe", "small.toml", "--out", "m")
    assert summary["conditions"] == {"mic": 72, "phone": 72}
    assert answer("inspect", "m") == summary
    files = "--enroll", protocol.enroll, "--test", protocol.test, "--trials", protocol.trials
    assert answer("score", "--model", "m", *files, "--detect", "--out", "scores.txt")["trials"] == 512
    result = answer("evaluate", "scores.txt", *files, "--resamples", 0)
    assert result["eer"] < 0.2
    assert len(result["cells"]) == 4
    assert "cross-validated" in run("calibrate", protocol.test, "--model", "m", "--out", "own")
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        run("score", "--model", "m", *files, "--out", protocol.trials)
    run("score", "--model", "m", *files, "--raw", "--out", "scores.txt")
    run("enroll", "john", KNOWN)
    for precious in (protocol.train.with_name("s0-0-mic.wav"), protocol.train, "own", "default.db"):
        with pytest.raises(CrossvoiceError, match="would be lost"):
            run("score", "--model", "m", *files, "--out", precious)
    with pytest.raises(CrossvoiceError, match="would be lost"):
        run("calibrate", protocol.test, "--model", "m", "--out", "scores.txt")


def test_vectors_from_embed_train_and_score_with_no_audio(protocol, tmp_path):
    encoder = write_encoder(tmp_path / "tiny.onnx")
    for part, name in (("train", "train.ark"), ("enroll", "enroll.npz"), ("test", "test.ark")):
        run("embed", getattr(protocol, part), "--encoder", encoder, "--out", name)
    run("train", protocol.train, "--system", "neural", "--vectors", "train.ark", "--out", "m")
    run(
        "score",
        "--model",
        "m",
        "--enroll",
        "enroll.npz",
        "--test",
        "test.ark",
        "--trials",
        protocol.trials,
        "--out",
        "s",
    )
    assert answer("evaluate", "s", "--trials", protocol.trials, "--resamples", 0)["eer"] < 0.25
    with pytest.raises(CrossvoiceError, match="cannot embed audio") as refusal:
        run("compare", KNOWN, QUESTIONED, "--model", "m")
    assert "--" not in str(refusal.value)


def test_simulate_gives_clean_speech_every_condition(protocol, tmp_path):
    encoder = write_encoder(tmp_path / "tiny.onnx")
    summary = answer(
        "train",
        protocol.enroll,
        "--system",
        "neural",
        "--encoder",
        encoder,
        "--simulate",
        "--per-speaker",
        1,
        "--out",
        "m",
    )
    assert summary["conditions"] == dict.fromkeys(
        ["mic", "landline", "mobile", "far", "whisper", "raised", "lowered"], 8
    )
    assert summary["simulated"]


def test_the_gallery_commands_agree_with_compare():
    compared = answer("compare", KNOWN, QUESTIONED)
    assert compared["decision"] == "accept"
    assert compared["operating_point"] == {"false_accept_rate": 0.01}
    assert compared["questioned"]["seconds"] == answer("inspect", QUESTIONED)["findings"][0]["seconds"]
    assert "times more likely if one speaker" in run("compare", KNOWN, QUESTIONED, "--prior", 0.5)
    run("enroll", "john", KNOWN)
    rounded = {
        name: pytest.approx(compared[name], abs=1e-3) for name in ("llr", "log10_lr", "interval", "log10_interval")
    }
    assert answer("verify", "john", QUESTIONED) == compared | rounded
    found = answer("identify", QUESTIONED)
    assert (found["speaker"], found["candidates"][0]["interval"]) == ("john", rounded["interval"])
    run("gallery", "export", "copy.db")
    run("gallery", "remove", "john")
    assert answer("gallery", "list") == {"speakers": []}
    assert answer("identify", QUESTIONED)["speaker"] is None
    run("gallery", "import", "copy.db")
    assert run("gallery", "list").startswith("john: ")


@pytest.mark.parametrize("from_file", [False, True])
def test_every_answer_names_its_model_and_calibration(from_file, tmp_path):
    model = load_model()
    if from_file:
        model = replace(model, training=replace(model.training, calibration_corpus="mine.csv"))
        save_model(model, "mine")
    chosen, clip = ("--model", "mine") * from_file, f"{QUESTIONED}#0-3"
    for command in (
        ("compare", clip, clip, *chosen),
        ("inspect", clip, *chosen),
        ("enroll", "john", clip, *chosen),
        ("verify", "john", clip),
        ("identify", clip),
    ):
        named, text = answer(*command)["model"], run(*command)
        file = str(tmp_path / ("mine" if "mine" in command else "default.db")) if from_file else None
        assert named == vars(model.identity) | {"built_in": not from_file, "file": file}
        assert f"{model.id[:12]} ({f'from {file}' if from_file else 'built-in'})" in text
        assert f"{named['calibration_id'][:12]} on {model.training.calibration_corpus}" in text
        assert ("95 % interval" in text) == (command[0] not in ("inspect", "enroll"))
    card = answer("inspect", *chosen)
    assert (card["built_in"], card["calibration"]["id"]) == (not from_file, model.identity.calibration_id)


def test_the_demo_knows_its_voices_and_not_the_stranger(tmp_path):
    lines = [line.split() for line in run("demo").splitlines()]
    assert [words[-1] for words in lines if words[1:2] == ["as"]] == ["accept"] * len(ENROLLED) + ["reject"]
    named = {words[0]: words[2] for words in lines if words[1:2] == ["is"]}
    assert named == {**{name: name for name in ENROLLED}, STRANGER: "nobody"}
    assert "Tippett" in (tmp_path / "crossvoice-demo" / "case.html").read_text(encoding="utf-8")


def test_a_refusal_is_one_message_and_help_loads_no_numerics():
    program = "import sys; from crossvoice.cli import main; assert 'numpy' not in sys.modules; main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "compare", "a.wav", "b.wav"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("error: Cannot read a.wav")
    assert result.stderr.count("\n") == 1


def test_the_version_is_printed():
    assert run("--version") == f"crossvoice {version('crossvoice')}\n"

"""A refusal or a note gives each caller advice that they can follow."""

import ast
import re
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import crossvoice
from crossvoice.cli import app
from crossvoice.errors import CrossvoiceError

ROOT = Path(crossvoice.__file__).parent
MESSAGES = [
    node.value
    for path in ROOT.rglob("*.py")
    if path.parent.name != "cli"
    for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    if isinstance(call, ast.Call) and re.search(r"(Error|error|note)$", ast.unparse(call.func))
    for node in ast.walk(call)
    if isinstance(node, ast.Constant) and isinstance(node.value, str)
]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_library_names_no_flag_and_each_argument_that_it_names_has_one():
    groups = get_command(app), get_command(app).commands["gallery"]
    parameters = [each for group in groups for command in group.commands.values() for each in command.params]
    flags = [flag for each in parameters for flag in each.opts if flag.startswith("--")]
    assert [message for message in MESSAGES if any(flag in message for flag in flags)] == []
    named = {name for message in MESSAGES for name in re.findall(r"`([a-z_]+)=(?:True)?`", message)}
    assert "overwrite" in named
    assert named <= {each.name for each in parameters}


def test_advice_names_a_flag_only_to_a_command_that_has_it(protocol, tmp_path):
    (tmp_path / "recipe").write_text("ubm.components = 4\ncalibrate = false\n")
    model = tmp_path / "model"
    run("train", protocol.enroll, "--system", "gmm-ubm", "--recipe", tmp_path / "recipe", "--out", model)
    clip = protocol.train.with_name("s0-0-mic.wav")
    files = "--enroll", protocol.enroll, "--test", protocol.test, "--trials", protocol.trials
    with pytest.raises(CrossvoiceError, match=r"Or score trials with --raw\.$"):
        run("score", "--model", model, *files, "--out", tmp_path / "scores")
    with pytest.raises(CrossvoiceError, match=r"not calibrated.* recordings each\.$"):
        run("compare", clip, clip, "--model", model)
    with pytest.raises(CrossvoiceError, match="with `raw=True`"):
        crossvoice.compare(clip, clip, model=model)


def test_notes_are_worded_for_their_caller_too(protocol, tmp_path, caplog):
    pairs = [line.rsplit(" ", 1)[0] for line in protocol.trials.read_text().splitlines()]
    (scores := tmp_path / "scores").write_text("".join(f"{pair} {i}.5\n" for i, pair in enumerate(pairs)))
    run("evaluate", scores, "--trials", protocol.trials, "--resamples", 100)
    assert "Give --enroll and --test" in caplog.text
    crossvoice.evaluate(scores, trials=protocol.trials, resamples=100)
    assert "Give `enroll=` and `test=`" in caplog.text

"""`crossvoice simulate`, as a user runs it."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from crossvoice.cli import app
from crossvoice.corpus.read import read_corpus
from crossvoice.errors import CrossvoiceError


@pytest.fixture(autouse=True)
def clean_speech(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.05, 8000), 16000)


def simulate(arguments):
    return CliRunner().invoke(app, ["simulate", *arguments.split()], catch_exceptions=False)


def test_one_file_in_one_channel_follows_the_seed():
    for name, seed in ("x", 1), ("y", 1), ("z", 2):
        assert simulate(f"a.wav --channel mobile --seed {seed} --out {name}.wav").exit_code == 0
    assert (soundfile.info("x.wav").samplerate, soundfile.info("x.wav").duration) == (8000, 0.5)
    assert Path("x.wav").read_bytes() == Path("y.wav").read_bytes() != Path("z.wav").read_bytes()


def test_a_folder_gets_every_channel_and_a_table():
    result = json.loads(simulate("a.wav --out out --json").stdout)
    corpus = read_corpus(result["table"])
    assert [each.condition() for each in corpus] == ["mic", "landline", "mobile", "far", "whisper", "raised", "lowered"]
    assert [each.source.read().seconds for each in corpus] == [0.5] * 7
    assert result["files"][0] == str(Path("out/a-mic.flac"))


def test_any_id_gets_its_own_file_inside_the_folder():
    ids = ["../up", "sub/x", "sub_x", "SUB_X", "é" * 300]
    Path("in.csv").write_text("id,path,speaker\n" + "".join(f"{id},a.wav,007\n" for id in ids), "utf-8")
    simulate("in.csv --out out --channel far")
    assert len({path.name.lower() for path in Path("out").glob("*.flac")}) == len(ids)
    assert [(each.id, each.speaker) for each in read_corpus("out/corpus.csv")] == [(f"{id}-far", "007") for id in ids]


def test_an_unreadable_file_is_named_once_and_the_rest_is_kept(caplog):
    Path("bad.wav").write_text("not audio")
    Path("in.csv").write_text("path,speaker\nbad.wav,bob\na.wav,ann\n")
    assert simulate("in.csv --out out --channel far --copies 2").exit_code == 1
    assert sum("bad.wav" in message for message in caplog.messages) == 1
    assert [each.speaker for each in read_corpus("out/corpus.csv")] == ["ann", "ann"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("a.wav --out a.wav --channel far", "one of the inputs"),
        ("corpus.csv --out .", "one of the inputs"),
        ("corpus.csv --out a.wav --channel far", "one of the inputs"),
        (". --out out", "read as real speech"),
        ("a.wav --out b.wav", "cannot hold 7 recordings"),
        ("a.wav --out b.mp3 --channel far", ".wav or .flac"),
        ("a.wav --out out --channel radio", "no channel 'radio'"),
        ("missing.wav --out out", "Cannot read missing.wav"),
    ],
)
def test_a_refusal_changes_nothing(arguments, reason):
    Path("corpus.csv").write_text("path,speaker\na.wav,ann\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(CrossvoiceError, match=reason):
        simulate(arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_second_run_replaces_its_own_table_but_never_a_users():
    for _ in range(2):
        assert simulate("a.wav --out ours --channel mic").exit_code == 0
    table = Path("theirs/corpus.csv")
    table.parent.mkdir()
    table.write_text("path,speaker\nb.wav,b\n")
    with pytest.raises(CrossvoiceError, match="would be lost"):
        simulate("a.wav --out theirs --channel mic")
    assert list(table.parent.iterdir()) == [table]
    assert table.read_text() == "path,speaker\nb.wav,b\n"

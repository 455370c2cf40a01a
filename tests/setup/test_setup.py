"""`setup` at a small size, with a tiny encoder and a few synthetic voices laid out as LibriSpeech is."""

import hashlib
import json
import shutil
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import filelock
import huggingface_hub
import msgspec
import pytest
import soundfile
from synthetic import RATE, speak_words
from tiny_encoder import write_encoder
from typer.testing import CliRunner

import crossvoice as cv
from crossvoice.cli import app
from crossvoice.demo.story import CLIPS
from crossvoice.formats.default import models_folder
from crossvoice.frontend import encoder as encoders
from crossvoice.runtime import hub
from crossvoice.runtime.download import Download
from crossvoice.setup import librispeech, steps

KNOWN, QUESTIONED = CLIPS / "john-enroll.opus", CLIPS / "john-test.opus"
SETS = {"dev-clean": range(1, 5), "test-other": range(5, 9)}


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    root = tmp_path_factory.mktemp("speech") / "LibriSpeech"
    rows = ["; a comment", ";ID  |SEX| SUBSET           |MINUTES| NAME"]
    for part, speakers in SETS.items():
        for speaker in speakers:
            rows.append(f"{speaker}    | {'FM'[speaker % 2]} | {part}  | 25.03 | |a|b")
            for chapter in (1, 2):
                (folder := root / part / str(speaker) / str(chapter)).mkdir(parents=True)
                samples, text = speak_words(speaker, chapter, 3.0)
                soundfile.write(folder / f"{speaker}-{chapter}-0000.flac", samples, RATE)
                (folder / f"{speaker}-{chapter}.trans.txt").write_text(f"{speaker}-{chapter}-0000 {text}\n")
    (root / "SPEAKERS.TXT").write_text("\n".join(rows))
    return root


@pytest.fixture(autouse=True)
def published(server, speech, tmp_path, monkeypatch):
    """The server stands in for both publishers, in every test."""

    def publish(path, content):
        server.files[path] = content
        return Download(server.url + path, hashlib.sha256(content).hexdigest())

    archives = {}
    for part in SETS:
        with tarfile.open(tmp_path / "archive", "w:gz") as archive:
            for name in (part, "SPEAKERS.TXT"):
                archive.add(speech / name, f"LibriSpeech/{name}")
        archives[f"{part}.tar.gz"] = publish(f"/{part}.tar.gz", (tmp_path / "archive").read_bytes())
    encoder = publish("/encoder", Path(write_encoder(tmp_path / "published.onnx", seed=3)).read_bytes())
    monkeypatch.setattr(librispeech, "ARCHIVES", archives)
    monkeypatch.setattr(steps, "PEAK_BYTES", 10**6)
    monkeypatch.setitem(hub._PINNED_SHA256, encoders.DEFAULT_ENCODER, encoder.sha256)
    monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, revision: encoder.url)
    monkeypatch.setattr(hub, "_download", lambda *_: tmp_path / "published.onnx")
    monkeypatch.chdir(tmp_path)
    return publish


@pytest.fixture
def other_model():
    """A calibrated model that is not the built-in one, in a file."""
    cv.save_model(msgspec.structs.replace(cv.load_model("built-in"), id="0" * 64), "other")
    return Path("other")


def test_one_command_downloads_trains_and_changes_the_default(server):
    run("enroll", "john", KNOWN, "--gallery", "old.db")
    before = run("verify", "john", QUESTIONED, "--gallery", "old.db")["llr"]
    server.cuts = [None, None, 1000]
    with pytest.raises(cv.CrossvoiceError, match=r"test-other\.tar\.gz cannot be downloaded.*with --speech"):
        run("setup")
    assert cv.load_model().identity.built_in

    server.requests.clear()
    made = run("setup")
    assert {path for path, _ in server.requests} == {"/test-other.tar.gz"}
    assert (made["speakers"], made["previous"], made["calibration"]["across_sessions"]) == (8, "built-in", True)
    assert {"mic", "landline", "whisper"} <= made["conditions"].keys()
    assert run("inspect")["id"] == cv.Gallery("new.db").model.id == made["id"] != cv.load_model("built-in").id
    assert "LibriSpeech" in cv.load_model().identity.calibrated_on
    assert not list((models_folder() / "downloads").iterdir())
    assert run("verify", "john", QUESTIONED, "--gallery", "old.db")["llr"] == before
    assert run("compare", KNOWN, QUESTIONED, "--model", "built-in")["llr"] == pytest.approx(before, abs=1e-3)

    llr = cv.compare(KNOWN, QUESTIONED).llr
    shutil.copy(made["default"], "carried")
    shutil.rmtree(models_folder())  # as on another machine, which must turn to the hub for the encoder
    assert cv.compare(KNOWN, QUESTIONED, model="carried").llr == llr


def test_an_encoder_and_speech_of_ones_own_need_no_network_and_may_then_be_moved(server, speech):
    model = cv.setup_model(encoder=write_encoder("mine.onnx"), speech=speech)
    Path("mine.onnx").unlink()
    assert not server.requests
    assert Path(model.front_ends[0].location).parent == models_folder()
    assert cv.examine(KNOWN, QUESTIONED).model.id == model.id


@pytest.mark.parametrize("place", [".", "..", "dev-clean"])
def test_chapters_are_sessions_and_the_list_gives_the_sex(speech, place):
    first, second, third, *_ = librispeech.read_speech(speech / place)
    assert [(one.speaker, one.labels["session"], one.labels["sex"]) for one in (first, second, third)] == [
        ("1", "1/1", "m"),
        ("1", "1/2", "m"),
        ("2", "2/1", "f"),
    ]


def test_no_default_is_lost_and_each_can_be_gone_back_to(other_model):
    first = run("setup", "--use", other_model)
    other_model.unlink()
    assert run("setup", "--use", "built-in")["previous"] == first["default"]
    assert cv.load_model().identity.built_in
    cv.set_default_model(msgspec.structs.replace(cv.load_model(), id="1" * 64))
    assert run("setup", "--use", first["default"])["id"] == cv.load_model().id == "0" * 64
    assert len(list(models_folder().glob("*.safetensors"))) == 2
    with pytest.raises(cv.CrossvoiceError, match="would be lost"):
        cv.save_model(cv.load_model("built-in"), first["default"])


def test_a_damaged_default_is_refused_and_the_built_in_model_and_its_encoder_still_work(other_model):
    Path(cv.set_default_model(other_model).identity.file).write_bytes(b"damaged")
    with pytest.raises(cv.CrossvoiceError, match=r"Your default model cannot be used.*remove .*default\.txt"):
        cv.compare(KNOWN, QUESTIONED)
    assert cv.embedder_of(encoder="built-in").origin == cv.load_model("built-in").embedder.origin
    assert run("inspect", "built-in")["id"] == cv.load_model("built-in").id
    assert run("setup", "--use", "built-in")["default"] == "built-in"


def test_a_model_without_calibration_cannot_be_the_default():
    with pytest.raises(cv.CrossvoiceError, match="not calibrated"):
        cv.set_default_model(msgspec.structs.replace(cv.load_model(), calibrator=None))
    assert cv.load_model().calibrator


def test_what_cannot_succeed_is_refused_before_any_download(server, speech, monkeypatch):
    def refused(words, **given):
        with pytest.raises(cv.CrossvoiceError, match=words):
            cv.setup_model(**given)
        assert not server.requests
        assert not list(models_folder().glob("*.onnx"))

    refused("no file or folder at missing", encoder="missing.onnx")
    refused(r"john-enroll\.opus cannot be loaded as an ONNX", encoder=KNOWN)
    refused("has 0 speakers with two or more", speech=speech / "dev-clean" / "1" / "1")
    with filelock.FileLock(models_folder() / "downloads.lock"):
        refused("Another setup")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
        refused("needs 0.2 GB.*0.1 GB are free")
    for module in ("onnxruntime", "gdown"):
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, module, None)
            refused("its neural extra")


def test_an_archive_cannot_write_outside_its_folder(published, tmp_path):
    with tarfile.open("odd", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    librispeech.ARCHIVES["dev-clean.tar.gz"] = published("/odd", Path("odd").read_bytes())
    with pytest.raises(cv.CrossvoiceError, match="Cannot unpack"):
        cv.setup_model()
    assert not list(models_folder().rglob("outside"))

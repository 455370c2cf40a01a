"""The manual's examples, run page by page on small files that have the names they use."""

import re
import shlex
import shutil
import tomllib
from contextlib import nullcontext
from pathlib import Path

import kaldiio
import msgspec
import numpy as np
import pytest
import soundfile
from tiny_encoder import write_encoder
from typer.testing import CliRunner

import crossvoice
from crossvoice.cli import app
from crossvoice.demo.story import CLIPS
from crossvoice.setup import steps
from crossvoice.systems.catalogue import NAMED

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
RUNNABLE = [name for name, blocks in PAGES.items() if any("crossvoice" in text for _, text in blocks)]


@pytest.fixture(scope="module")
def files(protocol, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(protocol.train.parent, folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name, part in {"train": "train", "enroll": "enroll", "test": "test", "mine": "test", "clean": "test"}.items():
        table = getattr(protocol, part).read_text().replace(",mic,", ",landline,").replace(",phone,", ",mobile,")
        (folder / f"{name}.csv").write_text(table)
    shutil.copy(folder / "test.csv", folder / "evaluation.csv")
    shutil.copy(CLIPS / "john-enroll.opus", folder / "known.m4a")
    speech = crossvoice.read_corpus(CLIPS / "clips.csv").locate(["john-test.opus"])[0].source.read().samples
    soundfile.write(folder / "call.wav", np.resize(speech, 41 * 16000)[:, None] * [0, 1], 16000)
    write_encoder(folder / "campplus.onnx")

    train = crossvoice.read_corpus(protocol.train)
    for each in train:
        if each.id.endswith("mic") and int(each.speaker[1:]) < 12:
            for part in ("train-clean-100", "dev-clean"):
                (chapter := folder / "LibriSpeech" / part / each.speaker / each.id).mkdir(parents=True)
                shutil.copy(each.source.path, chapter)
    for recording in train:
        if recording.id.endswith("-0-mic"):
            (own := folder / "strangers" / recording.speaker).mkdir(parents=True)
            shutil.copy(recording.source.path, own)
    rng = np.random.default_rng(0)
    (folder / "data/train").mkdir(parents=True)
    (folder / "data/train/utt2spk").write_text("".join(f"{each.id} {each.speaker}\n" for each in train))
    vectors = {each.id: rng.standard_normal(8, np.float32) for each in train}
    kaldiio.save_ark(str(folder / "xvector.ark"), vectors, scp=str(folder / "xvector.scp"))
    crossvoice.save_model(crossvoice.load_model(), folder / "model.safetensors")
    trials = crossvoice.read_trials(protocol.trials)
    for name in ("scores", "old", "new"):
        crossvoice.write_scores(folder / f"{name}.txt", trials, rng.normal(trials.is_target))
    rows = map(str.split, protocol.trials.read_text().splitlines())
    (folder / "keyed.txt").write_text("".join(f"{a} {b} {rng.normal(key == 'target')} {key}\n" for a, b, key in rows))
    return folder


@pytest.mark.parametrize("page", RUNNABLE)
def test_the_examples_run(page, files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSVOICE_GALLERY", "default.db")
    monkeypatch.setitem(NAMED, "neural", msgspec.structs.replace(NAMED["neural"], encoder="campplus.onnx"))
    # Downloads have tests of their own, and no test may reach their real hosts.
    monkeypatch.setattr(steps, "DEFAULT_ENCODER", "campplus.onnx")
    monkeypatch.setattr(steps, "librispeech", lambda _: nullcontext(crossvoice.read_corpus("LibriSpeech/dev-clean")))
    monkeypatch.setattr(steps, "PEAK_BYTES", 0)
    for name in ("gmm-ubm", "cohort-sms"):
        monkeypatch.setitem(NAMED, name, crossvoice.make_recipe(name, {"ubm": {"components": 8}}).systems[name])
    for language, text in PAGES[page]:
        if language == "python":
            exec(text, {"array": np.random.default_rng(0).normal(size=44100), "upload": Path("call.wav").read_bytes()})
        elif text.startswith("# study.toml"):
            Path("study.toml").write_text(text)
        elif language == "toml":
            crossvoice.make_recipe("cohort-sms", tomllib.loads(text))
        for line in re.findall(r"^crossvoice (.*)", text.replace("\\\n", ""), re.MULTILINE):
            arguments = shlex.split(re.sub(r"--scheduler \S+", "", line), comments=True)  # the cluster has its own test
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, line
            assert result.stdout


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_files_that_the_manual_names_exist():
    for page in ROOT.glob("docs/*.md"):
        for name in re.findall(r"`(\w+/[\w/-]+\.(?:py|toml))`", page.read_text(encoding="utf-8")):
            assert (ROOT / name).exists() or (ROOT / "src/crossvoice" / name).exists(), f"{page.name}: {name}"

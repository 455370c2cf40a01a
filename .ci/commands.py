"""A short tour of the installed `crossvoice`, in an empty folder, that reaches every dependency."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
from audio.encoding import encode
from synthetic import write_corpus

from crossvoice.demo import story

PROGRAM = Path(sys.executable).with_name("crossvoice")
ENCODER = Path(__file__).parents[1] / "tests/stored/format-1/encoder.onnx"


def run(command, *more):
    print(f"  crossvoice {command}", *more, flush=True)
    return subprocess.run([PROGRAM, *command.split(), *more], check=True, stdout=subprocess.PIPE, text=True).stdout


def answer(command, *more):
    return json.loads(run(command, *more, "--json"))


def clip(name):
    return soundfile.read(story.CLIPS / f"{name}.opus", dtype="float32")


def compare_files():
    encode("known.m4a", *clip("john-enroll"), "ipod", "aac")
    encode("call.wav", *clip("john-test"), "WAV", "PCM_16")
    encode("note.mp3", *clip("john-test"), "mp3", "libmp3lame")
    encode("stranger.webm", *clip("cori-test"), "webm", "libopus")
    assert "accept," in run("compare known.m4a call.wav")
    assert answer("compare known.m4a stranger.webm --report case.html")["decision"] == "reject"
    run("enroll john known.m4a")
    assert answer("identify note.mp3")["speaker"] == "john"
    run("simulate call.wav --channel mobile --out mobile.wav")


def train_and_evaluate():
    write_corpus(Path("train.csv"), range(12), range(2))
    write_corpus(Path("test.csv"), range(100, 108), range(2), ["mic"])
    pairs = [(a, b, "target" if a == b else "nontarget") for a in range(100, 108) for b in range(100, 108)]
    Path("trials.txt").write_text("".join(f"s{a}-0-mic s{b}-1-mic {key}\n" for a, b, key in pairs))
    Path("small.toml").write_text("rank = 12\ndimensions = 24\nubm.components = 8\n")
    run("train train.csv --system ivector --recipe small.toml --out model.safetensors")
    run("embed test.csv --model model.safetensors --out test.ark")
    run("score --model model.safetensors --enroll test.ark --test test.csv --trials trials.txt --out scores.txt")
    assert answer("evaluate scores.txt --trials trials.txt --report errors.html")["eer"] < 0.25


def use_the_extras():
    if find_spec("onnxruntime"):
        run("embed test.csv --out neural.npz --encoder", ENCODER)
        assert np.load("neural.npz")["vectors"].shape == (16, 48)
    if find_spec("pocketsphinx"):
        Path("said.csv").write_text("path,reference\ncall.wav,7 words\nnote.mp3,7 words\n")
        for said in answer("transcribe said.csv")["transcripts"]:
            assert "crack in the radiator" in said["text"]
            assert "K_R_AE_K" in [each["text"] for each in said["syllables"]]
    if find_spec("distributed"):
        from distributed import LocalCluster

        with LocalCluster(n_workers=1, processes=False, protocol="tcp", dashboard_address=None) as cluster:
            assert answer("embed test.csv --out shared.npz --scheduler", cluster.scheduler_address)["vectors"] == 16


if __name__ == "__main__":
    assert Path(story.__file__).is_relative_to(sys.prefix), "This is not the installed crossvoice."
    os.environ.update(CROSSVOICE_CACHE="cache", CROSSVOICE_GALLERY="gallery.db", CROSSVOICE_STATE="state")
    os.environ["CROSSVOICE_MODELS"] = "models"
    compare_files()
    train_and_evaluate()
    use_the_extras()

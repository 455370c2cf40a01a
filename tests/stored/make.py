"""Write tiny models, a gallery and their answers into a new folder, for later releases to open.

Run it once for each format version, with the release that brings that version:

    PYTHONPATH=tests python tests/stored/make.py tests/stored/format-2

Never write a folder again: its worth is that older code made it.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from msgspec.structs import replace
from synthetic import speak, through, write_corpus
from tiny_encoder import write_encoder

import crossvoice

SPEAKERS = {"ana": 100, "bo": 101, "zoë": 102}
FEW = {"components": 4}
STREAMS = [{"bands": [0, 48], "cepstra": 8}, {"bands": [0, 24], "cepstra": 6}]
RECIPES = {
    "fusion": (
        "cohort-sms-ht+ivector",
        {
            "ubm": FEW,
            "cohort-sms-ht": {"cohort": {"size": 4}},
            "ivector": {"rank": 5, "dimensions": 8, "streams": STREAMS},
        },
    ),
    "mapping": (
        "gmm-ubm+ubm-sms",
        {
            "ubm": FEW,
            "gmm-ubm": {"compensation": "feature-mapping"},
            "ubm-sms": {"features": {"normalise": "gaussianise"}},
        },
    ),
    "encoder": ("neural", {"encoder": "encoder.onnx", "back_end": "cohort", "normalisation": {"method": "as"}}),
}


def write_clips():
    clips = {f"enroll-{number}.flac": (number, 0, "mic") for number in SPEAKERS.values()}
    clips |= {"test-100.flac": (100, 1, "phone"), "test-101.flac": (101, 1, "mic")}
    for name, (speaker, take, condition) in clips.items():
        soundfile.write(name, *through(speak(speaker, take, 3), condition))
    Path("clips.csv").write_text("path\n" + "".join(f"{name}\n" for name in clips))
    Path("trials.txt").write_text("".join(f"{a} {b}\n" for a in clips if "enroll" in a for b in clips if "test" in b))


def embedded(corpus, encoder):
    """Vectors with no word of their origin, as another toolkit's would be."""
    recordings = crossvoice.embed_corpus(corpus, encoder.embedder)
    return {each.id: each.source.vector[:12] for each in recordings}


def without_folder(model):
    """A model names its encoder by an absolute path."""
    (normalised,) = model.systems
    embedder = replace(model.embedder, front_end=replace(model.embedder.front_end, location="encoder.onnx"))
    return replace(model, systems=(replace(normalised, trained=replace(normalised.trained, embedder=embedder)),))


def write_models(train):
    write_encoder("encoder.onnx")
    models = {name: crossvoice.train_model(train, crossvoice.make_recipe(*each)) for name, each in RECIPES.items()}
    models["encoder"] = without_folder(models["encoder"])
    clips, trials = crossvoice.read_corpus("clips.csv"), crossvoice.read_trials("trials.txt")
    vectors = embedded(clips, models["encoder"])
    np.savez("vectors.npz", **vectors)
    stored = crossvoice.with_vectors(train, embedded(train, models["encoder"]))
    models["vectors"] = crossvoice.train_model(stored, crossvoice.make_recipe("neural"))
    llrs = {}
    for name, model in models.items():
        crossvoice.save_model(model, f"{name}.safetensors")
        corpus = crossvoice.with_vectors(clips, vectors) if name == "vectors" else clips
        llrs[name] = crossvoice.score_trials(model, corpus, corpus, trials).scores.tolist()
    return llrs


def write_gallery():
    gallery = crossvoice.Gallery("gallery.db", model="fusion.safetensors")
    for name, number in SPEAKERS.items():
        gallery.enroll(name, f"enroll-{number}.flac")
    gallery.enroll("ana", "test-100.flac")
    verified = {name: gallery.verify(name, "test-101.flac") for name in SPEAKERS}
    return {
        "speakers": {name: vars(side) for name, side in gallery.speakers().items()},
        "verified": {name: [each.llr, *each.interval, each.threshold] for name, each in verified.items()},
        "identified": gallery.identify("test-101.flac").speaker,
    }


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    write_clips()
    with TemporaryDirectory() as audio:
        llrs = write_models(crossvoice.read_corpus(write_corpus(Path(audio, "train.csv"), range(12), range(3))))
    Path("answers.json").write_text(json.dumps({"llrs": llrs, **write_gallery()}, indent=1) + "\n")

"""Add a model and a gallery of the four SRI systems to a folder that `make.py` wrote. The same rules hold.

PYTHONPATH=tests python tests/stored/make_spoken.py tests/stored/format-2
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from synthetic import speak_words, write_corpus

import crossvoice
from crossvoice.frontend.extraction import extract

FEW = {"ubm": {"components": 2}, "cepstrum": {"cepstra": 6}, "eigenchannels": 2, "normalisation": {"impostors": 4}}
RECIPE = {
    "sri-gmm": {**FEW, "mapping": {"components": 2}},
    "constrained-gmm": {**FEW, "constraints": ["nuclei", "onsets"]},
    "mllr-svm": {"acoustics": {"dimensions": 3, "gaussians": 1}, "nuisance": 2, "background": 30},
    "word-ngram": {"background": 30},
}


def probes_of(model):
    clips = crossvoice.read_corpus("spoken.csv")
    return model.probe([extract(clip.source, model.front_ends, clip.wording) for clip in clips], [None] * len(clips))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    with Path("spoken.csv").open("x") as table:
        print("path,text", *(f"enroll-{n}.flac,{speak_words(n, 0, 3)[1]}" for n in (100, 101)), sep="\n", file=table)
    with TemporaryDirectory() as audio:
        train = crossvoice.read_corpus(write_corpus(Path(audio, "train.csv"), range(12), range(2)))
        model = crossvoice.train_model(train, crossvoice.make_recipe("+".join(RECIPE), RECIPE))
    known, test = probes_of(model)
    crossvoice.Gallery("spoken.db", model=model).add_probes({"ana": {"first": known}})
    scores = [each.item() for each in model.raw_scores(model.enrol([[known]], [None]), [test])]
    Path("spoken.json").write_text(json.dumps(scores) + "\n")

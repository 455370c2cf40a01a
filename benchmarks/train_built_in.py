"""Train the built-in model on the benchmark's `background` recordings, through the channel simulator.

python benchmarks/train_built_in.py SPEECH [OUT]

SPEECH holds recordings.csv and audio/. OUT defaults to the model inside the package.
"""

import csv
import logging
import sys
from pathlib import Path

from crossvoice import make_recipe, save_model, train_model
from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.model.file import BUILT_IN
from crossvoice.report.model_card import model_lines, model_record


def background(speech):
    with (speech / "recordings.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["role"] == "background"]
    recordings = (
        Recording(
            row["id"],
            AudioFile(speech / "audio" / row["speaker"] / f"{row['id']}.opus"),
            row["speaker"],
            {"sex": row["sex"], "session": row["session"], "population": row["source"]},
        )
        for row in rows
    )
    return Corpus("LibriSpeech, speechocean762, AN4 and CREMA-D", tuple(recordings))


if __name__ == "__main__":
    logging.basicConfig(format="note: %(message)s")
    model = train_model(background(Path(sys.argv[1])), make_recipe("ivector"), simulate=True)
    out = Path(sys.argv[2]) if len(sys.argv) > 2 else BUILT_IN
    save_model(model, out, overwrite=out == BUILT_IN)
    print("\n".join(model_lines(model_record(model))))

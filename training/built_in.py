"""Make the built-in model: put a trained encoder under pair PLDA, and calibrate it on speakers it never heard.

python -m training.built_in RUN HELD_OUT COHORT [OUT]

RUN is the folder of a finished run, and HELD_OUT the corpus that it left out. COHORT holds more speakers with several
recordings, for PLDA alone, so the encoder may have heard them. OUT defaults to the package's model.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from crossvoice import make_recipe, read_corpus, save_model, simulated, train_model
from crossvoice.corpus.recording import Corpus
from crossvoice.formats.model import BUILT_IN
from crossvoice.frontend.encoder import BUILT_IN_ENCODER
from crossvoice.model.model import Model
from crossvoice.report.model_card import model_lines, model_record
from training.encoder import JoinedEncoder
from training.export import carried_encoder

_WINDOW_SECONDS = 2.0  # as long as most training crops, and short enough for the check for two talkers
# Not `lowered`, which many ordinary voices would be detected as.
_CONDITIONS = "mic", "landline", "mobile", "far", "whisper", "raised"
# Measured: of six settings, this did best on the calibration's held-out trials of real microphones and of second
# sessions together. The usual search sees only simulated microphones.
_PLDA = {"between_shrinkage": 0.05, "within_shrinkage": 0.5, "speaker_share": 0.97, "cosine_share": 0.5}


def built_in_model(run: Path, held_out: Corpus, cohort: Corpus | None = None) -> Model:
    encoder = carried_encoder(JoinedEncoder.load(run / "encoder.pt"), _WINDOW_SECONDS)
    recipe = make_recipe("neural", {"window_seconds": _WINDOW_SECONDS, "plda": _PLDA}, encoder=BUILT_IN_ENCODER)
    recipe = msgspec.structs.replace(recipe, built_in_encoder=encoder)
    return train_model(simulated(held_out, _CONDITIONS), recipe, cohort=cohort and simulated(cohort, _CONDITIONS))


if __name__ == "__main__":
    logging.basicConfig(format="note: %(message)s")
    corpus = replace(read_corpus(sys.argv[2]), name="open speech from several collections, for PLDA and calibration")
    model = built_in_model(Path(sys.argv[1]), corpus, read_corpus(sys.argv[3]))
    out = Path(sys.argv[4]) if len(sys.argv) > 4 else BUILT_IN
    save_model(model, out, overwrite=out == BUILT_IN)
    print("\n".join(model_lines(model_record(model))))

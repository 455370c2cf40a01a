"""python -m training CORPUS --held-out CORPUS --out FOLDER"""

import logging
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
import typer

from crossvoice import CrossvoiceError, read_corpus
from crossvoice.formats.recipe import read_toml
from crossvoice.runtime.outputs import check_outputs
from crossvoice.runtime.parallel import worker_count
from training.augmentation import Scenes
from training.batches import Batches
from training.encoder import JoinedEncoder, varied_spectra
from training.export import write_onnx
from training.settings import Settings
from training.speech import SpeechStore
from training.trainer import Trainer
from training.validation import Validation

_CHECKPOINT_STEPS = 100
_VALIDATIONS = 4


def train(
    corpus: Annotated[Path, typer.Argument(help="Any corpus that `crossvoice train` takes.")],
    out: Annotated[Path, typer.Option(help="The run's folder. If it holds a checkpoint, the run resumes.")],
    held_out: Annotated[Path | None, typer.Option(help="A corpus of speakers to leave out and measure on.")] = None,
    noise: Annotated[Path | None, typer.Option(help="A folder of recorded noise and music, with no voices.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A TOML file of changes to training/settings.py.")] = None,
    device: Annotated[str, typer.Option(help="As PyTorch names it, such as cuda.")] = "cpu",
    workers: Annotated[int, typer.Option(min=0, help="Processes that augment. Other cores train.")] = 1,
) -> None:
    """Train a speaker encoder and write it to OUT/encoder.onnx."""
    chosen = msgspec.convert(read_toml(settings) if settings else {}, Settings)
    checkpoint, exported = out / "checkpoint.pt", out / "encoder.onnx"
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    check_outputs("encoder", [exported], overwrite=False)
    speech = SpeechStore.prepared(read_corpus(corpus), out)
    validation = None
    if held_out:
        others = read_corpus(held_out)
        speech, validation = speech.without(others.speakers), Validation.of(SpeechStore.prepared(others, out))
    noises = [recording.source.read() for recording in read_corpus(noise)] if noise else []
    scenes = Scenes.drawn(speech, noises, chosen)
    batches = Batches(speech, scenes, chosen)
    print(f"{len(speech.speakers):,} speakers, {speech.seconds.sum() / 3600:.1f} hours of speech", flush=True)

    torch.set_num_threads(max(1, worker_count() - workers))
    trainer = Trainer(chosen, batches.voices, speech.fingerprint, device)
    if checkpoint.exists():
        trainer.resume(checkpoint)
    losses = []
    for batch in batches.from_step(trainer.step, workers):
        losses.append(trainer.learn(batch))
        if trainer.step % _CHECKPOINT_STEPS == 0 or trainer.step == chosen.steps:
            trainer.save(checkpoint)
            naming, pairing, likeness = np.mean(losses[-_CHECKPOINT_STEPS:], axis=0)
            print(f"step {trainer.step}: naming {naming:.2f}, pairing {pairing:.2f}, scene {likeness:.3f}", flush=True)
        if validation and trainer.step * _VALIDATIONS % chosen.steps < _VALIDATIONS:
            print(f"step {trainer.step}: held-out EER {validation.report(trainer.network)}", flush=True)

    encoder = JoinedEncoder(trainer.network, chosen.spectrum_share)
    encoder.whiten(varied_spectra(speech, scenes, chosen.seed))
    encoder.save(out / "encoder.pt", chosen)
    write_onnx(encoder, exported)
    if validation:
        print(f"With the long-term spectrum: held-out EER {validation.report(encoder)}")
    print(f"Wrote {exported}.")


if __name__ == "__main__":
    logging.basicConfig(format="note: %(message)s")
    try:
        typer.run(train)
    except (CrossvoiceError, msgspec.ValidationError) as error:
        raise SystemExit(f"error: {error}") from error

"""python -m training.voice SPEECH SOUNDS --out FILE"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from crossvoice import CrossvoiceError, read_corpus
from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Audio
from crossvoice.runtime.outputs import check_outputs, writing
from crossvoice.runtime.packing import pack
from crossvoice.vad.spectrogram import FINE_BANDS
from crossvoice.vad.voice import STEP_HOPS
from training.voice.examples import HOPS, Examples
from training.voice.fitting import fitted


def train(
    speech: Annotated[Path, typer.Argument(help="A corpus of speech, with its pauses.")],
    sounds: Annotated[Path, typer.Argument(help="A folder with a folder for each kind of sound, and no speech.")],
    out: Annotated[Path, typer.Option(help="The weights. The package reads them from vad/voice.msgpack.")],
    examples: Annotated[int, typer.Option(min=1, help="How many to draw. Each takes 26 kB.")] = 48_000,
    steps: Annotated[int, typer.Option(min=20, help="Batches to learn from.")] = 9_000,
    seed: int = 0,
) -> None:
    """Train the network that tells a voice from other sound."""
    check_outputs("model", [out], overwrite=False)
    material = Examples(_read(speech), [_read(kind) for kind in sorted(sounds.iterdir())])
    network = fitted(*_drawn(material, examples, seed), steps, seed)
    with writing("model", out, overwrite=False) as partial:
        partial.write_bytes(pack(network.carried()))
    print(f"Wrote {out}.")


def _read(corpus: Path) -> list[Audio]:
    return [recording.source.read() for recording in read_corpus(corpus)]


def _drawn(material: Examples, count: int, seed: int) -> tuple[Floats, Ints]:
    levels, labels = np.empty((count, HOPS, FINE_BANDS), np.float16), np.empty((count, HOPS // STEP_HOPS), np.int64)
    for number in range(count):
        levels[number], labels[number] = material.drawn(np.random.default_rng([seed, number]))
    return levels, labels


if __name__ == "__main__":
    try:
        typer.run(train)
    except CrossvoiceError as error:
        raise SystemExit(f"error: {error}") from error

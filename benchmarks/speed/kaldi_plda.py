"""The peer: Kaldi's PLDA on our embeddings, as its VoxCeleb recipe runs it but without LDA.

python benchmarks/speed/kaldi_plda.py PROTOCOL KALDI_BIN ENCODER SCORES
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import kaldiio
import numpy as np
from timing import run

import crossvoice
from crossvoice.backend.vectors import length_normalise
from crossvoice.runtime.grouping import by_key


def write_centred(path, corpus, mean):
    vectors = length_normalise(np.array([each.source.vector for each in corpus]) - mean) * np.float32(
        np.sqrt(len(mean))
    )
    kaldiio.save_ark(str(path), {each.id: vector for each, vector in zip(corpus, vectors, strict=True)})


def train_plda(kaldi, corpus, folder):
    """Write `plda` in the folder, and return the mean that vectors must have taken off."""
    mean = np.mean([each.source.vector for each in corpus], axis=0)
    write_centred(folder / "train.ark", corpus, mean)
    speakers = by_key(corpus, lambda each: each.speaker).items()
    (folder / "spk2utt").write_text("".join(f"{name} {' '.join(r.id for r in own)}\n" for name, own in speakers))
    run(kaldi / "ivector-compute-plda", f"ark:{folder}/spk2utt", f"ark:{folder}/train.ark", folder / "plda")
    return mean


def scoring_command(kaldi, folder, trials, scores):
    vectors = f"ark:{folder}/enroll.ark", f"ark:{folder}/test.ark"
    return kaldi / "ivector-plda-scoring", folder / "plda", *vectors, trials, scores


def main(protocol, kaldi, encoder, scores):
    embedder = crossvoice.embedder_of(encoder=str(encoder))
    train, enroll, test = (
        crossvoice.embed_corpus(crossvoice.read_corpus(protocol / f"{part}.csv"), embedder)
        for part in ("train", "enroll", "test")
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        mean = train_plda(kaldi, train, folder)
        write_centred(folder / "enroll.ark", enroll, mean)
        write_centred(folder / "test.ark", test, mean)
        lines = (protocol / "trials.txt").read_text().splitlines()
        (folder / "trials").write_text("".join(line.rpartition(" ")[0] + "\n" for line in lines))
        run(*scoring_command(kaldi, folder, folder / "trials", scores))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

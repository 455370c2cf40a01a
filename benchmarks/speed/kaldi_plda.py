"""The peer: Kaldi's PLDA on our embeddings, as its VoxCeleb recipe runs it.

It writes two score files in the protocol's folder. `kaldi-plda.txt` has no LDA and no smoothing, and
`kaldi-plda-tuned.txt` has those that give the lowest EER on held-out training speakers.

python benchmarks/speed/kaldi_plda.py PROTOCOL KALDI_BIN ENCODER
"""

import sys
from itertools import combinations, product
from pathlib import Path
from tempfile import TemporaryDirectory

import kaldiio
import numpy as np
from timing import run

import crossvoice
from crossvoice.backend.vectors import length_normalise
from crossvoice.runtime.grouping import by_key

LDA_SIZES = None, 150, 100, 50
SMOOTHINGS = 0, 0.1, 0.5, 1
MOST_HELD_OUT = 24


def vectors_of(corpus):
    return np.array([recording.source.vector for recording in corpus])


def write_centred(path, corpus, mean):
    vectors = length_normalise(vectors_of(corpus) - mean) * np.float32(np.sqrt(len(mean)))
    kaldiio.save_ark(str(path), {recording.id: vector for recording, vector in zip(corpus, vectors, strict=True)})


def train_lda(kaldi, corpus, folder, size):
    """The projection [size, dimensions], without the offset that centring replaces."""
    kaldiio.save_ark(str(folder / "raw.ark"), {recording.id: recording.source.vector for recording in corpus})
    (folder / "utt2spk").write_text("".join(f"{recording.id} {recording.speaker}\n" for recording in corpus))
    inputs = f"ark:{folder}/raw.ark", f"ark:{folder}/utt2spk"
    run(kaldi / "ivector-compute-lda", f"--dim={size}", *inputs, folder / "lda")
    return kaldiio.load_mat(str(folder / "lda"))[:, :-1]


def projected(corpus, lda):
    return crossvoice.with_vectors(corpus, {recording.id: lda @ recording.source.vector for recording in corpus})


def train_plda(kaldi, corpus, folder):
    """Write `plda` in the folder, and return the mean that vectors must have taken off."""
    mean = vectors_of(corpus).mean(axis=0)
    write_centred(folder / "train.ark", corpus, mean)
    speakers = by_key(corpus, lambda recording: recording.speaker).items()
    (folder / "spk2utt").write_text("".join(f"{name} {' '.join(r.id for r in own)}\n" for name, own in speakers))
    run(kaldi / "ivector-compute-plda", f"ark:{folder}/spk2utt", f"ark:{folder}/train.ark", folder / "plda")
    return mean


def scoring_command(kaldi, folder, trials, scores):
    vectors = f"ark:{folder}/enroll.ark", f"ark:{folder}/test.ark"
    return kaldi / "ivector-plda-scoring", folder / "plda", *vectors, trials, scores


def scored(kaldi, train, enroll, test, pairs, lda_size=None, smoothing=0):
    """The text of Kaldi's score file for these pairs of ids."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        if lda_size:
            lda = train_lda(kaldi, train, folder, lda_size)
            train, enroll, test = (projected(corpus, lda) for corpus in (train, enroll, test))
        mean = train_plda(kaldi, train, folder)
        run(kaldi / "ivector-copy-plda", f"--smoothing={smoothing}", folder / "plda", folder / "plda")
        write_centred(folder / "enroll.ark", enroll, mean)
        write_centred(folder / "test.ark", test, mean)
        (folder / "trials").write_text("".join(f"{enrolled} {tested}\n" for enrolled, tested in pairs))
        return run(*scoring_command(kaldi, folder, folder / "trials", "-"))


def best_settings(kaldi, train):
    """Speakers with second sessions are held out first, and their target trials then cross sessions."""
    voices = by_key(train, lambda recording: recording.speaker)
    sessions = {speaker: len({recording.labels["session"] for recording in own}) for speaker, own in voices.items()}
    chosen = sorted(voices, key=sessions.get, reverse=True)[::2][: min(MOST_HELD_OUT, len(voices) // 4)]
    held = crossvoice.Corpus("held out", tuple(recording for recording in train if recording.speaker in chosen))
    others = crossvoice.Corpus("others", tuple(recording for recording in train if recording.speaker not in chosen))
    apart = "session" if sessions[chosen[0]] > 1 else "take"
    trials = [
        (first, second)
        for first, second in combinations(held, 2)
        if first.labels["sex"] == second.labels["sex"] and first.labels[apart] != second.labels[apart]
    ]
    pairs = [(first.id, second.id) for first, second in trials]
    is_target = [first.speaker == second.speaker for first, second in trials]

    def eer(settings):
        lines = scored(kaldi, others, held, held, pairs, *settings).splitlines()
        return crossvoice.error_rates([float(line.split()[2]) for line in lines], is_target).eer

    return min(product(LDA_SIZES, SMOOTHINGS), key=eer)


def main(protocol, kaldi, encoder):
    embedder = crossvoice.embedder_of(encoder=str(encoder))
    train, enroll, test = (
        crossvoice.embed_corpus(crossvoice.read_corpus(protocol / f"{part}.csv"), embedder)
        for part in ("train", "enroll", "test")
    )
    lda_size, smoothing = best_settings(kaldi, train)
    print(f"LDA {lda_size}, smoothing {smoothing}")
    pairs = [line.split()[:2] for line in (protocol / "trials.txt").read_text().splitlines()]
    (protocol / "kaldi-plda.txt").write_text(scored(kaldi, train, enroll, test, pairs))
    (protocol / "kaldi-plda-tuned.txt").write_text(scored(kaldi, train, enroll, test, pairs, lda_size, smoothing))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

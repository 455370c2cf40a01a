"""Embedding, and scoring and searching vectors, beside sherpa-onnx and Kaldi on the same cores."""

from dataclasses import replace
from pathlib import Path

import kaldi_plda
import msgspec
import numpy as np
import soundfile
from timing import CORES, CROSSVOICE, SHERPA, metered, run, show, side_by_side, timed

import crossvoice
from crossvoice.backend.vectors import length_normalise
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.trials import Trials, write_trials
from crossvoice.verification.clips import probe_clips


def tests_of(setting):
    return crossvoice.read_corpus(setting.speech / "mismatch/test.csv").recordings


def embedding(setting):
    files = [each.source.path for each in tests_of(setting)[:250]]
    Path("files.csv").write_text("".join(f"{line}\n" for line in ["path", *files]))
    minutes = sum(soundfile.info(each).duration for each in files) / 60
    command = "embed", "files.csv", "--encoder", setting.encoder, "--out", "files.npz"
    seconds, memory = metered(CROSSVOICE, *command, CROSSVOICE_CACHE="empty")
    threaded, _ = timed(lambda: run(*SHERPA, setting.encoder, CORES, *files))
    show(f"embed {minutes:.0f} minutes; sherpa-onnx with {CORES} threads", seconds, threaded, f"{memory:.2f} GB")
    apart, _ = timed(lambda: side_by_side([(*SHERPA, setting.encoder, 1, *files[job::CORES]) for job in range(CORES)]))
    show(f"the same; {CORES} sherpa-onnx processes", seconds, apart)
    seconds, memory = metered(CROSSVOICE, "embed", "files.csv", "--out", "own.npz", CROSSVOICE_CACHE="empty too")
    show(f"embed with the built-in model; those {CORES} processes", seconds, apart, f"{memory:.2f} GB")


def ten_million_trials(setting):
    """With 192 dimensions, as CAM++ has, and five conditions. The vectors are random, as their values cost nothing."""
    corpus, rng = crossvoice.read_corpus(setting.speech / "mismatch/train.csv"), np.random.default_rng(0)
    parts = {name: rng.standard_normal(192) for each in corpus for name in (each.speaker, each.labels["condition"])}
    vectors = {
        each.id: parts[each.speaker] + parts[each.labels["condition"]] + rng.normal(0, 2, 192) for each in corpus
    }
    train = crossvoice.with_vectors(corpus, vectors)
    crossvoice.save_model(crossvoice.train_model(train, crossvoice.make_recipe("neural")), "plda.safetensors")
    mean = kaldi_plda.train_plda(setting.kaldi, train, Path())
    sides = {"enroll": Corpus("enroll", train.recordings[:2500]), "test": Corpus("test", train.recordings[-4000:])}
    for name, corpus in sides.items():
        kaldi_plda.write_centred(f"{name}.ark", corpus, mean)
        crossvoice.write_vectors(Path(f"ours-{name}.ark"), corpus)
    ids = [[each.id for each in corpus] for corpus in sides.values()]
    trials = Trials(*ids, *np.indices((2500, 4000), np.int32).reshape(2, -1))
    write_trials("trials", trials)
    for job, rows in enumerate(np.array_split(np.arange(len(trials)), CORES)):
        write_trials(f"trials{job}", replace(trials, enroll=trials.enroll[rows], test=trials.test[rows]))
    command = (
        "score",
        "--model",
        "plda.safetensors",
        "--enroll",
        "ours-enroll.ark",
        "--test",
        "ours-test.ark",
        "--trials",
        "trials",
    )
    seconds, memory = min(metered(CROSSVOICE, *command, "--detect", "--out", "scores") for _ in range(3))
    alone, _ = timed(lambda: side_by_side([kaldi_plda.scoring_command(setting.kaldi, Path(), "trials", "kaldi")]))
    show("score 10,000,000 trials from vectors; Kaldi", seconds, alone, f"{memory:.2f} GB")
    commands = [
        kaldi_plda.scoring_command(setting.kaldi, Path(), f"trials{job}", f"kaldi{job}") for job in range(CORES)
    ]
    show(f"the same; {CORES} Kaldi processes on a split list", seconds, timed(lambda: side_by_side(commands))[0])

    enrolled, tested = (np.array([each.speaker for each in corpus]) for corpus in sides.values())
    write_trials("key", replace(trials, is_target=(enrolled[:, None] == tested).ravel()))
    seconds, memory = metered(CROSSVOICE, "evaluate", "scores", "--trials", "key", "--resamples", 0)
    show("evaluate 10,000,000 trials", seconds, remark=f"{memory:.2f} GB")


def identifying(setting):
    """The gallery's speakers are real recordings' probes with random vectors."""
    gallery, rng = crossvoice.Gallery("large.db"), np.random.default_rng(0)
    heard = [each.probe for each in probe_clips(gallery.model, [each.source for each in tests_of(setting)[:50]])]

    def made_up(probe):
        (part,) = probe.parts
        vector = length_normalise(rng.standard_normal(len(part.vector), np.float32))
        return msgspec.structs.replace(probe, parts=(msgspec.structs.replace(part, vector=vector),))

    gallery.add_probes({f"speaker {i}": {"made up": made_up(heard[i % 50])} for i in range(100_000)})
    for command in (("identify",), ("enroll", "new"), ("verify", "new")):
        seconds, memory = min(
            metered(CROSSVOICE, *command, tests_of(setting)[0].source.path, "--gallery", "large.db") for _ in range(3)
        )
        show(f"{command[0]} with 100,000 speakers, cold process", seconds, remark=f"{memory:.2f} GB")


JOBS = embedding, ten_million_trials, identifying

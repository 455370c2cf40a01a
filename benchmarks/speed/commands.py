"""Every command from a cold process, beside its Python call in a warm one. Both start from an empty cache."""

import os
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
from timing import CORES, CROSSVOICE, SHERPA, metered, run, show, timed

import crossvoice
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.simulated import write_simulated
from crossvoice.corpus.table import write_corpus_table
from crossvoice.corpus.trials import write_trials
from crossvoice.demo.story import run_demo
from crossvoice.study.corpora import some_speakers
from crossvoice.study.settings import TrialSettings
from crossvoice.study.trials import make_trials

STUDY = """
corpora = {train = "train.csv", evaluation = "test.csv"}
systems = [{system = "gmm-ubm"}, {system = "ubm-sms"}]
recipe.ubm.components = 128
raw = true
"""
_fresh = (f"fresh-{number}" for number in count())


def both(job, command, call, repeats=1):
    """`{}` in the command, and the argument of `call`, is a name that nothing has yet."""

    def by_command():
        words = [str(word).replace("{}", next(_fresh)) for word in command]
        return metered(CROSSVOICE, *words, CROSSVOICE_CACHE=next(_fresh))

    def by_call():
        with patch.dict(os.environ, CROSSVOICE_CACHE=next(_fresh)):
            call(Path(next(_fresh)))

    seconds, memory = min(by_command() for _ in range(repeats))
    show(job, seconds, remark=f"{memory:.2f} GB; from Python {timed(by_call, repeats)[0]:.2f} s")


def everyday(setting):
    recordings = [each for each in crossvoice.read_corpus(setting.speech / "mismatch/test.csv") if "mic" in each.id]
    drawn = np.random.default_rng(setting.seed).permutation(len(recordings))[:40]
    speech = np.concatenate([recordings[i].source.read().samples for i in drawn])
    for name, samples in (("known", speech[-15 * 16000 :]), ("15 s", speech[: 15 * 16000]), ("10 min", speech)):
        soundfile.write(f"{name}.wav", np.resize(samples, 600 * 16000) if name == "10 min" else samples, 16000)
    pair = "known.wav", "15 s.wav"
    show("--help", timed(lambda: run(CROSSVOICE, "--help"), 9)[0])
    show(
        "compare, first run after installing", timed(lambda: run(CROSSVOICE, "compare", *pair, NUMBA_CACHE_DIR="n"))[0]
    )
    rivals = (CROSSVOICE, "compare"), (*SHERPA, setting.encoder, CORES)
    turns = [[timed(lambda each=each: run(*each, *pair))[0] for each in rivals] for _ in range(9)]
    show("compare, 15 s; a sherpa-onnx script", *np.median(turns, axis=0))
    model = crossvoice.load_model()
    gallery, option = crossvoice.Gallery("voices.db", model=model), ("--gallery", "voices.db")
    gallery.enroll("known", "known.wav")
    for size in ("15 s", "10 min"):
        _on_one_file(size, model, gallery, option)
    both("gallery list", ["gallery", "list", *option], lambda _: gallery.speakers(), 2)
    both("gallery export", ["gallery", "export", "{}.db", *option], gallery.export, 2)
    both(
        "gallery import",
        ["gallery", "import", "voices.db", "--gallery", "{}.db"],
        lambda name: crossvoice.Gallery(name).import_from("voices.db"),
        2,
    )
    both("cache show", ["cache", "show"], lambda _: crossvoice.the_cache().size(), 2)
    both("demo", ["demo", "--out", "{}"], lambda name: list(run_demo(name)))


def _on_one_file(size, model, gallery, option):
    file = f"{size}.wav"
    jobs = {
        "compare": (["known.wav", file], lambda _: crossvoice.compare("known.wav", file, model=model)),
        "inspect": ([file], lambda _: crossvoice.inspect_recording(file, model=model)),
        "verify": (["known", file, *option], lambda _: gallery.verify("known", file)),
        "identify": ([file, *option], lambda _: gallery.identify(file)),
        "enroll": (["{}", file, *option], lambda name: gallery.enroll(str(name), file)),
        "simulate": ([file, "--out", "{}"], lambda name: write_simulated(file, name)),
    }
    for name, (arguments, call) in jobs.items():
        both(f"{name}, {size}", [name, *arguments], call, 2)


def on_corpora(setting):
    train, test = (crossvoice.read_corpus(setting.speech / f"handset/{part}.csv") for part in ("train", "test"))
    Path("study.toml").write_text(STUDY)
    for speakers, judged in ((40, 6), (160, 24)):
        _on_one_size(some_speakers(train, speakers, setting.seed), some_speakers(test, judged, setting.seed))


def _on_one_size(train, test):
    spoken = Corpus("spoken", test.recordings[: len(test) // 16])
    for name, corpus in (("train", train), ("test", test), ("spoken", spoken)):
        Path(f"{name}.csv").unlink(missing_ok=True)
        write_corpus_table(Path(f"{name}.csv"), corpus)
    trials = make_trials(test, TrialSettings())
    write_trials("trials", trials)
    sides = "--enroll", "test.csv", "--test", "test.csv", "--trials", "trials"

    def lasting(corpus):
        return f"{sum(soundfile.info(each.source.path).duration for each in corpus) / 60:.0f} min"

    both(
        f"train cohort-sms, {lasting(train)}",
        ["train", "train.csv", "--system", "cohort-sms", "--out", "model"],
        lambda name: crossvoice.save_model(crossvoice.train_model(train, crossvoice.make_recipe("cohort-sms")), name),
    )
    model = crossvoice.load_model("model")
    jobs = {
        f"calibrate, {lasting(test)}": (
            ["calibrate", "test.csv", "--model", "model", "--out", "{}"],
            lambda _: crossvoice.calibrate_model(model, test),
        ),
        f"score, {len(trials):,} trials": (
            ["score", "--model", "model", *sides, "--out", "scores"],
            lambda _: crossvoice.score_trials(model, test, test, trials),
        ),
        f"evaluate, {len(trials):,} trials": (
            ["evaluate", "scores", *sides],
            lambda _: crossvoice.evaluate("scores", trials="trials", enroll="test.csv", test="test.csv"),
        ),
        f"embed, {lasting(test)}": (
            ["embed", "test.csv", "--out", "{}.npz"],
            lambda _: crossvoice.embed_corpus(test, crossvoice.embedder_of()),
        ),
        f"transcribe, {lasting(spoken)}": (
            ["transcribe", "spoken.csv"],
            lambda _: crossvoice.transcribe_corpus(spoken),
        ),
        f"study of two systems, {lasting(train)}": (
            ["study", "study.toml", "--out", "{}"],
            lambda name: crossvoice.run_study("study.toml", name),
        ),
    }
    for job, (command, call) in jobs.items():
        both(job, command, call)

"""Time and peak memory at the benchmark's size, and at ten times it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from timing import CROSSVOICE, metered, show

import crossvoice
from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.table import write_corpus_table
from crossvoice.corpus.trials import Trials, write_trials


def measure(job, *command):
    seconds, memory = metered(CROSSVOICE, *command)
    show(job, seconds, remark=f"{memory:.2f} GB")


def multiplied(table, times):
    """A table with so many copies of each speaker. Each copy starts a little later, so the cache cannot know it."""
    copies = (
        replace(
            each,
            id=f"{each.id}-{copy}",
            source=AudioFile(each.source.path, spans=((0.003 * copy, None),)),
            speaker=f"{each.speaker}-{copy}",
        )
        for copy in range(times)
        for each in crossvoice.read_corpus(table)
    )
    write_corpus_table(path := Path(f"{table.stem}-{times}.csv"), Corpus(table.name, tuple(copies)))
    return path


def _training(setting, system):
    for times in (1, 10):
        crossvoice.the_cache().clear()
        table = multiplied(setting.speech / "handset/train.csv", times)
        measure(f"train {system}, {times} x handset", "train", table, "--system", system, "--out", "model")
        print(
            f"  model {Path('model').stat().st_size / 1e9:.2f} GB, cache {crossvoice.the_cache().size() / 1e9:.2f} GB"
        )


def hours_gmm(setting):
    _training(setting, "cohort-sms")


def hours_ivector(setting):
    _training(setting, "ivector")


def trials(setting):
    """The built-in model, from audio. The larger list has ten times the tests."""
    enroll = setting.speech / "handset/enroll.csv"
    for times in (1, 10):
        crossvoice.the_cache().clear()
        test = multiplied(setting.speech / "handset/test.csv", times)
        sides = [crossvoice.read_corpus(table) for table in (enroll, test)]
        enrolled, tested = (np.array([each.speaker.split("-")[0] for each in side]) for side in sides)
        pairs = np.indices((len(enrolled), len(tested))).reshape(2, -1)
        key = Trials(*([each.id for each in side] for side in sides), *pairs, (enrolled[:, None] == tested).ravel())
        write_trials("key", key)
        files = "--enroll", enroll, "--test", test, "--trials", "key"
        measure(f"score {len(key):,} trials, {len(tested):,} tests", "score", *files, "--out", "scores")
        measure(f"evaluate {len(key):,} trials", "evaluate", "scores", *files, "--resamples", 200)


def length(setting):
    recordings = [each for each in crossvoice.read_corpus(setting.speech / "mismatch/test.csv") if "mic" in each.id]
    speech = np.concatenate([each.source.read().samples for each in recordings[:40]])
    for minutes in (6, 60, 360):
        soundfile.write("long.wav", np.resize(speech, minutes * 60 * 16000), 16000)
        measure(f"compare with {minutes} minutes", "compare", recordings[0].source.path, "long.wav")


JOBS = hours_gmm, hours_ivector, trials, length

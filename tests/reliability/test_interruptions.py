"""Commands that are killed, or that run out of disk, leave earlier results whole and can be run again."""

import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import crossvoice
from crossvoice.demo.story import CLIPS

CROSSVOICE = Path(sys.executable).with_name("crossvoice")
KILLS = int(os.environ.get("CROSSVOICE_TEST_KILLS", 2))
STUDY = """
raw = true
resamples = 0
corpora = {train = "train.csv", enroll = "enroll.csv", test = "test.csv", trials = "trials.txt"}
systems = [{system = "ubm-sms", recipe = {ubm.components = %d}}]
"""


def scores_in(path):
    return np.loadtxt(path, usecols=2)


def gallery_in(path):
    found = crossvoice.Gallery(path).identify(CLIPS / "john-test.opus")
    return np.array([each.llr for each in found.candidates])


@pytest.fixture(params=["train", "score", "study", "enroll"])
def job(request, protocol, tmp_path):
    """The arguments of an earlier and a later run that write one file, that file, and a way to read it."""
    for size in (4, 8):
        (tmp_path / f"recipe{size}").write_text(f"ubm.components = {size}\ncalibrate = false\n")
        (tmp_path / f"study{size}").write_text(STUDY % size)
    train = "train", protocol.train, "--system", "ubm-sms", "--out", "out/model", "--recipe"
    score = "score", "--enroll", protocol.enroll, "--test", protocol.test, "--trials", protocol.trials, "--out", "out/s"
    study = "--data", protocol.train.parent, "--out", "out"
    enroll = "enroll", "--gallery", "out/voices.db"
    return {
        "train": (
            (*train, tmp_path / "recipe4"),
            (*train, tmp_path / "recipe8"),
            "out/model",
            lambda path: crossvoice.load_model(path).systems[0].trained.ubms.root.means,
        ),
        "score": ((*score, "--raw"), score, "out/s", scores_in),
        "study": (
            ("study", tmp_path / "study4", *study),
            ("study", tmp_path / "study8", *study),
            "out/scores/1-ubm-sms.txt",
            scores_in,
        ),
        "enroll": (
            (*enroll, "cori", CLIPS / "cori-enroll.opus"),
            (*enroll, "john", CLIPS / "john-enroll.opus"),
            "out/voices.db",
            gallery_in,
        ),
    }[request.param]


def start(arguments, folder, **options):
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"CROSSVOICE_CACHE": str(folder / "cache")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([CROSSVOICE, *map(str, arguments)], cwd=folder, env=environment, **pipes, **options)


def finish(arguments, folder):
    process = start(arguments, folder)
    message = process.communicate()[1]
    assert process.returncode == 0, message


def same(first, second):
    return first.shape == second.shape and np.allclose(first, second, atol=1e-4)


def test_a_command_that_is_cut_short_harms_nothing_and_a_rerun_gives_the_same(job, tmp_path):
    earlier, later, file, read = job
    calm, rough = tmp_path / "calm", tmp_path / "rough"
    finish(earlier, calm)
    before = read(calm / file)
    shutil.copytree(calm / "out", rough / "out")
    began = time.monotonic()
    finish(later, calm)
    seconds, after = time.monotonic() - began, read(calm / file)
    assert not same(before, after)

    full = start(later, rough, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    message = full.communicate()[1]
    assert full.returncode == 1
    assert message.splitlines()[-1].startswith("error: ")
    assert "Traceback" not in message
    assert same(read(rough / file), before)

    moments = random.Random(0)
    for _ in range(KILLS):
        process = start(later, rough)
        time.sleep(seconds * moments.uniform(0.3, 1))
        process.kill()
        process.communicate()
        found = read(rough / file)
        assert same(found, before) or same(found, after)
    finish(later, rough)
    assert same(read(rough / file), after)

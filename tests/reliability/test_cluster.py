"""A real Dask scheduler and two worker processes on loopback."""

import os
import signal
import socket
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import crossvoice
from crossvoice.cli import app
from crossvoice.demo.story import CLIPS
from crossvoice.runtime import cluster
from crossvoice.runtime.parallel import parallel_map

pytestmark = pytest.mark.xdist_group("cluster")

RECIPE = """
ubm.components = 8
ivector = {rank = 8, dimensions = 16}
sri-gmm = {mapping.components = 4, eigenchannels = 4}
"""


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, Client(local, set_as_default=False) as it:
        yield it


def run(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def work(protocol, folder, monkeypatch, *options):
    """Every kind of job from a cold cache, by paths that hold only in this process's working folder."""
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CROSSVOICE_CACHE", "cache")
    train, enroll, test, trials = (os.path.relpath(each) for each in vars(protocol).values())
    Path("recipe.toml").write_text(RECIPE)
    run("train", train, "--system", "cohort-sms+sri-gmm+ivector", "--recipe", "recipe.toml", "--out", "m", *options)
    run("score", "--model", "m", "--enroll", enroll, "--test", test, "--trials", trials, "--out", "scores", *options)
    run("embed", enroll, "--out", "vectors.npz", *options)
    run("transcribe", CLIPS / "john-test.opus", "--out", "words", "--phones", "phones", *options)
    vectors = np.array(list(crossvoice.read_vectors([Path("vectors.npz")]).values()))
    return np.loadtxt("scores", usecols=2), vectors, Path("phones").read_text()


def test_results_are_those_of_a_local_run_though_a_worker_is_killed(client, protocol, tmp_path, monkeypatch):
    scores, vectors, phones = work(protocol, tmp_path / "local", monkeypatch)
    victim, killed = next(iter(client.run(os.getpid).values())), []

    def kill_midway():
        while len(list((tmp_path / "remote").glob("cache/entries/*/*"))) < 40:
            time.sleep(0.02)
        os.kill(victim, signal.SIGKILL)
        killed.append(not (tmp_path / "remote" / "m").exists())

    threading.Thread(target=kill_midway, daemon=True).start()
    remote = work(protocol, tmp_path / "remote", monkeypatch, "--scheduler", client.scheduler.address)
    assert killed == [True]
    np.testing.assert_allclose(remote[0], scores, atol=0.02)
    np.testing.assert_allclose(remote[1], vectors, atol=1e-4)
    assert remote[2] == phones


def test_work_leaves_this_process_only_if_it_may_and_a_refusal_comes_back(client):
    def refuse(_):
        raise crossvoice.CrossvoiceError("the cause")

    with crossvoice.cluster(client.scheduler.address):
        assert os.getpid() not in parallel_map(lambda _: os.getpid(), range(20), anywhere=True)
        assert set(parallel_map(lambda _: os.getpid(), range(20))) == {os.getpid()}
        with pytest.raises(crossvoice.CrossvoiceError, match=r"^the cause$"):
            list(parallel_map(refuse, range(3), anywhere=True))
    assert set(parallel_map(lambda _: os.getpid(), range(20), anywhere=True)) == {os.getpid()}


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(crossvoice.CrossvoiceError, match="No Dask scheduler answers"), crossvoice.cluster(address):
            pass

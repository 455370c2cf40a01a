"""What crossvoice leaves of the process that it runs in."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba.core.compiler_lock import global_compiler_lock
from synthetic import RATE, speak
from threadpoolctl import threadpool_info, threadpool_limits

import crossvoice
from crossvoice.audio.signal import Audio
from crossvoice.model import training
from crossvoice.runtime import forks
from crossvoice.runtime.parallel import parallel_map

VOICE = speak(0, 0), RATE
PATIENCE = 60

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def choose_blas_threads(count):
    """On a thread that ends, as threadpoolctl lets no other thread change what a living one has set."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(threadpool_limits, count, "blas").result()


@pytest.fixture(autouse=True)
def host():
    """A host that has chosen three BLAS threads."""
    crossvoice.compare(VOICE, VOICE)
    before = max(blas_threads())

    choose_blas_threads(3)
    yield
    choose_blas_threads(before)


class Slow:
    """A recording that holds a lock while it is read, until it is let go."""

    name = "slow"

    def __init__(self, lock):
        self.lock, self.started, self.let_go = lock, threading.Event(), threading.Event()

    def fingerprint(self):
        return "slow"

    def read(self):
        with self.lock:
            self.started.set()
            assert self.let_go.wait(PATIENCE)
        return Audio(speak(1, 0), RATE)


def test_overlapping_comparisons_give_back_the_blas_threads():
    first, second = Slow(threading.Lock()), Slow(threading.Lock())
    with ThreadPoolExecutor(2) as pool:
        calls = []
        for clip in (first, second):
            calls.append(pool.submit(crossvoice.compare, VOICE, clip))
            assert clip.started.wait(PATIENCE)
        assert blas_threads() == {1}
        for clip, call in zip((first, second), calls, strict=True):
            clip.let_go.set()
            call.result()
    assert blas_threads() == {3}


def test_maps_that_end_in_the_order_they_began_give_back_the_blas_threads():
    assert list(zip(parallel_map(abs, [1, 2]), parallel_map(abs, [3, 4]), strict=True)) == [(1, 3), (2, 4)]
    assert blas_threads() == {3}


@pytest.mark.parametrize("workers", [1, 2])
def test_training_uses_no_more_blas_threads_than_it_has_workers(workers, protocol, monkeypatch):
    seen, summary = [], training._summary
    monkeypatch.setattr(training, "_summary", lambda *given: seen.append(blas_threads()) or summary(*given))
    monkeypatch.setenv("CROSSVOICE_WORKERS", str(workers))
    recipe = crossvoice.make_recipe("gmm-ubm", {"ubm": {"components": 2}, "calibrate": False})
    crossvoice.train_model(crossvoice.read_corpus(protocol.test), recipe)
    assert seen == [{workers}]
    assert blas_threads() == {3}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_a_comparison_can_compare_and_has_its_blas_threads():
    clip, expected = Slow(global_compiler_lock), crossvoice.compare(VOICE, (speak(1, 0), RATE)).llr

    def let_go_once_the_fork_is_under_way():
        while not forks._gate._forking and not clip.let_go.wait(0.01):
            pass
        clip.let_go.set()

    with ThreadPoolExecutor(2) as pool:
        call = pool.submit(crossvoice.compare, VOICE, clip)
        assert clip.started.wait(PATIENCE)
        pool.submit(let_go_once_the_fork_is_under_way)
        if not (child := os.fork()):
            status = 1
            try:
                signal.alarm(PATIENCE)
                with global_compiler_lock:
                    llr = crossvoice.compare(VOICE, (speak(1, 0), RATE)).llr
                status = int(llr != pytest.approx(expected, abs=1e-3) or blas_threads() != {3})
            finally:
                os._exit(status)
        clip.let_go.set()
        assert call.result().llr == pytest.approx(expected, abs=1e-3)
    assert os.waitpid(child, 0)[1] == 0


def test_work_that_a_fork_waits_for_can_still_start_its_own_threads():
    with ThreadPoolExecutor(1) as pool:

        @forks.forks_wait()
        def work():
            forks._gate._forking.add(0)
            return list(parallel_map(abs, [-1, -2]))

        try:
            assert pool.submit(work).result(PATIENCE) == [1, 2]
        finally:
            forks._gate._forking.clear()
            forks._gate.open()

"""The one parallel map. It uses threads, as the heavy kernels release the interpreter lock, or else a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Literal, Protocol, TypeVar

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.blas import blas_threads
from crossvoice.runtime.forks import forks_wait, sheltered
from crossvoice.runtime.progress import tracked

T = TypeVar("T")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Pending(Protocol[R_co]):
    """A task under way: a future of a thread pool or of Dask."""

    def result(self) -> R_co:
        """Wait for the task, and return its result."""


class Cluster(Protocol):
    """Other machines that a parallel map can run on."""

    @property
    def slots(self) -> int:
        """How many tasks it runs at once."""

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Yield `function(item)` for each item, in order."""


connected: ContextVar[Cluster | None] = ContextVar("connected", default=None)
worker: ContextVar[Literal["local", "remote"] | None] = ContextVar("worker", default=None)  # what this thread is


def worker_count() -> int:
    """`CROSSVOICE_WORKERS`, or else the number of cores that this process may use."""
    setting = os.environ.get("CROSSVOICE_WORKERS")
    if setting is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise CrossvoiceError(f"CROSSVOICE_WORKERS is {setting!r}. Set it to a whole number from 1 up.")
    return int(setting)


def parallel_map(
    function: Callable[[T], R], items: Sequence[T], label: str | None = None, *, anywhere: bool = False
) -> Iterator[R]:
    """Yield `function(item)` in order, holding only a few results at a time. A nested map runs in place.

    Work that reads its own audio and returns little may run `anywhere`, which is on the cluster if there is one.
    """
    if anywhere and (cluster := connected.get()):
        return iter(tracked(cluster.map(function, items), label, len(items)))
    function = forks_wait()(function)
    if len(items) < 2 or worker.get():
        return map(function, items)
    return iter(tracked(_on_threads(function, items), label, len(items)))


def block_map(function: Callable[[T], R], blocks: Sequence[T], label: str) -> Iterator[R]:
    """Map over blocks of work that are each parallel inside: in turn here, or side by side on a cluster."""
    cluster = connected.get()
    return iter(tracked(cluster.map(function, blocks) if cluster else map(function, blocks), label, len(blocks)))


def block_size(items: int, most: int) -> int:
    """How many items to put in each block for `block_map`: `most`, or fewer to keep a whole cluster busy."""
    cluster = connected.get()
    return max(1, min(most, items // (4 * cluster.slots))) if cluster else most


def in_order(futures: Iterable[Pending[R]], ahead: int) -> Iterator[R]:
    """The results of tasks that start as they are drawn from `futures`, with at most `ahead` under way."""
    remaining = iter(futures)
    pending = deque(islice(remaining, ahead))
    while pending:
        yield pending.popleft().result()
        pending.extend(islice(remaining, 1))


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Consecutive slices of `size` items."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread in a block whose work is parallel already, or too small to gain from threads."""
    return blas_threads(1)


@contextmanager
def within_workers() -> Iterator[None]:
    """Limit BLAS to `worker_count` threads in a block, so that it stays within the cores that the user allows."""
    with blas_threads(worker_count()):
        yield


def _start_worker(of_sheltered_work: bool) -> None:
    worker.set("local")
    sheltered.set(of_sheltered_work)  # or it would wait for a fork that waits for it


def _on_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    workers = worker_count()
    with one_blas_thread(), ThreadPoolExecutor(workers, initializer=_start_worker, initargs=(sheltered.get(),)) as pool:
        try:
            yield from in_order((pool.submit(function, item) for item in items), 3 * workers)
        finally:
            pool.shutdown(cancel_futures=True)

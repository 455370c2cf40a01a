"""A Dask cluster behind the parallel map. Tasks have no effect but on the cache, so a lost one is simply run again."""

import io
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import Context
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.cache import Cache, lent_cache, the_cache
from crossvoice.runtime.extras import require
from crossvoice.runtime.parallel import batches, block_size, connected, in_order, worker
from crossvoice.runtime.progress import note

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_MOST_IN_TASK = 16  # items; a task costs the scheduler about a millisecond


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within the block, work on recordings runs on the Dask scheduler at `address`, or with None on this machine.

    Raises `CrossvoiceError` if no scheduler answers, or it has no workers with this version of crossvoice.

    >>> with cv.cluster(None):  # or the address that `dask scheduler` prints
    ...     scored = cv.score_trials(model, enroll, test, trials)
    """
    if address is None:
        yield
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CrossvoiceError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` prints."
        ) from error
    # A model goes to the scheduler, however large, so that it outlives any worker.
    with client, require("dask", "cluster").config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}):
        _check_workers(client, address)
        token = connected.set(_Dask(client, address))
        try:
            yield
        finally:
            connected.reset(token)


class _Dask:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self.slots: int = sum(client.nthreads().values()) or 1

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        distributed, submit, cache = require("distributed", "cluster"), self._client.submit, the_cache()
        parts = batches(items, block_size(len(items), _MOST_IN_TASK))
        try:
            sent = submit(pickle.loads, _portable(function), pure=False)  # once for all its tasks
            tasks = (submit(_run, sent, _portable(list(part)), cache, pure=False) for part in parts)
            for outcome in in_order(tasks, 3 * self.slots):
                if isinstance(outcome, CrossvoiceError):
                    raise outcome
                yield from outcome
        except (distributed.KilledWorker, distributed.client.ClosedClientError, CancelledError, OSError) as error:
            raise CrossvoiceError(
                f"The cluster at {self._address} did not finish ({type(error).__name__}). Finished work is cached: "
                "check the scheduler and the workers' memory, and run this again."
            ) from error


def _run(function: Callable[[T], R], items: bytes, cache: Cache) -> list[R] | CrossvoiceError:
    """One task. A refusal is returned, as it is the user's to read and no fault of the worker's."""

    def as_worker() -> list[R]:
        worker.set("remote")
        lent_cache.set(cache)
        return list(map(function, pickle.loads(items)))

    try:
        return Context().run(as_worker)
    except CrossvoiceError as error:
        return error


def _portable(value: object) -> bytes:
    """Pickled with its paths made absolute, as a worker starts in another folder."""
    buffer, pickler = io.BytesIO(), require("cloudpickle", "cluster").Pickler
    reducers = {**pickler.dispatch_table, type(Path()): lambda path: (Path, (str(path.absolute()),))}
    type("Pickler", (pickler,), {"dispatch_table": reducers})(buffer).dump(value)
    return buffer.getvalue()


def _check_workers(client: Any, address: str) -> None:
    if not client.nthreads():
        note(f"Waiting up to {_WORKER_SECONDS} s for a worker to join {address}.")
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise CrossvoiceError(f"The scheduler at {address} has no workers. Start some with `dask worker`.") from error
    found = client.run(version, "crossvoice", on_error="return")
    if unfit := sorted(name for name, theirs in found.items() if theirs != version("crossvoice")):
        raise CrossvoiceError(f"The worker {unfit[0]} lacks crossvoice {version('crossvoice')}. Install it there.")

"""Running in another process the library calls that hold the interpreter lock, and so would stop every thread."""

import multiprocessing
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from crossvoice.runtime.extras import require
from crossvoice.runtime.parallel import worker, worker_count

P = ParamSpec("P")
R = TypeVar("R")

_PROCESS = os.getpid()


def apart(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call `function` in a helper process if this thread is a worker of a parallel map, or else directly."""
    # A daemon may have no children, and a forked child inherits a pool without the threads that run it.
    if worker.get() != "local" or multiprocessing.current_process().daemon or os.getpid() != _PROCESS:
        return function(*args, **kwargs)
    pool = require("loky", "asr").get_reusable_executor(worker_count(), timeout=30)
    result: R = pool.submit(function, *args, **kwargs).result()
    return result

"""Limiting the number of BLAS threads, which is set for the whole process and must be restored afterwards."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from crossvoice.runtime.forks import forks_wait

_changing = threading.RLock()  # an abandoned map lifts its limit whenever it is collected
_limits: dict[ExitStack, int] = {}  # those in force, each with the thread that set it


@contextmanager
def blas_threads(most: int) -> Iterator[None]:
    """Within the block, BLAS runs on at most so many threads.

    A limit that another thread has set is left alone, or it would be mistaken for the number to restore.
    """
    limit, this_thread = ExitStack(), threading.get_ident()
    with forks_wait(), _changing:
        if set(_limits.values()) <= {this_thread}:
            pools = _pools(len(sys.modules))
            if larger := [pool["filepath"] for pool in pools.info() if (pool["num_threads"] or 1) > most]:
                limit.enter_context(pools.select(filepath=larger).limit(limits=most))
                _limits[limit] = this_thread
    try:
        yield
    finally:
        with forks_wait(), _changing:
            _lift(limit)


def _lift(limit: ExitStack) -> None:
    limit.close()
    _limits.pop(limit, None)


def _lift_in_child() -> None:
    """Lift all limits after a fork, as the threads that would have done so are not in the child."""
    for limit in reversed(list(_limits)):
        _lift(limit)


@lru_cache(maxsize=1)
def _pools(imported: int) -> ThreadpoolController:
    """Finding the libraries takes as long as a small map, so it is done again only after an import."""
    return ThreadpoolController()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_lift_in_child)

"""Making a fork of the host process wait for our work in other threads.

A child inherits the locks that other threads hold (Numba's, those of imports and of BLAS), but not the threads that
would release them.
"""

# These two take locks before a fork which our work needs. Imported first, they do so after the wait.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MOST_SECONDS = 60  # in case the work itself waits for the thread that forks

sheltered: ContextVar[bool] = ContextVar("sheltered", default=False)  # whether a fork would wait for this thread


class _Gate:
    """A lock that admits any number of working threads, or any number of forking ones, but never both."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed, self._working, self._forking = threading.Condition(), 0, set[int]()

    def enter(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._forking)
            self._working += 1

    def leave(self) -> None:
        with self._changed:
            self._working -= 1
            self._changed.notify_all()

    def close(self) -> None:
        if not sheltered.get():
            with self._changed:
                self._forking.add(threading.get_ident())
                self._changed.wait_for(lambda: self._working <= 0, _MOST_SECONDS)

    def open(self) -> None:
        with self._changed:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()


_gate = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.reset)


@contextmanager
def forks_wait() -> Iterator[None]:
    """A block, or as a decorator a function, that a fork in another thread waits for."""
    if sheltered.get():
        yield
        return
    _gate.enter()
    token = sheltered.set(True)
    try:
        yield
    finally:
        sheltered.reset(token)
        _gate.leave()

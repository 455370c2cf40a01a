"""The one way in which a loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime.nrt import rtsys

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use, keep it on disk, and run it without the interpreter lock.

    A kernel may assume that its numbers are finite, and may reorder sums to use vector instructions.
    """
    dispatcher: Any = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    dispatcher._cache = _QuickCache(function)
    return cast(F, dispatcher)


class _QuickCache(NullCache):
    """Numba's cache, less a quarter of a second at the start of every command.

    Its own sets up the whole compiler before it loads anything, though compiled code needs only the runtime.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._files._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # on a full disk it is simply compiled again next time
            self._files.save_overload(signature, compiled)

    @cached_property
    def _files(self) -> Any:
        return FunctionCache(self._function)

"""The one way in which a loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use, keep it on disk, and run it without the interpreter lock.

    A kernel may assume that its numbers are finite, and may reorder sums to use vector instructions.
    """
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
